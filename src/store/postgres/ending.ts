/** The statement that ends deliveries, whether they are in the queue or in a pack. */
import { timeOfId } from "../../time/ids.js";
import type { Statement } from "../connection.js";
import type { Settlement } from "../engine.js";
import { reasonOf, successOf } from "../settlement.js";
import { insertAttempts } from "./attempts.js";
import { forAll } from "./statements.js";

/** A settlement, after its place in its batch. */
export type Placed = [place: number, settlement: Settlement];

const COLUMNS = "id, lease, place, state, reason, number, at, duration, status, response";
const ARRAYS =
  "$1::text[], $2::text[], $3::int[], $4::text[], $5::text[], $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[], $10::bytea[]";

function queuedValues([place, settlement]: Placed): unknown[] {
  const { deliveryId, lease, next } = settlement;
  const { number, at, duration, status, response } = successOf(settlement) ?? {};
  return [deliveryId, lease ?? "", place, next.state, reasonOf(settlement), number, at, duration, status, response];
}

function packedValues(placed: Placed): unknown[] {
  const [, { deliveryId, subscriptionId, messageId }] = placed;
  return [...queuedValues(placed), subscriptionId, messageId, timeOfId(deliveryId)];
}

const LATE_SUCCESSES: string = insertAttempts(`(
  SELECT DISTINCT ON (id, number) id, number, at, duration, status, NULL, NULL, response
  FROM found WHERE address IS NULL AND number IS NOT NULL)`);

/**
 * Ends those in `given`. IS TRUE keeps them a hash table that rows are looked up in: as a join, statistics from when the
 * queue was empty would have the planner walk all of it for each. A join by `ctid` has only one plan, whatever the
 * statistics, and a delivery's row cannot move meanwhile, since only whoever deletes its queue row changes it.
 */
function endQueued(now: string): string {
  return `
    matched AS (
      DELETE FROM hookyard.queue WHERE delivery_id = ANY (ARRAY(SELECT id FROM given))
        AND ((delivery_id, coalesce(lease, '')) IN (SELECT id, lease FROM given)) IS TRUE
      RETURNING delivery_id, coalesce(lease, '')),
    found AS MATERIALIZED (
      SELECT *, CASE WHEN (id, lease) IN (SELECT * FROM matched) THEN (SELECT ctid FROM hookyard.deliveries WHERE id = g.id) END AS address
      FROM given g),
    ended AS (
      UPDATE hookyard.deliveries d SET settled_at = (SELECT ${now}), state = f.state, reason = f.reason, success_number = number,
        success_at = at, success_duration = duration, success_status = status, success_response = response
      FROM found f WHERE d.ctid = address),
    late AS (${LATE_SUCCESSES})
    SELECT place FROM found WHERE address IS NULL`;
}

/** Gives those that are in packs their rows, and leaves the rest in `given`. A pack goes with its last delivery. */
function endPacked(now: string): string {
  return `
    endings AS MATERIALIZED (
      SELECT * FROM unnest(${ARRAYS}, $11::text[], $12::text[], $13::bigint[]) u (${COLUMNS}, subscription_id, message_id, created_at)),
    delivered AS (
      INSERT INTO hookyard.deliveries (id, subscription_id, message_id, created_at, channel, type, state, settled_at,
        success_number, success_at, success_duration, success_status, success_response)
      SELECT id, subscription_id, message_id, created_at, channel, type, state, (SELECT ${now}), number, at, duration, status, response
      FROM endings e, LATERAL (SELECT channel, type FROM hookyard.messages WHERE id = e.message_id LIMIT 1) m
      WHERE (lease IN (SELECT lease FROM hookyard.packs WHERE lease = ANY ($14::text[]))) IS TRUE
      ON CONFLICT (id) DO NOTHING RETURNING id),
    touched AS MATERIALIZED (
      SELECT address, unsettled - count AS remaining FROM (
        SELECT lease, count(DISTINCT id COLLATE "C") FROM unnest($1::text[], $2::text[]) u (id, lease)
        WHERE (id IN (SELECT id FROM delivered)) IS TRUE GROUP BY lease) c,
        LATERAL (SELECT ctid AS address, unsettled FROM hookyard.packs WHERE lease = c.lease LIMIT 1) p),
    dropped AS (DELETE FROM hookyard.packs p USING touched WHERE p.ctid = address AND remaining = 0),
    shrunk AS (UPDATE hookyard.packs p SET unsettled = remaining FROM touched WHERE p.ctid = address AND remaining > 0),
    given AS MATERIALIZED (SELECT ${COLUMNS} FROM endings WHERE id NOT IN (SELECT id FROM delivered))`;
}

/**
 * Its rows are the places of the settlements that found no lease. The packs with these leases must be locked, and none
 * may hold a delivery that is to end in anything but a success.
 */
export function end(ended: Placed[], packLeases: string[], now: string): Statement[] {
  if (packLeases.length > 0)
    return forAll(ended, `WITH ${endPacked(now)}, ${endQueued(now)}`, packedValues, packLeases);
  const given = `given AS MATERIALIZED (SELECT * FROM unnest(${ARRAYS}) u (${COLUMNS}))`;
  return forAll(ended, `WITH ${given}, ${endQueued(now)}`, queuedValues);
}
