import { refusalOf } from "../acceptance.js";
import type { Connection, Statement } from "../connection.js";
import type { Acceptance, AcceptResult, Holder, NewDelivery, NewMessage } from "../engine.js";
import { forAll, lockOrderingKeys, releaseHeads } from "./statements.js";

// Rows are looked up in subqueries with a LIMIT, which the planner cannot turn into a join over a whole table.

const STALE_CHANNELS = `
  SELECT channel FROM unnest($1::text[], $2::text[]) u (channel, version)
  WHERE version <> coalesce((SELECT version FROM hookyard.channels WHERE name = u.channel), '')`;

/**
 * Gives each new event's serial. Keys and event ids are taken in sorted order, so that two commits with the same ones
 * wait for each other in one direction only. What loses is noted in a setting, for the statements that follow: this
 * one cannot see the winner's row.
 */
const MESSAGES = `
  WITH given AS MATERIALIZED (
    SELECT * FROM unnest(
      $1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::text[], $8::bigint[], $9::text[],
      $10::text[], $11::text[], $12::bigint[], $13::text[], $14::int[], $15::int[]
    ) WITH ORDINALITY u (
      id, channel, type, actor, ordering_key, deliver_at, request_id, created_at, headers, key, digest, source_id, event_id,
      start, size, place)),
  keys AS (
    INSERT INTO hookyard.idempotency_keys (message_id, channel, key, digest, created_at)
    SELECT id, channel, key, digest, created_at FROM given WHERE key IS NOT NULL
    ORDER BY channel COLLATE "C", key COLLATE "C", place ON CONFLICT (channel, key) DO NOTHING RETURNING message_id),
  numbered AS MATERIALIZED (
    SELECT nextval('hookyard.events_id_seq') AS serial, id, source_id, event_id, created_at FROM given g
    WHERE source_id IS NOT NULL
      AND (SELECT 1 FROM hookyard.events WHERE source_id = g.source_id AND event_id = g.event_id LIMIT 1) IS NULL),
  events AS (
    INSERT INTO hookyard.events (id, message_id, source_id, event_id, received_at)
    SELECT * FROM numbered ORDER BY source_id, event_id COLLATE "C", serial
    ON CONFLICT (source_id, event_id) DO NOTHING RETURNING message_id, id, received_at),
  marked AS MATERIALIZED (
    SELECT *, key IS NULL AND source_id IS NULL
      OR id IN (SELECT message_id FROM keys UNION ALL SELECT message_id FROM events) AS is_new
    FROM given),
  payloads AS (
    INSERT INTO hookyard.payloads (id, type, headers, bytes)
    SELECT id, type, headers, substr($16::bytea, start, size) FROM marked WHERE is_new),
  messages AS (
    INSERT INTO hookyard.messages (id, channel, type, actor, ordering_key, deliver_at, size, request_id, created_at)
    SELECT id, channel, type, actor, ordering_key, deliver_at, size, request_id, created_at FROM marked WHERE is_new)
  SELECT message_id AS id, message_id, received_at AS created_at, id AS serial FROM events
  UNION ALL
  SELECT NULL, NULL, NULL, NULL FROM (
    SELECT set_config('hookyard.repeats', coalesce(json_agg(r), '[]')::text, true) AS noted
    FROM (SELECT id, channel, key, digest, source_id, event_id FROM marked WHERE NOT is_new) r) n
  WHERE noted IS NULL`;

const REPEATS = `
  json_to_recordset(current_setting('hookyard.repeats')::json)
    r (id text, channel text, key text, digest text, source_id bigint, event_id text)`;
const KEY_HOLDER = "SELECT * FROM hookyard.idempotency_keys WHERE channel = r.channel AND key = r.key LIMIT 1";
const REFUSE_CONFLICTS: Statement = {
  sql: `SELECT r.id FROM ${REPEATS}, LATERAL (${KEY_HOLDER}) k WHERE k.digest <> r.digest`,
  guard: "conflict",
  frequent: true,
};
const FIND_HOLDERS: Statement = {
  sql: `
    SELECT r.id, h.* FROM ${REPEATS}, LATERAL (
      SELECT message_id, created_at, NULL::bigint AS serial FROM (${KEY_HOLDER}) k
      UNION ALL
      SELECT message_id, received_at, id FROM hookyard.events WHERE source_id = r.source_id AND event_id = r.event_id LIMIT 1) h`,
  frequent: true,
};

const REQUESTS = `
  INSERT INTO hookyard.payloads (id, bytes) SELECT * FROM unnest($1::text[], $2::bytea[]) u (id, bytes)
  WHERE (SELECT true FROM hookyard.messages WHERE request_id = u.id LIMIT 1)`;

/** A purge locks a message before it looks at its deliveries, so it either sees a retry or leaves it no message. */
const KEEP_MESSAGES = "SELECT FROM hookyard.messages WHERE id = ANY ($1::text[]) ORDER BY id FOR KEY SHARE";

