import type { Connection, Statement } from "../connection.js";
import type { Settlement } from "../engine.js";
import { reasonOf, successOf } from "../settlement.js";
import { forAll, lockOrderingKeys, releaseHeads } from "./statements.js";

// IS TRUE keeps the settlements a hash table that rows are looked up in. As a join, statistics from when the queue was
// empty would have the planner walk the whole queue for every settlement.
const MATCHING = `delivery_id = ANY ($1::text[])
  AND ((delivery_id, coalesce(lease, '')) IN (SELECT * FROM unnest($1::text[], $2::text[]))) IS TRUE`;

const LOCK_ROWS = "SELECT FROM hookyard.queue WHERE delivery_id = ANY ($1::text[]) ORDER BY delivery_id FOR UPDATE";

/** Replacing makes a repeat harmless, and lets a late outcome overwrite the note that its lease ran out. */
function insertAttempts(rows: string): string {
  return `
    INSERT INTO hookyard.attempts (delivery_id, number, at, duration, status, error_code, error, response)
    SELECT * FROM ${rows} u (id) WHERE (SELECT true FROM hookyard.deliveries WHERE id = u.id LIMIT 1)
    ON CONFLICT (delivery_id, number) DO UPDATE SET at = excluded.at, duration = excluded.duration, status = excluded.status,
      error_code = excluded.error_code, error = excluded.error, response = excluded.response`;
}

const ATTEMPTS: string = insertAttempts(
  "unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::bytea[])",
);
const LATE_SUCCESSES: string = insertAttempts(`(
  SELECT DISTINCT ON (id, number) id, number, at, duration, status, NULL, NULL, response
  FROM found WHERE address IS NULL AND number IS NOT NULL)`);

type Placed = [place: number, settlement: Settlement];

function placedValues([place, { deliveryId, lease }]: Placed): unknown[] {
  return [deliveryId, lease ?? "", place];
}

function endingValues(placed: Placed): unknown[] {
  const [, settlement] = placed;
  const { number, at, duration, status, response } = successOf(settlement) ?? {};
  return [...placedValues(placed), settlement.next.state, reasonOf(settlement), number, at, duration, status, response];
}

/**
 * Gives the places of the settlements that found no lease. A join by `ctid` has only one plan, whatever the statistics.
 * The row cannot move meanwhile, since only whoever deletes its queue row changes it.
 */
function end(ended: Placed[], now: string): Statement[] {
  const sql = `
    WITH matched AS (DELETE FROM hookyard.queue WHERE ${MATCHING} RETURNING delivery_id, coalesce(lease, '')),
    found AS MATERIALIZED (
      SELECT *, CASE WHEN (id, lease) IN (SELECT * FROM matched) THEN (SELECT ctid FROM hookyard.deliveries WHERE id = u.id) END AS address
      FROM unnest($1::text[], $2::text[], $3::int[], $4::text[], $5::text[], $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[], $10::bytea[])
        u (id, lease, place, state, reason, number, at, duration, status, response)),
    ended AS (
      UPDATE hookyard.deliveries d SET settled_at = (SELECT ${now}), state = f.state, reason = f.reason, success_number = number,
        success_at = at, success_duration = duration, success_status = status, success_response = response
      FROM found f WHERE d.ctid = address),
    late AS (${LATE_SUCCESSES})
    SELECT place FROM found WHERE address IS NULL`;
  return forAll(ended, sql, endingValues);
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
    SELECT place FROM unnest($1::text[], $2::text[], $3::int[]) u (id, lease, place)
    WHERE (id, lease) NOT IN (SELECT * FROM matched)`;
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
    ...recordAttempts(settlements.filter((each) => !successOf(each))),
    ...releaseHeads(ended, now),
  ]);
  const unmatched = new Set(results.slice(opening.length).flatMap(({ rows }) => rows.map(({ place }) => place)));
  return settlements.map((_, place) => !unmatched.has(place));
}
