import Sqlite from "better-sqlite3";
import { type Result, type Statement, Tripped, toRows } from "../../src/store/connection.js";

/** Every pending delivery, in the queue or in a pack. */
export const PENDING = `(
  SELECT delivery_id, subscription_id, lease FROM hookyard_queue
  UNION ALL
  SELECT value ->> 0, value ->> 1, lease FROM hookyard_packs, json_each(deliveries)
  WHERE NOT EXISTS (SELECT 1 FROM hookyard_deliveries WHERE id = value ->> 0)
    AND EXISTS (SELECT 1 FROM hookyard_messages WHERE id = value ->> 2))`;

export interface Ending {
  deliveryId: string;
  messageId: string;
  subscriptionId: string;
  state: string;
  reason: string | null;
}

/** A real SQLite database that runs statements at once, so that the timeline alone decides their order. */
export class SharedDatabase {
  readonly sqlite = new Sqlite(":memory:");
  readonly #prepared = new Map<string, Sqlite.Statement>();

  execute({ sql, parameters = [], each = [parameters] }: Statement): Result {
    const prepared = this.#prepared.get(sql) ?? this.sqlite.prepare(sql);
    this.#prepared.set(sql, prepared);
    if (!prepared.reader) return { rows: [], changes: each.map((values) => prepared.run(...values).changes) };
    const lists = each.flatMap((values) => prepared.raw().all(...values) as unknown[][]);
    const columns = lists.length > 0 ? prepared.columns().map(({ name }) => name) : [];
    return { rows: toRows(columns, lists.flat()), changes: [] };
  }

  readonly write = this.sqlite.transaction((statements: Statement[]) =>
    statements.map((statement) => {
      const result = this.execute(statement);
      if (statement.guard && result.rows.length > 0) throw new Tripped(statement.guard, result.rows);
      return result;
    }),
  );

  rows<Row>(sql: string, ...parameters: unknown[]) {
    return this.execute({ sql, parameters }).rows as Row[];
  }

  /** Keeps every change of a delivery's state where no purge reaches it. */
  keepEndings() {
    this.sqlite.exec(`
      CREATE TABLE endings (delivery_id, message_id, subscription_id, state, reason);
      CREATE TRIGGER keep_endings AFTER UPDATE OF state ON hookyard_deliveries BEGIN
        INSERT INTO endings VALUES (new.id, new.message_id, new.subscription_id, new.state, new.reason);
      END;
      CREATE TRIGGER keep_successes AFTER INSERT ON hookyard_deliveries WHEN new.state <> 'pending' BEGIN
        INSERT INTO endings VALUES (new.id, new.message_id, new.subscription_id, new.state, new.reason);
      END`);
  }

  endings() {
    return this.rows<Ending>("SELECT * FROM endings");
  }
}
