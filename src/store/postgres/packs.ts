/**
 * A pack is changed only by whoever holds its row. Packs are locked in order of lease, and before any other table's rows.
 * That order also takes a scan through the index, which unlike the table skips the many that have been deleted.
 */
import { sql } from "kysely";
import type { Statement } from "../connection.js";
import type { NewDelivery } from "../engine.js";
import { type Packs, toPack } from "../packs.js";

export function pack(deliveries: NewDelivery[], lease: string, now: string): Statement[] {
  if (deliveries.length === 0) return [];
  const { shortestLease, firstMessageId, json } = toPack(deliveries);
  const insert = `
    INSERT INTO hookyard.packs (lease, at, due_at, first_message_id, unsettled, deliveries) VALUES ($1, ${now}, ${now} + $2, $3, $4, $5)`;
  return [{ sql: insert, parameters: [lease, shortestLease, firstMessageId, deliveries.length, json], frequent: true }];
}

/** Looking the message up leaves out what belongs to a duplicate, which was packed before that was known. */
function deliveriesIn(packs: string): string {
  return `
    SELECT value ->> 0 AS id, value ->> 1 AS subscription_id, m.*, (value ->> 3)::numeric::bigint AS created_at,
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
  any: { sql: "SELECT lease FROM hookyard.packs ORDER BY lease LIMIT 1", frequent: true },
  unpackAll: unpackWhere("true", []),
  unpackMessagesUpTo: (messageId) => unpackWhere("first_message_id <= $1", [messageId]),
  unpackDue: (now) => unpackWhere("due_at <= $1", [now], "skip"),
  earliestDue: sql.raw(`(SELECT min(due_at) FROM ${ALL_PACKS} p)`),
  deliveries: sql.raw(`
    SELECT subscription_id, message_id, 'leased' AS status, due_at, first_due_at FROM (${deliveriesIn(ALL_PACKS)}) p
    WHERE (SELECT true FROM hookyard.deliveries WHERE id = p.id LIMIT 1) IS NULL`),
};
