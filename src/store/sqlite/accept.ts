import { finderOf } from "../../memory/finder.js";
import { unpooled } from "../../memory/unpooled.js";
import type { Clock } from "../../time/clock.js";
import { holderOf, refusalOf } from "../acceptance.js";
import type { Connection, Statement } from "../connection.js";
import type { Acceptance, AcceptResult, Engine, Holder, NewDelivery, NewMessage, NewRequest } from "../engine.js";
import { canPack } from "../packs.js";
import { findHolders, isDuplicateError, type Known } from "./duplicates.js";
import { isKeyed, takeKeys } from "./keys.js";
import { pack } from "./packs.js";
import { batched, forEach, releaseHeads } from "./statements.js";

const STALE_CHANNELS = `
  SELECT value ->> 0 AS channel FROM jsonb_each(?)
  WHERE value ->> 1 <> coalesce((SELECT version FROM hookyard_channels WHERE name = value ->> 0), '')`;

// OR ROLLBACK spares SQLite a journal for each statement. Any error ends the whole transaction anyway.
const insertEvents = batched<NewMessage>({
  sql: (values) => `INSERT OR ROLLBACK INTO hookyard_events (source_id, event_id, message_id, received_at) ${values}`,
  row: (values, { id, event, createdAt }) => values.push(event?.sourceId, event?.eventId, id, createdAt),
});
const LAST_EVENT = "SELECT max(id) AS serial FROM hookyard_events";

const insertMessages = batched<NewMessage>({
  sql: (values) => `
    INSERT OR ROLLBACK INTO hookyard_messages (id, channel, type, actor, ordering_key, deliver_at, size, request_id, created_at)
    ${values}`,
  row: (values, { id, channel, type, actor, orderingKey, deliverAt, bytes, requestId, createdAt }) =>
    values.push(id, channel, type, actor, orderingKey, deliverAt, bytes.length, requestId, createdAt),
});

const insertPayloads = batched<NewMessage>({
  sql: (values) => `INSERT OR ROLLBACK INTO hookyard_payloads (id, type, headers, bytes) ${values}`,
  row: (values, { id, type, headers, bytes }) => values.push(id, type, headers, bytes),
});

// Selecting from the message leaves out whatever belongs to a duplicate, which was not inserted.
const REQUEST =
  "INSERT INTO hookyard_payloads (id, bytes) SELECT request_id, ? FROM hookyard_messages WHERE request_id = ? LIMIT 1";
const OF_MESSAGE = "CROSS JOIN hookyard_messages m ON m.id = column3";

const insertDeliveries = batched<NewDelivery>({
  sql: (values) => `
    INSERT OR ROLLBACK INTO hookyard_deliveries (id, subscription_id, message_id, retry_of, created_at, channel, type, state)
    SELECT v.*, m.channel, m.type, 'pending' FROM (${values}) v ${OF_MESSAGE}`,
  row: (values, { id, subscriptionId, messageId, retryOf, createdAt }) =>
    values.push(id, subscriptionId, messageId, retryOf, createdAt),
});
const FILTER_ERROR = `
  UPDATE hookyard_deliveries SET state = 'failed', reason = 'filter_error', error = ?, settled_at = ? WHERE id = ?`;

const QUEUE =
  "INSERT OR ROLLBACK INTO hookyard_queue (delivery_id, subscription_id, message_id, size, first_due_at, due_at, status, attempts";

const queueLeased = batched<NewDelivery>({
  sql: (values) => `${QUEUE}, lease)
    SELECT column1, column2, m.id, m.size, @now, @now + column4, 'leased', 1, @lease FROM (${values}) ${OF_MESSAGE}`,
  row: (values, { id, subscriptionId, messageId, leaseFor }) => values.push(id, subscriptionId, messageId, leaseFor),
});

const queueUnordered = batched<NewDelivery>({
  sql: (values) => `${QUEUE})
    SELECT column1, column2, m.id, m.size, max(column4, @now), max(column4, @now), iif(column4 > @now, 'waiting', 'ready'), 0
    FROM (${values}) ${OF_MESSAGE}`,
  row: (values, { id, subscriptionId, messageId, dueAt }) => values.push(id, subscriptionId, messageId, dueAt ?? 0),
});

/** One at a time, since each takes its place behind the one before. */
const QUEUE_ORDERED = `${QUEUE}, ordering_key, position)
  SELECT ?, ?, id, size, ?, ?, 'held', 0, ?,
    coalesce((SELECT max(position) FROM hookyard_queue WHERE subscription_id = ? AND ordering_key = ?), 0) + 1
  FROM hookyard_messages WHERE id = ?`;

