/**
 * Most deliveries that are handed over have succeeded a moment later. So a commit stores them in one row, a pack, and
 * each gets a row of its own only when it has succeeded, or when anything else is to read or change it. That saves
 * five of the ten trees that accepting would write to, and the queue altogether.
 */
import type { Statement } from "../connection.js";
import type { NewDelivery } from "../engine.js";

const PACK = `
  INSERT OR ROLLBACK INTO hookyard_packs (lease, at, due_at, first_message_id, unsettled, deliveries) VALUES (?, ?, ?, ?, ?, ?)`;

export function canPack({ leaseFor, retryOf }: NewDelivery): boolean {
  return leaseFor !== null && retryOf === null;
}

export function pack(deliveries: NewDelivery[], lease: string, now: number): Statement[] {
  if (deliveries.length === 0) return [];
  let [shortest, first] = [Number.POSITIVE_INFINITY, (deliveries[0] as NewDelivery).messageId];
  const rows = deliveries.map(({ id, subscriptionId, messageId, createdAt, leaseFor }) => {
    shortest = Math.min(shortest, leaseFor as number);
    if (messageId < first) first = messageId;
    return [id, subscriptionId, messageId, createdAt, leaseFor];
  });
  return [{ sql: PACK, parameters: [lease, now, now + shortest, first, rows.length, JSON.stringify(rows)] }];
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
  ].map((sql) => ({ sql, parameters }));
}

export const UNPACK_ALL: Statement[] = unpackWhere("true");

/** As they would be in the queue. */
export const PACKED_DELIVERIES: string = `
  SELECT value ->> 1 AS subscription_id, 'leased' AS status, p.at + (value ->> 4) AS due_at, p.at AS first_due_at ${leftIn("true")}`;
