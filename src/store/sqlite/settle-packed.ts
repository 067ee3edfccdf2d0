import { timeOfId } from "../../time/ids.js";
import type { Connection, Row, Statement } from "../connection.js";
import type { Settlement } from "../engine.js";
import { mayBePacked } from "../packs.js";
import { successOf } from "../settlement.js";
import { unpackWhere } from "./packs.js";
import { batched, forEach } from "./statements.js";

const OF_LEASES = "lease IN (SELECT value FROM json_each(?))";

function leasesOf(settlements: Settlement[]): string {
  return JSON.stringify([...new Set(settlements.map(({ lease }) => lease))]);
}

export function unpackFor(settlements: Settlement[]): Statement[] {
  return settlements.length === 0 ? [] : unpackWhere(OF_LEASES, [leasesOf(settlements)]);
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
  const handedOver = settlements.filter(mayBePacked);
  const packs = handedOver.length === 0 ? [] : await connection.read({ sql: FIND, parameters: [leasesOf(handedOver)] });
  const positions = new Map(packs.map(({ lease, position }: Row) => [lease, position]));
  const packed = handedOver.filter(({ lease }) => positions.has(lease));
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
