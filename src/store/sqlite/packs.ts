/**
 * Most deliveries that are handed over have succeeded a moment later. So a commit stores them in one row, a pack, and
 * each gets a row of its own only when it has succeeded, or when anything else is to read or change it. That saves
 * five of the ten trees that accepting would write to, and the queue altogether.
 */
import { timeOfId } from "../../time/ids.js";
import type { Connection, Row, Statement } from "../connection.js";
import type { NewDelivery, Settlement } from "../engine.js";
import { successOf } from "../settlement.js";
import { batched, forEach } from "./statements.js";

const PACK = `
  INSERT OR ROLLBACK INTO hookyard_packs (lease, at, due_at, first_message_id, unsettled, deliveries) VALUES (?, ?, ?, ?, ?, ?)`;

export function canPack({ id, leaseFor, retryOf, createdAt }: NewDelivery): boolean {
  return leaseFor !== null && retryOf === null && createdAt === timeOfId(id);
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

/** Gives the deliveries that are left in these packs the rows that any leased delivery has. */
function unpackWhere(condition: string, parameters: unknown[] = []): Statement[] {
  const left = `
    FROM (SELECT * FROM hookyard_packs WHERE ${condition}) p CROSS JOIN jsonb_each(p.deliveries)
    CROSS JOIN hookyard_messages m ON m.id = value ->> 2
    WHERE NOT EXISTS (SELECT 1 FROM hookyard_deliveries WHERE id = value ->> 0)`;
  return [
    `INSERT INTO hookyard_queue (delivery_id, subscription_id, message_id, size, first_due_at, due_at, status, attempts, lease)
     SELECT value ->> 0, value ->> 1, m.id, m.size, p.at, p.at + (value ->> 4), 'leased', 1, p.lease ${left}`,
    `INSERT INTO hookyard_deliveries (id, subscription_id, message_id, created_at, channel, type, state)
     SELECT value ->> 0, value ->> 1, m.id, value ->> 3, m.channel, m.type, 'pending' ${left}`,
    `DELETE FROM hookyard_packs WHERE ${condition}`,
  ].map((sql) => ({ sql, parameters }));
}

export const UNPACK_ALL: Statement[] = unpackWhere("true");
const OF_LEASES = "lease IN (SELECT value FROM json_each(?))";

export function unpackMessagesUpTo(messageId: string): Statement[] {
  return unpackWhere("first_message_id <= ?", [messageId]);
}

function leasesOf(settlements: Settlement[]): string {
  return JSON.stringify([...new Set(settlements.map(({ lease }) => lease))]);
}

export function unpackFor(settlements: Settlement[]): Statement[] {
  return settlements.length === 0 ? [] : unpackWhere(OF_LEASES, [leasesOf(settlements)]);
}

const NAMES_DELIVERIES = /hookyard_(deliveries|queue)\b/;

/** A connection on which there seem to be no packs: a statement that names deliveries or the queue finds them unpacked. */
export function unpacking(connection: Connection): Connection {
  async function unpackBefore({ sql }: Statement): Promise<void> {
    if (!NAMES_DELIVERIES.test(sql)) return;
    const packs = await connection.read({ sql: "SELECT 1 FROM hookyard_packs LIMIT 1" });
    if (packs.length > 0) await connection.write(UNPACK_ALL);
  }
  return {
    read: (statement) => unpackBefore(statement).then(() => connection.read(statement)),
    scan: (statement) => unpackBefore(statement).then(() => connection.scan(statement)),
    async write(statements) {
      const first = statements.some(({ sql }) => NAMES_DELIVERIES.test(sql)) ? UNPACK_ALL : [];
      return (await connection.write([...first, ...statements])).slice(first.length);
    },
    close: () => connection.close(),
  };
}

// A delivery that already has its row, or no longer has its message, breaks a constraint.
const insertDelivered = batched<Settlement>({
  sql: (values) => `
    INSERT OR ROLLBACK INTO hookyard_deliveries (id, subscription_id, message_id, created_at, success_number, success_at,
      success_duration, success_status, success_response, channel, type, state, settled_at)
    SELECT v.*, m.channel, m.type, 'delivered', @now FROM (${values}) v LEFT JOIN hookyard_messages m ON m.id = column3`,
  row(values, settlement) {
    const { deliveryId, subscriptionId, messageId } = settlement;
    const { number, at, duration, status, response } = successOf(settlement) ?? {};
    values.push(deliveryId, subscriptionId, messageId, timeOfId(deliveryId), number, at, duration, status, response);
  },
});

/** What `settlePacked` was told no longer holds. */
export function isUnpackedError(error: unknown): boolean {
  return error instanceof Error && /constraint failed: hookyard_deliveries\./.test(error.message);
}

const FIND = `SELECT position, lease FROM hookyard_packs WHERE ${OF_LEASES}`;
const DROP = "DELETE FROM hookyard_packs WHERE position = ? AND unsettled = ?";
const COUNT_OFF = "UPDATE hookyard_packs SET unsettled = unsettled - ? WHERE position = ?";

export interface PackedSettling {
  /** Those that the statements end. The rest have their queue rows once these have run. */
  delivered: Settlement[];
  statements: Statement[];
}

export async function settlePacked(
  connection: Connection,
  settlements: Settlement[],
  now: number,
): Promise<PackedSettling> {
  const unordered = settlements.filter(({ lease, orderingKey }) => lease !== null && orderingKey === null);
  const packs = unordered.length === 0 ? [] : await connection.read({ sql: FIND, parameters: [leasesOf(unordered)] });
  const positions = new Map(packs.map(({ lease, position }: Row) => [lease, position]));
  const packed = unordered.filter(({ lease }) => positions.has(lease));
  const delivered = packed.filter(({ next }) => next.state === "delivered");
  const counts = [...Map.groupBy(delivered, ({ lease }) => positions.get(lease))];
  return {
    delivered,
    statements: [
      ...insertDelivered(delivered, { now }),
      ...forEach(counts, DROP, ([position, { length }]) => [position, length]),
      ...forEach(counts, COUNT_OFF, ([position, { length }]) => [length, position]),
      ...unpackFor(packed.filter(({ next }) => next.state !== "delivered")),
    ],
  };
}
