import type { Connection } from "../connection.js";
import { type Claim, type Claimed, RATE_SLACK_MS } from "../engine.js";

const SPACING = `(${1000 + RATE_SLACK_MS}.0 / rate_limit)`;
const RATE_CLOCK = `max(rate_at, @now - ${RATE_SLACK_MS})`;
const LEASE_END = "@now + coalesce(timeout, @timeout) + @margin";
const GATED_LEASES =
  "SELECT count(*) FROM hookyard_queue WHERE subscription_id = s.id AND status = 'leased' AND gated = 1";
const WANTED = "id IN (SELECT value FROM json_each(@ids))";

/** How many deliveries the subscription `s` may start now, its breaker aside. */
function allowance(limit: string): string {
  return `max(0, min(
    ${limit},
    iif(max_concurrency IS NULL, ${limit}, max_concurrency - (${GATED_LEASES})),
    iif(rate_limit IS NULL, ${limit}, iif(rate_at > @now, 0, CAST((@now - ${RATE_CLOCK}) / ${SPACING} AS INTEGER) + 1))))`;
}

function leaseStatement(subscriptionId: string, deliveryIds: string): string {
  return `
    UPDATE OR ROLLBACK hookyard_queue AS q SET status = 'leased', lease = @lease, attempts = attempts + 1, (due_at, gated) = (
      SELECT ${LEASE_END}, coalesce(rate_limit, max_concurrency, probe_at) IS NOT NULL
      FROM hookyard_subscriptions WHERE id = ${subscriptionId})
    WHERE delivery_id IN (${deliveryIds})
    RETURNING delivery_id, subscription_id, message_id, attempts, interruptions, ordering_key, due_at - @now AS lease_for`;
}

const LEASE = leaseStatement(
  "@id",
  `SELECT delivery_id FROM hookyard_queue WHERE subscription_id = @id AND status = 'ready' ORDER BY attempts DESC, delivery_id
   LIMIT coalesce((SELECT ${allowance("@limit")} FROM hookyard_subscriptions s WHERE id = @id AND state = 'active' AND probe_at IS NULL), 0)`,
);

const PROBE = leaseStatement(
  "q.subscription_id",
  `SELECT (SELECT delivery_id FROM hookyard_queue WHERE subscription_id = s.id AND status = 'ready' ORDER BY attempts, delivery_id DESC LIMIT 1)
   FROM hookyard_subscriptions s WHERE ${WANTED} AND state = 'active' AND probe_at <= @now AND ${allowance("1")} = 1`,
);

const TAKEN = `(${GATED_LEASES} AND lease = @lease)`;
/** Moves the rate limit's clock on by what was taken, and lets no second probe start beside the first. */
const CHARGE = `
  UPDATE hookyard_subscriptions AS s
  SET rate_at = iif(rate_limit IS NULL, rate_at, ${RATE_CLOCK} + ${TAKEN} * ${SPACING}),
      probe_at = iif(probe_at IS NULL, NULL, ${LEASE_END})
  WHERE ${WANTED} AND coalesce(rate_limit, probe_at) IS NOT NULL AND ${TAKEN} > 0`;

export async function claim(
  connection: Connection,
  { wants, lease, timeout, margin }: Claim,
  now: number,
): Promise<Claimed[]> {
  const parameters = [
    { ids: JSON.stringify(wants.map(({ subscriptionId }) => subscriptionId)), lease, timeout, margin, now },
  ];
  const results = await connection.write([
    {
      sql: LEASE,
      each: wants.map(({ subscriptionId, limit }) => [{ id: subscriptionId, limit, lease, timeout, margin, now }]),
    },
    { sql: PROBE, parameters },
    { sql: CHARGE, parameters },
  ]);
  return results.flatMap(({ rows }) => rows as unknown as Claimed[]);
}
