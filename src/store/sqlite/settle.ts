import type { Connection, Statement } from "../connection.js";
import type { Next, Settlement } from "../engine.js";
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

const MATCHING = "delivery_id IN (SELECT value FROM json_each(@ids)) AND lease IS @lease";
const END = `
  UPDATE OR ROLLBACK hookyard_deliveries SET state = @state, reason = @reason, settled_at = @now
  WHERE id IN (SELECT delivery_id FROM hookyard_queue WHERE ${MATCHING})`;
/** Follows END, and looks nothing up if that changed a row for every id. */
const UNMATCHED = `
  SELECT value AS id, @lease AS lease FROM json_each(@ids)
  WHERE CASE WHEN changes() < @count THEN NOT EXISTS (SELECT 1 FROM hookyard_queue WHERE delivery_id = value AND lease IS @lease) END`;
const DEQUEUE = `DELETE FROM hookyard_queue WHERE ${MATCHING}`;
const REQUEUE = `
  UPDATE OR ROLLBACK hookyard_queue SET status = ?, due_at = ?, attempts = attempts - ?, lease = NULL WHERE delivery_id = ? AND lease IS ?`;

interface Ending {
  lease: string | null;
  state: Next["state"];
  reason: string | null;
  ids: string[];
}

/** Deliveries that were leased together mostly end alike, and a statement for many costs half as much as one for each. */
function end(ended: Settlement[], now: number): Statement[] {
  const byLease = new Map<string | null, Ending[]>();
  for (const { deliveryId, lease, next } of ended) {
    const reason = "reason" in next ? next.reason : null;
    const endings = byLease.get(lease) ?? [];
    const alike = endings.find((each) => each.state === next.state && each.reason === reason);
    if (alike) alike.ids.push(deliveryId);
    else byLease.set(lease, [...endings, { lease, state: next.state, reason, ids: [deliveryId] }]);
  }
  return [...byLease.values()].flat().flatMap(({ ids, ...ending }) => {
    const parameters = [{ ...ending, ids: JSON.stringify(ids), count: ids.length, now }];
    return [END, UNMATCHED, DEQUEUE].map((sql) => ({ sql, parameters }));
  });
}

export async function settle(
  connection: Connection,
  { settlements, before }: { settlements: Settlement[]; before: Statement[] },
  now: number,
): Promise<boolean[]> {
  const ended = settlements.filter(({ next }) => next.state !== "pending");
  const requeued = settlements.filter(({ next }) => next.state === "pending");
  const requeues = forEach(requeued, REQUEUE, ({ deliveryId, lease, next }) => {
    const { wait, refund } = next as Extract<Next, { state: "pending" }>;
    return [wait > 0 ? "waiting" : "ready", now + wait, refund ? 1 : 0, deliveryId, lease];
  });
  const opening = [...before, ...insertAttempts(settlements.filter(({ attempt }) => attempt))];
  const results = await connection.write([...opening, ...requeues, ...end(ended, now), ...releaseHeads(ended, now)]);
  const changed = results.slice(opening.length);
  const rescheduled = (changed[0]?.changes ?? []).values();
  const unmatched = new Set(changed.flatMap(({ rows }) => rows.map(({ id, lease }) => `${id} ${lease}`)));
  return settlements.map(({ deliveryId, lease, next }) =>
    next.state === "pending"
      ? rescheduled.next().value === 1
      : unmatched.size === 0 || !unmatched.has(`${deliveryId} ${lease}`),
  );
}
