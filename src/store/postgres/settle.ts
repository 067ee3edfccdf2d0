import type { Connection, Statement } from "../connection.js";
import type { Settlement } from "../engine.js";
import { mayBePacked } from "../packs.js";
import { successOf } from "../settlement.js";
import { recordAttempts } from "./attempts.js";
import { end, type Placed } from "./ending.js";
import { lockPacks, unpackLeases } from "./packs.js";
import { forAll, lockOrderingKeys, releaseHeads } from "./statements.js";

// IS TRUE keeps it a look-up in a hash table, as in `endQueued`.
const MATCHING = `delivery_id = ANY ($1::text[])
  AND ((delivery_id, coalesce(lease, '')) IN (SELECT * FROM unnest($1::text[], $2::text[]))) IS TRUE`;

const LOCK_ROWS = "SELECT FROM hookyard.queue WHERE delivery_id = ANY ($1::text[]) ORDER BY delivery_id FOR UPDATE";

/** The leases under which these may be in packs. */
function packLeasesOf(settlements: Settlement[]): string[] {
  return [...new Set(settlements.filter(mayBePacked).map(({ lease }) => lease as string))];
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
  const values = ([place, { deliveryId, lease }]: Placed): unknown[] => [deliveryId, lease ?? "", place];
  return forAll(requeued, sql, values, JSON.stringify(Object.fromEntries(changes)));
}

export async function settle(
  connection: Connection,
  { settlements, before }: { settlements: Settlement[]; before: Statement[] },
  now: string,
): Promise<boolean[]> {
  const ended = settlements.filter(({ next }) => next.state !== "pending");
  const placed = [...settlements.entries()];
  const isRequeued = ([, { next }]: Placed): boolean => next.state === "pending";
  const packLeases = packLeasesOf(settlements);
  const changes = [
    ...end(
      placed.filter((each) => !isRequeued(each)),
      packLeases,
      now,
    ),
    ...requeue(placed.filter(isRequeued), now),
  ];
  // What `before` sees of a lease has to stay true, and several changes have to take their rows in one order.
  const locked = before.length > 0 || changes.length > 1 ? settlements : [];
  const opening = [
    ...lockOrderingKeys(ended),
    ...lockPacks(packLeases),
    ...unpackLeases(packLeasesOf(settlements.filter(({ next }) => next.state !== "delivered"))),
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
