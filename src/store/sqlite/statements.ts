import type { Statement } from "../connection.js";

/** A statement that runs once per item, or none where there are no items. */
export function forEach<Item>(items: readonly Item[], sql: string, parameters: (item: Item) => unknown[]): Statement[] {
  return items.length === 0 ? [] : [{ sql, each: items.map(parameters) }];
}

/** Rows in one statement. A few fixed sizes keep the prepared statements few. */
const CHUNKS = [64, 32, 16, 8, 4, 2, 1];

export interface Batched<Item> {
  /** Given `VALUES (?, ?), (?, ?), …`, whose columns are `column1`, `column2` and so on. */
  sql(values: string): string;
  /** Pushes the same number of values for every item. */
  row(values: unknown[], item: Item): void;
}

/**
 * Makes statements that each take many items, which costs half as much as a statement per item: SQLite keeps its place
 * in each index from one row to the next. `named` holds the `@parameters` that all rows share.
 */
export function batched<Item>({ sql, row }: Batched<Item>): (items: readonly Item[], named?: object) => Statement[] {
  const texts = new Map<number, string>();
  function textFor(size: number, width: number): string {
    return texts.getOrInsertComputed(size, () => sql(`VALUES ${Array(size).fill(`(${Array(width).fill("?")})`)}`));
  }
  return (items, named) => {
    const statements: Statement[] = [];
    let taken = 0;
    for (const size of CHUNKS) {
      const each: unknown[][] = [];
      while (items.length - taken >= size) {
        const values: unknown[] = [];
        for (const end = taken + size; taken < end; taken++) row(values, items[taken] as Item);
        if (each.length === 0) statements.push({ sql: textFor(size, values.length / size), each });
        // The driver binds arguments faster than an array's elements.
        if (named) values.push(named);
        each.push(values);
      }
    }
    return statements;
  };
}

const RELEASE_HEAD = `
  UPDATE hookyard_queue SET status = iif(due_at > ?, 'waiting', 'ready')
  WHERE status = 'held' AND delivery_id = (
    SELECT delivery_id FROM hookyard_queue WHERE subscription_id = ? AND ordering_key = ? ORDER BY position LIMIT 1)`;

/** Lets the first delivery of each of these ordering keys go ahead. */
export function releaseHeads(
  deliveries: { subscriptionId: string; orderingKey: string | null }[],
  now: number,
): Statement[] {
  const ordered = deliveries.filter(({ orderingKey }) => orderingKey !== null);
  return forEach(ordered, RELEASE_HEAD, ({ subscriptionId, orderingKey }) => [now, subscriptionId, orderingKey]);
}
