import type { Connection, Statement } from "../connection.js";
import type { Settlement } from "../engine.js";
import { forAll, lockOrderingKeys, releaseHeads } from "./statements.js";

// IS TRUE keeps the settlements a hash table that rows are looked up in. As a join, statistics from when the queue was
// empty would have the planner walk the whole queue for every settlement.
const MATCHING = `delivery_id = ANY ($1::text[])
  AND ((delivery_id, coalesce(lease, '')) IN (SELECT * FROM unnest($1::text[], $2::text[]))) IS TRUE`;

/** Ends a statement whose `matched` has the rows that it changed, with the places of the settlements that found none. */
const UNMATCHED = `
  SELECT place FROM unnest($1::text[], $2::text[], $3::int[]) u (id, lease, place)
  WHERE (id, lease) NOT IN (SELECT * FROM matched)`;

const LOCK_ROWS = "SELECT FROM hookyard.queue WHERE delivery_id = ANY ($1::text[]) ORDER BY delivery_id FOR UPDATE";

// Replacing makes a repeat harmless, and lets a late outcome overwrite the note that its lease ran out.
const ATTEMPTS = `
  INSERT INTO hookyard.attempts (delivery_id, number, at, duration, status, error_code, error, response)
  SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::bytea[]) u (id)
  WHERE (SELECT true FROM hookyard.deliveries WHERE id = u.id LIMIT 1)
  ON CONFLICT (delivery_id, number) DO UPDATE SET at = excluded.at, duration = excluded.duration, status = excluded.status,
    error_code = excluded.error_code, error = excluded.error, response = excluded.response`;

type Placed = [place: number, settlement: Settlement];

function placedValues([place, { deliveryId, lease }]: Placed): unknown[] {
  return [deliveryId, lease ?? "", place];
}

/** One statement for each way of ending, of which a batch seldom has more than one. */
function end(ended: Placed[], now: string): Statement[] {
  const sql = `
    WITH matched AS (DELETE FROM hookyard.queue WHERE ${MATCHING} RETURNING delivery_id, coalesce(lease, '')),
    ended AS (
      UPDATE hookyard.deliveries SET state = $4, reason = $5, settled_at = ${now}
      WHERE id = ANY (ARRAY(SELECT delivery_id FROM matched)))
    ${UNMATCHED}`;
  const reasonOf = ([, { next }]: Placed): string | null => ("reason" in next ? next.reason : null);
  return [...new Set(ended.map(reasonOf))].flatMap((reason) => {
    const alike = ended.filter((each) => reasonOf(each) === reason);
    return forAll(alike, sql, placedValues, alike[0]?.[1].next.state, reason);
  });
}

function requeue(requeued: Placed[], now: string): Statement[] {
  const [wait, refund] = [0, 1].map(
    (index) => `($4::jsonb -> (delivery_id || coalesce(lease, '')) ->> ${index})::bigint`,
  );
  const sql = `
    WITH matched AS MATERIALIZED (SELECT delivery_id, coalesce(lease, '') FROM hookyard.queue WHERE ${MATCHING} FOR UPDATE),
    requeued AS (
      UPDATE hookyard.queue SET status = CASE WHEN ${wait} > 0 THEN 'waiting' ELSE 'ready' END,
        due_at = ${now} + ${wait}, attempts = attempts - ${refund}, lease = NULL
      WHERE delivery_id = ANY (ARRAY(SELECT delivery_id FROM matched)))
    ${UNMATCHED}`;
  const changes = requeued.map(([, { deliveryId, lease, next }]) => [
    deliveryId + (lease ?? ""),
    "wait" in next && [Math.ceil(next.wait), Number(next.refund)],
  ]);
  return forAll(requeued, sql, placedValues, JSON.stringify(Object.fromEntries(changes)));
}

function recordAttempts(settlements: Settlement[]): Statement[] {
  // One statement may not write a row twice.
  const attempts = new Map<string, unknown[]>();
  for (const { deliveryId, attempt } of settlements) {
    if (!attempt) continue;
    const { number, at, duration, status, errorCode, error, response } = attempt;
    attempts.set(`${deliveryId} ${number}`, [deliveryId, number, at, duration, status, errorCode, error, response]);
  }
  return forAll([...attempts.values()], ATTEMPTS, (values) => values);
}

export async function settle(
  connection: Connection,
  { settlements, before }: { settlements: Settlement[]; before: Statement[] },
  now: string,
): Promise<boolean[]> {
  const ended = settlements.filter(({ next }) => next.state !== "pending");
  const placed = [...settlements.entries()];
  const isRequeued = ([, { next }]: Placed): boolean => next.state === "pending";
  const changes = [
    ...end(
      placed.filter((each) => !isRequeued(each)),
      now,
    ),
    ...requeue(placed.filter(isRequeued), now),
  ];
  // What `before` sees of a lease has to stay true, and several changes have to take their rows in one order.
  const locked = before.length > 0 || changes.length > 1 ? settlements : [];
  const opening = [
    ...lockOrderingKeys(ended),
    ...forAll(locked, LOCK_ROWS, ({ deliveryId }) => [deliveryId]),
    ...before,
  ];
  const results = await connection.write([
    ...opening,
    ...changes,
    ...recordAttempts(settlements),
    ...releaseHeads(ended, now),
  ]);
  const unmatched = new Set(results.slice(opening.length).flatMap(({ rows }) => rows.map(({ place }) => place)));
  return settlements.map((_, place) => !unmatched.has(place));
}
