import type { Connection } from "../connection.js";
import { type Claim, type Claimed, RATE_SLACK_MS } from "../engine.js";

const SPACING = `(${1000 + RATE_SLACK_MS}::float8 / rate_limit)`;
const GATED = "coalesce(rate_limit, max_concurrency, probe_at) IS NOT NULL";
const GATED_LEASES =
  "SELECT count(*) FROM hookyard.queue WHERE subscription_id = s.id AND status = 'leased' AND gated = 1";
/** By `ctid`, the update needs no second look-up. A row that changed just as it was locked is left to the next claim. */
const READY = "SELECT ctid AS address FROM hookyard.queue WHERE subscription_id = a.id AND status = 'ready'";

/**
 * Claimers take turns at a gate. The statements after this one see what the last claimer took. A claim that is under
 * way when a limit is first set takes no turn, and no more than it would have a moment earlier.
 */
const LOCK_GATES = `SELECT FROM hookyard.subscriptions WHERE id = ANY ($1::text[]) AND ${GATED} ORDER BY id FOR UPDATE`;

export async function claim(
  connection: Connection,
  { wants, lease, timeout, margin }: Claim,
  now: string,
): Promise<Claimed[]> {
  const rateClock = `greatest(rate_at, ${now} - ${RATE_SLACK_MS})`;
  const leaseEnd = `${now} + coalesce(timeout, $3) + $4`;
  // What is MATERIALIZED is worked out once, so no plan can run the LIMIT twice and lease more than was asked.
  const take = `
    WITH allowed AS MATERIALIZED (
      SELECT s.id, s.probe_at, ${leaseEnd} AS lease_end, (${GATED})::int AS is_gated, greatest(0, least(
        w.most,
        CASE WHEN max_concurrency IS NOT NULL THEN max_concurrency - (${GATED_LEASES}) END,
        CASE WHEN rate_limit IS NULL THEN NULL WHEN rate_at > ${now} THEN 0
          ELSE floor((${now} - ${rateClock}) / ${SPACING})::bigint + 1 END)) AS most
      FROM unnest($1::text[], $5::bigint[]) w (id, most), LATERAL (SELECT * FROM hookyard.subscriptions WHERE id = w.id LIMIT 1) s
      WHERE state = 'active'),
    chosen AS MATERIALIZED (
      SELECT address, lease_end, is_gated FROM allowed a,
        LATERAL (${READY} ORDER BY attempts DESC, delivery_id LIMIT a.most FOR UPDATE SKIP LOCKED) r
      WHERE a.probe_at IS NULL
      UNION ALL
      SELECT address, lease_end, is_gated FROM allowed a,
        LATERAL (${READY} ORDER BY attempts, delivery_id DESC LIMIT 1 FOR UPDATE SKIP LOCKED) r
      WHERE a.probe_at <= ${now} AND a.most > 0)
    UPDATE hookyard.queue q SET status = 'leased', lease = $2, attempts = attempts + 1, due_at = lease_end, gated = is_gated
    FROM chosen WHERE q.ctid = address
    RETURNING delivery_id, subscription_id, message_id, attempts, interruptions, ordering_key, due_at - (SELECT ${now}) AS lease_for`;
  const taken = `(${GATED_LEASES} AND lease = $2)`;
  // Moves the rate limit's clock on by what was taken, and lets no second probe start beside the first.
  const charge = `
    UPDATE hookyard.subscriptions s
    SET rate_at = coalesce(${rateClock} + ${taken} * ${SPACING}, rate_at),
        probe_at = CASE WHEN probe_at IS NOT NULL THEN ${leaseEnd} END
    WHERE id = ANY ($1::text[]) AND coalesce(rate_limit, probe_at) IS NOT NULL AND ${taken} > 0`;
  const ids = wants.map(({ subscriptionId }) => subscriptionId);
  const parameters = [ids, lease, timeout, margin];
  const [, leased] = await connection.write([
    { sql: LOCK_GATES, parameters: [ids], frequent: true },
    { sql: take, parameters: [...parameters, wants.map(({ limit }) => limit)], frequent: true },
    { sql: charge, parameters, frequent: true },
  ]);
  return leased?.rows as unknown as Claimed[];
}
