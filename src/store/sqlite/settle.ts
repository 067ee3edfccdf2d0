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
const END = `
  UPDATE OR ROLLBACK hookyard_deliveries SET state = ?, reason = ?, settled_at = ?
  WHERE id = (SELECT delivery_id FROM hookyard_queue WHERE delivery_id = ? AND lease IS ?)`;
const DEQUEUE = "DELETE FROM hookyard_queue WHERE delivery_id = ? AND lease IS ?";
const REQUEUE = `
  UPDATE OR ROLLBACK hookyard_queue SET status = ?, due_at = ?, attempts = attempts - ?, lease = NULL WHERE delivery_id = ? AND lease IS ?`;

export async function settle(
  connection: Connection,
  { settlements, before }: { settlements: Settlement[]; before: Statement[] },
  now: number,
): Promise<boolean[]> {
  const attempted = settlements.filter(({ attempt }) => attempt);
  const ended = settlements.filter(({ next }) => next.state !== "pending");
  const requeued = settlements.filter(({ next }) => next.state === "pending");
  const [dequeue] = forEach(ended, DEQUEUE, ({ deliveryId, lease }) => [deliveryId, lease]);
  const [requeue] = forEach(requeued, REQUEUE, ({ deliveryId, lease, next }) => {
    const { wait, refund } = next as Extract<Next, { state: "pending" }>;
    return [wait > 0 ? "waiting" : "ready", now + wait, refund ? 1 : 0, deliveryId, lease];
  });
  const statements = [
    ...before,
    ...insertAttempts(attempted),
    ...forEach(ended, END, ({ deliveryId, lease, next }) => [
      next.state,
      "reason" in next ? next.reason : null,
      now,
      deliveryId,
      lease,
    ]),
    ...[dequeue ?? [], requeue ?? []].flat(),
    ...releaseHeads(ended, now),
  ];
  const results = await connection.write(statements);
  const changesOf = (statement: Statement | undefined): Iterator<number> =>
    (results[statements.indexOf(statement as Statement)]?.changes ?? []).values();
  const [dequeued, rescheduled] = [changesOf(dequeue), changesOf(requeue)];
  return settlements.map(({ next }) => (next.state === "pending" ? rescheduled : dequeued).next().value === 1);
}
