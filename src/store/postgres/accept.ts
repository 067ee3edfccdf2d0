import { finderOf } from "../../memory/finder.js";
import { refusalOf } from "../acceptance.js";
import type { Connection } from "../connection.js";
import type { Acceptance, AcceptResult, Holder, NewDelivery } from "../engine.js";
import { canPack } from "../packs.js";
import { insertMessages, repeatsAmong } from "./new-messages.js";
import { pack } from "./packs.js";
import { forAll, lockOrderingKeys, releaseHeads } from "./statements.js";

// Rows are looked up in subqueries with a LIMIT, which the planner cannot turn into a join over a whole table.

const STALE_CHANNELS = `
  SELECT channel FROM unnest($1::text[], $2::text[]) u (channel, version)
  WHERE version <> coalesce((SELECT version FROM hookyard.channels WHERE name = u.channel), '')`;

const REQUESTS = `
  INSERT INTO hookyard.payloads (id, bytes) SELECT * FROM unnest($1::text[], $2::bytea[]) u (id, bytes)
  WHERE (SELECT true FROM hookyard.messages WHERE request_id = u.id LIMIT 1)`;

/** A purge locks a message before it looks at its deliveries, so it either sees a retry or leaves it no message. */
const KEEP_MESSAGES = "SELECT FROM hookyard.messages WHERE id = ANY ($1::text[]) ORDER BY id FOR KEY SHARE";

const QUEUE_ORDERED = `
  UNION ALL
  SELECT id, subscription_id, message_id, size, due_at, due_at, 'held', 0, NULL, ordering_key, place + coalesce((
    SELECT position FROM hookyard.queue WHERE subscription_id = f.subscription_id AND ordering_key = f.ordering_key
    ORDER BY position DESC LIMIT 1), 0)
  FROM fresh f WHERE error IS NULL AND ordering_key IS NOT NULL`;

/** Selecting from the message leaves out whatever belongs to a duplicate, which was not inserted. */
function insertDeliveries(now: string): { now: string; unordered: string; any: string } {
  const unordered = `
    WITH fresh AS (
      SELECT u.*, m.*, greatest(u.wanted_at, now) AS due_at FROM unnest(
        $1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::bigint[], $7::text[], $8::bigint[], $9::text[]
      ) WITH ORDINALITY u (id, message_id, subscription_id, retry_of, created_at, wanted_at, ordering_key, lease_for, error, place),
      LATERAL (SELECT channel, type, size, ${now} AS now FROM hookyard.messages WHERE id = u.message_id LIMIT 1) m),
    deliveries AS (
      INSERT INTO hookyard.deliveries (id, message_id, subscription_id, retry_of, created_at, channel, type, error, state, reason, settled_at)
      SELECT id, message_id, subscription_id, retry_of, created_at, channel, type, error,
        CASE WHEN error IS NULL THEN 'pending' ELSE 'failed' END,
        CASE WHEN error IS NOT NULL THEN 'filter_error' END, CASE WHEN error IS NOT NULL THEN now END
      FROM fresh)
    INSERT INTO hookyard.queue (delivery_id, subscription_id, message_id, size, first_due_at, due_at, status, attempts, lease, ordering_key, position)
    SELECT id, subscription_id, message_id, size, due_at, coalesce(now + lease_for, due_at),
      CASE WHEN lease_for IS NOT NULL THEN 'leased' WHEN due_at > now THEN 'waiting' ELSE 'ready' END,
      (lease_for IS NOT NULL)::int, CASE WHEN lease_for IS NOT NULL THEN $10::text END, NULL, NULL::bigint
    FROM fresh WHERE error IS NULL AND ordering_key IS NULL`;
  return { now, unordered, any: unordered + QUEUE_ORDERED };
}

/** Kept, since a text that is made anew has to be hashed anew to find its plan. Only a test's clock changes `now`. */
let inserts: ReturnType<typeof insertDeliveries> | undefined;

function deliveryValues(delivery: NewDelivery): unknown[] {
  const { id, messageId, subscriptionId, retryOf, createdAt, dueAt, orderingKey, leaseFor, filterError } = delivery;
  return [id, messageId, subscriptionId, retryOf, createdAt, dueAt, orderingKey, leaseFor, filterError];
}

export function accept(connection: Connection, acceptance: Acceptance, now: string): Promise<AcceptResult> {
  const { messages, requests, versions, lease } = acceptance;
  if (inserts?.now !== now) inserts = insertDeliveries(now);
  const newMessage = finderOf(messages);
  const { packed = [], deliveries = [] } = Object.groupBy(acceptance.deliveries, (delivery) =>
    canPack(delivery, newMessage) ? "packed" : "deliveries",
  );
  const isOrdered = deliveries.some(({ orderingKey }) => orderingKey !== null);
  const resent = deliveries.filter(({ messageId }) => !newMessage(messageId));
  const holders = insertMessages(messages);
  const opening = [
    ...acceptance.before,
    ...forAll([...versions], STALE_CHANNELS, (entry) => entry).map((statement) => ({ ...statement, guard: "stale" })),
  ];
  const statements = [
    ...opening,
    ...holders,
    ...forAll(requests, REQUESTS, ({ id, bytes }) => [id, bytes]),
    ...forAll(resent, KEEP_MESSAGES, ({ messageId }) => [messageId]),
    ...pack(packed, lease, now, repeatsAmong(messages)),
    ...lockOrderingKeys(deliveries),
    ...forAll(deliveries, isOrdered ? inserts.any : inserts.unordered, deliveryValues, lease),
    ...releaseHeads(deliveries, now),
    ...acceptance.after,
  ];
  return connection.write(statements).then((results): AcceptResult => {
    const rows = results.slice(opening.length, opening.length + holders.length).flatMap((result) => result.rows);
    return { outcome: "committed", holders: new Map(rows.map((row) => [row.id as string, row as unknown as Holder])) };
  }, refusalOf);
}
