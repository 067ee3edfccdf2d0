import type { Statement } from "../connection.js";

/** The first halves of our advisory locks' keys, far from the small numbers that a host would pick. */
export const MIGRATION_LOCK = 0x686f6f6b;
const ORDERING_LOCKS: number = MIGRATION_LOCK + 1;

/** A statement with one array parameter per column, for `unnest`, or none where there are no items. */
export function forAll<Item>(
  items: readonly Item[],
  sql: string,
  values: (item: Item) => unknown[],
  ...more: unknown[]
): Statement[] {
  if (items.length === 0) return [];
  const rows = items.map(values);
  const columns = (rows[0] as unknown[]).map((_, index) => rows.map((row) => row[index]));
  return [{ sql, parameters: [...columns, ...more], frequent: true }];
}

/** The text of a JSON array. An aggregate would take the server longer to set up than a small commit's rows take it. */
export function rowsAsJson(rows: string): string {
  return `to_json(ARRAY(SELECT r FROM ${rows} r))::text`;
}

interface Keyed {
  subscriptionId: string;
  orderingKey: string | null;
}

function forOrdered(deliveries: Keyed[], sql: string): Statement[] {
  const ordered = deliveries.filter(({ orderingKey }) => orderingKey !== null);
  return forAll(ordered, sql, ({ subscriptionId, orderingKey }) => [subscriptionId, orderingKey]);
}

// Keys share 256 locks, since the server's table of locks is small. Taking them in order rules out a deadlock.
const LOCK_KEYS = `
  SELECT count(pg_advisory_xact_lock(${ORDERING_LOCKS}, bucket)) FROM (
    SELECT DISTINCT hashtext(id || key) & 255 AS bucket FROM unnest($1::text[], $2::text[]) u (id, key) ORDER BY 1) b`;

/** Without it, a key's head could end unseen by a delivery that is joining behind it, which would be held for ever. */
export function lockOrderingKeys(deliveries: Keyed[]): Statement[] {
  return forOrdered(deliveries, LOCK_KEYS);
}

/** Lets the first delivery of each of these ordering keys go ahead. */
export function releaseHeads(deliveries: Keyed[], now: string): Statement[] {
  return forOrdered(
    deliveries,
    `UPDATE hookyard.queue SET status = CASE WHEN due_at > ${now} THEN 'waiting' ELSE 'ready' END
     WHERE status = 'held' AND delivery_id = ANY (ARRAY(
       SELECT (SELECT delivery_id FROM hookyard.queue WHERE subscription_id = u.id AND ordering_key = u.key ORDER BY position LIMIT 1)
       FROM (SELECT DISTINCT * FROM unnest($1::text[], $2::text[]) u (id, key)) u))`,
  );
}