/** Selecting from the message leaves out whatever belongs to a duplicate, which was not inserted. */
function insertDeliveries(now: string): string {
  return `
    WITH fresh AS (
      SELECT u.*, m.*, greatest(u.wanted_at, ${now}) AS due_at FROM unnest(
        $1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::bigint[], $7::text[], $8::bigint[], $9::text[]
      ) WITH ORDINALITY u (id, message_id, subscription_id, retry_of, created_at, wanted_at, ordering_key, lease_for, error, place),
      LATERAL (SELECT channel, type, size FROM hookyard.messages WHERE id = u.message_id LIMIT 1) m),
    deliveries AS (
      INSERT INTO hookyard.deliveries (id, message_id, subscription_id, retry_of, created_at, channel, type, error, state, reason, settled_at)
      SELECT id, message_id, subscription_id, retry_of, created_at, channel, type, error,
        CASE WHEN error IS NULL THEN 'pending' ELSE 'failed' END,
        CASE WHEN error IS NOT NULL THEN 'filter_error' END, CASE WHEN error IS NOT NULL THEN ${now} END
      FROM fresh)
    INSERT INTO hookyard.queue (delivery_id, subscription_id, message_id, size, first_due_at, due_at, status, attempts, lease, ordering_key, position)
    SELECT id, subscription_id, message_id, size, due_at, coalesce(${now} + lease_for, due_at),
      CASE WHEN lease_for IS NOT NULL THEN 'leased' WHEN due_at > ${now} THEN 'waiting' ELSE 'ready' END,
      (lease_for IS NOT NULL)::int, CASE WHEN lease_for IS NOT NULL THEN $10::text END, NULL, NULL::bigint
    FROM fresh WHERE error IS NULL AND ordering_key IS NULL
    UNION ALL
    SELECT id, subscription_id, message_id, size, due_at, due_at, 'held', 0, NULL, ordering_key, place + coalesce((
      SELECT position FROM hookyard.queue WHERE subscription_id = f.subscription_id AND ordering_key = f.ordering_key
      ORDER BY position DESC LIMIT 1), 0)
    FROM fresh f WHERE error IS NULL AND ordering_key IS NOT NULL`;
}

/** Kept, since a text that is made anew has to be hashed anew to find its plan. Only a test's clock changes `now`. */
let deliveriesAt = { now: "", sql: "" };

/** The payloads travel as one value, and are cut apart only as they are stored. */
function insertMessages(messages: NewMessage[]): Statement[] {
  let end = 1;
  const values = (message: NewMessage): unknown[] => {
    const { id, channel, type, actor, orderingKey, deliverAt, requestId, createdAt, headers, bytes } = message;
    const { idempotency, event } = message;
    end += bytes.length;
    return [
      id,
      channel,
      type,
      actor,
      orderingKey,
      deliverAt,
      requestId,
      createdAt,
      headers,
      idempotency?.key,
      idempotency?.digest,
      event?.sourceId,
      event?.eventId,
      end - bytes.length,
      bytes.length,
    ];
  };
  return forAll(messages, MESSAGES, values, Buffer.concat(messages.map(({ bytes }) => bytes)));
}

function deliveryValues(delivery: NewDelivery): unknown[] {
  const { id, messageId, subscriptionId, retryOf, createdAt, dueAt, orderingKey, leaseFor, filterError } = delivery;
  return [id, messageId, subscriptionId, retryOf, createdAt, dueAt, orderingKey, leaseFor, filterError];
}

export function accept(connection: Connection, acceptance: Acceptance, now: string): Promise<AcceptResult> {
  const { messages, requests, deliveries, versions, lease } = acceptance;
  if (deliveriesAt.now !== now) deliveriesAt = { now, sql: insertDeliveries(now) };
  const newIds = new Set(messages.map(({ id }) => id));
  const resent = deliveries.filter(({ messageId }) => !newIds.has(messageId));
  const hasKeys = messages.some(({ idempotency }) => idempotency);
  const holders = [
    ...insertMessages(messages),
    ...(hasKeys || messages.some(({ event }) => event) ? [FIND_HOLDERS] : []),
  ];
  const opening = [
    ...acceptance.before,
    ...forAll([...versions], STALE_CHANNELS, (entry) => entry).map((statement) => ({ ...statement, guard: "stale" })),
  ];
  const statements = [
    ...opening,
    ...holders,
    ...(hasKeys ? [REFUSE_CONFLICTS] : []),
    ...forAll(requests, REQUESTS, ({ id, bytes }) => [id, bytes]),
    ...forAll(resent, KEEP_MESSAGES, ({ messageId }) => [messageId]),
    ...lockOrderingKeys(deliveries),
    ...forAll(deliveries, deliveriesAt.sql, deliveryValues, lease),
    ...releaseHeads(deliveries, now),
    ...acceptance.after,
  ];
  return connection.write(statements).then((results): AcceptResult => {
    const rows = results.slice(opening.length, opening.length + holders.length).flatMap((result) => result.rows);
    return { outcome: "committed", holders: new Map(rows.map((row) => [row.id as string, row as unknown as Holder])) };
  }, refusalOf);
}
