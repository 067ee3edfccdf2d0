/** Adapters for the `transaction` option. They are typed by shape, and import none of the libraries. */
import { badTransaction, type Rows, type SyncTransaction, type Transaction } from "./transaction.js";

export type { SyncTransaction, Transaction };

export interface PgClient {
  query(sql: string, parameters: unknown[]): Promise<{ rows: Rows }>;
}

export interface KyselyTransaction {
  readonly isTransaction: boolean;
  withoutPlugins(): { executeQuery(query: never): Promise<{ rows: unknown[] }> };
}

export interface DrizzlePgTransaction {
  rollback(): never;
  execute(query: never): PromiseLike<unknown>;
}

export interface DrizzleSqliteTransaction {
  rollback(): never;
  run(query: never): unknown;
}

export interface PrismaTransaction {
  $queryRawUnsafe(sql: string, ...parameters: unknown[]): PromiseLike<unknown>;
}

export interface BetterSqlite3Database {
  readonly inTransaction: boolean;
  prepare(sql: string): { reader: boolean; all(parameters: unknown[]): unknown[]; run(parameters: unknown[]): unknown };
}

function has(value: unknown, method: string): boolean {
  return typeof (value as Record<string, unknown> | null | undefined)?.[method] === "function";
}

/** A pg client on which `BEGIN` has been run. */
export function fromPg(client: PgClient): Transaction {
  if (!has(client, "query") || "totalCount" in client)
    throw badTransaction("must be the pg client that ran BEGIN, not its pool. Take one with: await pool.connect()");
  return { queryRows: async (sql, parameters) => (await client.query(sql, parameters)).rows };
}

/** The `trx` of `db.transaction().execute()` or of `db.startTransaction()`. */
export function fromKysely(trx: KyselyTransaction): Transaction {
  if (!has(trx, "withoutPlugins") || !trx.isTransaction)
    throw badTransaction("must be the trx of Kysely's db.transaction().execute((trx) => …), not db itself");
  // Plugins are for the application's own tables, and may rewrite what is read from ours.
  const plain = trx.withoutPlugins();
  return {
    async queryRows(sql, parameters) {
      const query = { kind: "RawNode", sqlFragments: [sql], parameters: [] };
      return (await plain.executeQuery({ sql, parameters, query, queryId: { queryId: "hookyard" } } as never))
        .rows as Rows;
    },
  };
}

/** The `tx` of `db.transaction()`: for `emit` on PostgreSQL, and for `emitSync` on better-sqlite3. */
export function fromDrizzle(tx: DrizzlePgTransaction): Transaction;
export function fromDrizzle(tx: DrizzleSqliteTransaction): SyncTransaction;
export function fromDrizzle(tx: DrizzlePgTransaction | DrizzleSqliteTransaction): Transaction | SyncTransaction {
  if (!has(tx, "rollback"))
    throw badTransaction("must be the tx of Drizzle's db.transaction((tx) => …), not db itself");
  if (!("execute" in tx)) {
    const client = (tx as { session?: { client?: BetterSqlite3Database } }).session?.client;
    if (client?.inTransaction === undefined)
      throw badTransaction("must use Drizzle's better-sqlite3 driver: two builds of SQLite cannot safely share a file");
    return fromBetterSqlite3(client);
  }
  return {
    async queryRows(sql, params) {
      // All that Drizzle asks of a query is its text and parameters.
      const result = await tx.execute({ getSQL: () => ({ toQuery: () => ({ sql, params }) }) } as never);
      // Each driver's own result comes through, and some are the rows themselves.
      return Array.isArray(result) ? result : (result as { rows: Rows }).rows;
    },
  };
}

/** The `tx` of an interactive `prisma.$transaction()`. */
export function fromPrisma(tx: PrismaTransaction): Transaction {
  if (!has(tx, "$queryRawUnsafe") || has(tx, "$disconnect"))
    throw badTransaction("must be the tx of prisma.$transaction(async (tx) => …), not the client itself");
  return { queryRows: async (sql, parameters) => (await tx.$queryRawUnsafe(sql, ...parameters)) as Rows };
}

type Prepared = ReturnType<BetterSqlite3Database["prepare"]>;

/** Every emit runs the same few statements, and preparing them takes longer than running them. */
const prepared = new WeakMap<BetterSqlite3Database, Map<string, Prepared>>();

function prepareOnce(database: BetterSqlite3Database, sql: string): Prepared {
  const statements = prepared.getOrInsertComputed(database, () => new Map());
  return statements.getOrInsertComputed(sql, () => database.prepare(sql));
}

/** For `emitSync`, inside a function that `database.transaction()` runs. */
export function fromBetterSqlite3(database: BetterSqlite3Database): SyncTransaction {
  if (!has(database, "prepare")) throw badTransaction("must be a better-sqlite3 Database");
  return {
    database,
    querySync(sql, parameters) {
      if (!database.inTransaction)
        throw badTransaction("is not open. Emit inside a function that db.transaction() runs, with no await before it");
      const statement = prepareOnce(database, sql);
      if (statement.reader) return statement.all(parameters) as Rows;
      statement.run(parameters);
      return [];
    },
  };
}
