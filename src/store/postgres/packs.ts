/**
 * A pack is changed only by whoever holds its row. Packs are locked in order of lease, and before any row of the queue.
 * Every scan has that order, since the table is mostly deleted rows and its index learns to skip them.
 */
import { sql } from "kysely";
import type { Statement } from "../connection.js";
import type { NewDelivery } from "../engine.js";
import { type Packs, toPack } from "../packs.js";

/** `repeats` selects the messages that were duplicates, whose deliveries will never be settled. */
export function pack(deliveries: NewDelivery[], lease: string, now: string, repeats: string | undefined): Statement[] {
  if (deliveries.length === 0) return [];
  const { keptFor, firstMessageId, json } = toPack(deliveries);
  const [counted, unsettled] = repeats
    ? [
        `cardinality(ARRAY(SELECT 1 FROM unnest($4::text[]) u (id) WHERE id NOT IN (${repeats})))`,
        deliveries.map(({ messageId }) => messageId),
      ]
    : ["(SELECT $4)", deliveries.length];
  const insert = `
    INSERT INTO hookyard.packs (lease, at, due_at, first_message_id, unsettled, deliveries)
    SELECT $1, ${now}, ${now} + $2, $3, count, $5 FROM ${counted} c (count) WHERE count > 0`;
  return [{ sql: insert, parameters: [lease, keptFor, firstMessageId, unsettled, json], frequent: true }];
}

/** Looking the message up leaves out what belongs to a duplicate, which was packed before that was known. */
function deliveriesIn(packs: string): string {
  return `
    SELECT (value ->> 0) COLLATE "C" AS id, value ->> 1 AS subscription_id, m.*, (value ->> 3)::numeric::bigint AS created_at,
      p.at AS first_due_at, p.at + (value ->> 4)::numeric::bigint AS due_at, p.lease
    FROM ${packs} p, jsonb_array_elements(p.deliveries::jsonb),
      LATERAL (SELECT id AS message_id, channel, type, size FROM hookyard.messages WHERE id = value ->> 2 LIMIT 1) m`;
}

/** Only a conflict tells which have their rows: the statement cannot see those of a settle that it waited for. */
function unpackWhere(condition: string, parameters: unknown[], skip?: "skip"): Statement[] {
  const unpack = `
    WITH taken AS (
      DELETE FROM hookyard.packs WHERE lease = ANY (ARRAY(
        SELECT lease FROM hookyard.packs WHERE ${condition} ORDER BY lease FOR UPDATE ${skip ? "SKIP LOCKED" : ""}))
      RETURNING *),
    packed AS MATERIALIZED (${deliveriesIn("taken")}),
    unpacked AS (
      INSERT INTO hookyard.deliveries (id, subscription_id, message_id, created_at, channel, type, state)
      SELECT id, subscription_id, message_id, created_at, channel, type, 'pending' FROM packed
      ON CONFLICT (id) DO NOTHING RETURNING id)
    INSERT INTO hookyard.queue (delivery_id, subscription_id, message_id, size, first_due_at, due_at, status, attempts, lease)
    SELECT id, subscription_id, message_id, size, first_due_at, due_at, 'leased', 1, lease FROM packed
    WHERE (id IN (SELECT id FROM unpacked)) IS TRUE`;
  return [{ sql: unpack, parameters }];
}

const OF_LEASES = "lease = ANY ($1::text[])";

export function lockPacks(leases: string[]): Statement[] {
  const lock = `SELECT FROM hookyard.packs WHERE ${OF_LEASES} ORDER BY lease FOR UPDATE`;
  return leases.length === 0 ? [] : [{ sql: lock, parameters: [leases], frequent: true }];
}

export function unpackLeases(leases: string[]): Statement[] {
  return leases.length === 0 ? [] : unpackWhere(OF_LEASES, [leases]).map((each) => ({ ...each, frequent: true }));
}

const ALL_PACKS = "(SELECT * FROM hookyard.packs ORDER BY lease)";

export const packs: Packs = {
  unpackHolding: (id) => unpackWhere("strpos(deliveries, $1) > 0", [id]),
  unpackMessagesUpTo: (messageId) => unpackWhere("first_message_id <= $1", [messageId]),
  unpackDue: (now) => unpackWhere("due_at <= $1", [now], "skip"),
  earliestDue: sql.raw(`(SELECT min(due_at) FROM ${ALL_PACKS} p)`),
  deliveries: sql.raw(`
    SELECT *, 'leased' AS status FROM (${deliveriesIn(ALL_PACKS)}) p
    WHERE (SELECT true FROM hookyard.deliveries WHERE id = p.id LIMIT 1) IS NULL`),
};