/** From this many on, payloads reach the worker faster in the pool that they share than each by itself. */
const MANY_PAYLOADS = 8;

function messageStatements(messages: NewMessage[], events: NewMessage[], requests: NewRequest[]): Statement[] {
  const payloads =
    messages.length < MANY_PAYLOADS ? messages.map((each) => ({ ...each, bytes: unpooled(each.bytes) })) : messages;
  return [
    ...takeKeys(messages.filter(isKeyed)),
    ...insertEvents(events),
    ...insertMessages(messages),
    ...insertPayloads(payloads),
    ...forEach(requests, REQUEST, ({ id, bytes }) => [bytes, id]),
  ];
}

function deliveryStatements(acceptance: Acceptance, holders: Map<string, Holder>, now: number): Statement[] {
  const { lease } = acceptance;
  const newMessage = finderOf(acceptance.messages);
  const { packed = [], deliveries = [] } = Object.groupBy(acceptance.deliveries, (delivery) =>
    canPack(delivery, newMessage) && !holderOf(holders, delivery.messageId) ? "packed" : "deliveries",
  );
  const [failed, leased, unordered, ordered]: [NewDelivery[], NewDelivery[], NewDelivery[], NewDelivery[]] = [
    [],
    [],
    [],
    [],
  ];
  for (const delivery of deliveries) {
    if (delivery.filterError !== null) failed.push(delivery);
    else if (delivery.orderingKey !== null) ordered.push(delivery);
    else (delivery.leaseFor === null ? unordered : leased).push(delivery);
  }
  return [
    ...pack(packed, lease, now),
    ...insertDeliveries(deliveries),
    ...forEach(failed, FILTER_ERROR, ({ id, filterError }) => [filterError, now, id]),
    ...queueLeased(leased, { now, lease }),
    ...queueUnordered(unordered, { now }),
    ...forEach(ordered, QUEUE_ORDERED, ({ id, subscriptionId, messageId, orderingKey, dueAt }) => {
      const at = Math.max(dueAt ?? now, now);
      return [id, subscriptionId, at, at, orderingKey, subscriptionId, orderingKey, messageId];
    }),
    ...releaseHeads(ordered, now),
  ];
}

/** Stores the messages that are not in `holders`. It throws if one of them should have been. */
async function insert(
  connection: Connection,
  acceptance: Acceptance,
  holders: Map<string, Holder>,
  now: number,
): Promise<AcceptResult> {
  const messages = acceptance.messages.filter(({ id }) => !holderOf(holders, id));
  const events = messages.filter(({ event }) => event);
  const results = await connection.write([
    ...acceptance.before,
    { sql: STALE_CHANNELS, parameters: [JSON.stringify([...acceptance.versions])], guard: "stale" },
    ...messageStatements(messages, events, acceptance.requests),
    ...deliveryStatements(acceptance, holders, now),
    ...acceptance.after,
    ...(events.length > 0 ? [{ sql: LAST_EVENT }] : []),
  ]);
  // With the file to itself, the transaction numbered its events in a row.
  const firstSerial = (results.at(-1)?.rows[0]?.serial as number) - events.length + 1;
  const repeats = [...holders.values()];
  for (const [index, { id, createdAt }] of events.entries())
    holders.set(id, { messageId: id, createdAt, serial: firstSerial + index });
  for (const holder of repeats) holder.serial ??= holders.get(holder.messageId)?.serial;
  return { outcome: "committed", holders };
}

/** Commits after one that had a duplicate, in which more are expected. */
const WARY_COMMITS = 16;

/** Duplicates are rare, so messages are inserted as if there were none, and looked up only when an index objects. */
export function createAccept(connection: Connection, clock: Clock): Engine["accept"] {
  let wary = 0;
  return async (acceptance) => {
    const { messages } = acceptance;
    for (let found = -1; ;) {
      const looks = wary > 0;
      const holders = looks ? await findHolders(connection, messages) : new Map<string, Known>();
      // Trying again only makes sense while each look finds more.
      const isNews = holders.size > found;
      if (looks) found = holders.size;
      wary = holders.size > 0 ? WARY_COMMITS : Math.max(wary - 1, 0);
      const conflict = messages.find(({ id, idempotency }) => {
        const holder = holderOf(holders, id);
        return holder && holder.digest !== idempotency?.digest;
      });
      if (conflict) return { outcome: "conflict", messageId: conflict.id };
      try {
        return await insert(connection, acceptance, holders, clock.now());
      } catch (error) {
        if (!isNews || !isDuplicateError(error)) return refusalOf(error);
        wary = WARY_COMMITS;
      }
    }
  };
}
