import { type Connection, type Statement, Tripped } from "../connection.js";
import type { Next, Settlement } from "../engine.js";
import { reasonOf, successOf } from "../settlement.js";
import { isUnpackedError, settlePacked, unpackFor } from "./settle-packed.js";
import { batched, forEach, releaseHeads } from "./statements.js";

// Overwriting makes a repeat harmless, and lets a late outcome replace the note that its lease ran out.
const insertAttempts = batched<Settlement>({
  sql: (values) => `
    INSERT OR ROLLBACK INTO hookyard_attempts (delivery_id, number, at, duration, status, error_code, error, response)
    SELECT * FROM (${values}) WHERE EXISTS (SELECT 1 FROM hookyard_deliveries WHERE id = column1)
    ON CONFLICT DO UPDATE SET at = excluded.at, duration = excluded.duration, status = excluded.status,
      error_code = excluded.error_code, error = excluded.error, response = excluded.response`,
  row(values, { deliveryId, attempt }) {
    const { number, at, duration, status, errorCode, error, response } = attempt as NonNullable<typeof attempt>;
    values.push(deliveryId, number, at, duration, status, errorCode, error, response);
  },
});

const DEQUEUE =
  "DELETE FROM hookyard_queue WHERE delivery_id IN (SELECT value FROM json_each(@ids)) AND lease IS @lease";
const REFUSE_LOST = "SELECT 1 WHERE changes() < @count";
const LEASE_LOST = "lease_lost";
const LEASES = "SELECT delivery_id, lease FROM hookyard_queue WHERE delivery_id IN (SELECT value FROM json_each(?))";
const REQUEUE = `
  UPDATE OR ROLLBACK hookyard_queue SET status = ?, due_at = ?, attempts = attempts - ?, lease = NULL WHERE delivery_id = ? AND lease IS ?`;

const endDeliveries = batched<Settlement>({
  sql: (values) => `
    UPDATE OR ROLLBACK hookyard_deliveries SET settled_at = @now, state = @state, reason = @reason, success_number = column2,
      success_at = column3, success_duration = column4, success_status = column5, success_response = column6
    FROM (${values}) WHERE id = column1`,
  row(values, settlement) {
    const success = successOf(settlement);
    values.push(
      settlement.deliveryId,
      success?.number,
      success?.at,
      success?.duration,
      success?.status,
      success?.response,
    );
  },
});

function idsOf(settlements: Settlement[]): string {
  return JSON.stringify(settlements.map(({ deliveryId }) => deliveryId));
}

/** Trips `LEASE_LOST` unless each still has its lease. A statement for many costs far less than one for each. */
function end(ended: Settlement[], now: number): Statement[] {
  const dequeues = [...Map.groupBy(ended, ({ lease }) => lease)].flatMap(([lease, together]): Statement[] => [
    { sql: DEQUEUE, parameters: [{ ids: idsOf(together), lease }] },
    { sql: REFUSE_LOST, parameters: [{ count: together.length }], guard: LEASE_LOST },
  ]);
  const endings = [...Map.groupBy(ended, reasonOf)].flatMap(([reason, alike]) =>
    endDeliveries(alike, { now, state: alike[0]?.next.state, reason }),
  );
  return [...dequeues, ...endings, ...releaseHeads(ended, now)];
}

async function stillLeased(connection: Connection, settlements: Settlement[]): Promise<Settlement[]> {
  const rows = await connection.read({ sql: LEASES, parameters: [idsOf(settlements)] });
  const leases = new Map(rows.map(({ deliveryId, lease }) => [deliveryId, lease]));
  // A lease ends its delivery once.
  return settlements.filter(({ deliveryId, lease }) => leases.get(deliveryId) === lease && leases.delete(deliveryId));
}

/** Leases are seldom lost and packs seldom unpacked, so it goes on as if none were, and looks only if a statement objects. */
export async function settle(
  connection: Connection,
  { settlements, before }: { settlements: Settlement[]; before: Statement[] },
  now: number,
): Promise<boolean[]> {
  let packed = await settlePacked(connection, settlements, now);
  const requeued = settlements.filter(({ next }) => next.state === "pending");
  const requeues = forEach(requeued, REQUEUE, ({ deliveryId, lease, next }) => {
    const { wait, refund } = next as Extract<Next, { state: "pending" }>;
    return [wait > 0 ? "waiting" : "ready", now + wait, refund ? 1 : 0, deliveryId, lease];
  });
  for (let ended = settlements.filter(({ next }) => next.state !== "pending"); ;) {
    const matched = new Set(ended);
    const queued = packed.delivered.length === 0 ? ended : [...matched.difference(new Set(packed.delivered))];
    const attempted = settlements.filter((each) => each.attempt && !(matched.has(each) && successOf(each)));
    try {
      const results = await connection.write([
        ...packed.statements,
        ...before,
        ...insertAttempts(attempted),
        ...end(queued, now),
        ...requeues,
      ]);
      for (const [place, each] of requeued.entries()) if (results.at(-1)?.changes[place] === 1) matched.add(each);
      return settlements.map((each) => matched.has(each));
    } catch (error) {
      const isLost = error instanceof Tripped && error.guard === LEASE_LOST;
      if (!isLost && !(packed.delivered.length > 0 && isUnpackedError(error))) throw error;
      if (packed.statements.length > 0) await connection.write(unpackFor(settlements));
      packed = { delivered: [], statements: [] };
      ended = await stillLeased(connection, ended);
    }
  }
}
