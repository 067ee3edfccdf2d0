import { sql } from "kysely";
import type { Statement } from "../connection.js";
import type { NewDelivery } from "../engine.js";
import { type Packs, toPack } from "../packs.js";

const PACK = `
  INSERT OR ROLLBACK INTO hookyard_packs (lease, at, due_at, first_message_id, unsettled, deliveries) VALUES (?, ?, ?, ?, ?, ?)`;

export function pack(deliveries: NewDelivery[], lease: string, now: number): Statement[] {
  if (deliveries.length === 0) return [];
  const { keptFor, firstMessageId, json } = toPack(deliveries);
  return [{ sql: PACK, parameters: [lease, now, now + keptFor, firstMessageId, deliveries.length, json] }];
}

/** The deliveries that are left in these packs, each as a `value` with its pack `p` and its message `m`. */
function leftIn(condition: string): string {
  return `
    FROM (SELECT * FROM hookyard_packs WHERE ${condition}) p CROSS JOIN jsonb_each(p.deliveries)
    CROSS JOIN hookyard_messages m ON m.id = value ->> 2
    WHERE NOT EXISTS (SELECT 1 FROM hookyard_deliveries WHERE id = value ->> 0)`;
}

/** Gives what is left in these packs the rows that any leased delivery has. */
export function unpackWhere(condition: string, parameters: unknown[] = []): Statement[] {
  return [
    `INSERT INTO hookyard_queue (delivery_id, subscription_id, message_id, size, first_due_at, due_at, status, attempts, lease)
     SELECT value ->> 0, value ->> 1, m.id, m.size, p.at, p.at + (value ->> 4), 'leased', 1, p.lease ${leftIn(condition)}`,
    `INSERT INTO hookyard_deliveries (id, subscription_id, message_id, created_at, channel, type, state)
     SELECT value ->> 0, value ->> 1, m.id, value ->> 3, m.channel, m.type, 'pending' ${leftIn(condition)}`,
    `DELETE FROM hookyard_packs WHERE ${condition}`,
  ].map((text) => ({ sql: text, parameters }));
}

export const packs: Packs = {
  unpackHolding: (id) => unpackWhere("instr(deliveries, ?) > 0", [id]),
  unpackMessagesUpTo: (messageId) => unpackWhere("first_message_id <= ?", [messageId]),
  unpackDue: (now) => unpackWhere("due_at <= ?", [now]),
  earliestDue: sql`(select min(due_at) from hookyard_packs)`,
  deliveries: sql.raw(`
    SELECT value ->> 0 AS id, value ->> 1 AS subscription_id, m.id AS message_id, m.channel, m.type, value ->> 3 AS created_at,
      'leased' AS status, p.at + (value ->> 4) AS due_at, p.at AS first_due_at ${leftIn("true")}`),
};
