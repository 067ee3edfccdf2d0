import type { DialectAdapter, Expression, QueryCompiler, RawBuilder, SelectQueryBuilder, SqlBool } from "kysely";
import type { Channel } from "./channel.js";
import type { Connection, Statement } from "./connection.js";
import type { Engine } from "./engine.js";
import type { Ddl } from "./migrations/migration.js";
import type { Packs } from "./packs.js";
import type { KeyRow } from "./tables.js";

/** Up to `limit` idempotency keys whose messages are gone: those from before a time, or a channel's. */
export type SpentKeys = { limit: number } & ({ before: number } | { channel: Channel });

/** All that differs between databases. Everything else in the store is written once, against this. */
export interface Dialect {
  connection: Connection;
  /** SQLite only: the file's absolute path, or ":memory:". */
  file?: string;
  compiler(): QueryCompiler;
  adapter(): DialectAdapter;
  ddl: Ddl;
  /** The database's clock. */
  now(): RawBuilder<number>;
  /** `column IN (values)`, with one statement text for any number of values. */
  among(column: Expression<unknown>, list: unknown): RawBuilder<SqlBool>;
  /** The parameter that `among` takes. */
  list(values: readonly string[]): unknown;
  /** `column IN (query)`, where the query is run once and each of its values is looked up in the column's index. */
  amongSelected(column: Expression<unknown>, query: Expression<unknown>): RawBuilder<SqlBool>;
  /** Makes a select hold its rows until the transaction ends, or with `skip`, pass over those that another holds. */
  locking<Db, Table extends keyof Db, Output>(
    query: SelectQueryBuilder<Db, Table, Output>,
    skip?: "skip",
  ): SelectQueryBuilder<Db, Table, Output>;
  /** Run first in a migration's transaction: excludes other migrators and makes room for our tables. */
  migrationLock: Statement[];
  /** Returns a row if the table of migrations exists. */
  hasMigrations: Statement;
  /** PostgreSQL only: ends transactions of ours whose sender has been silent for this long. It gives a row for each. */
  endStalled?(silentFor: number): Statement;
  /** Puts all that is committed in the indexes of lists, for a database that does not do so at accept. */
  catchUp(connection: Connection): Promise<void>;
  packs: Packs;
  /** Stores an idempotency key unless it is there. If it is, with another digest, `conflict` trips with its message's `id`. */
  tieKey(key: KeyRow): Statement[];
  /** True while there may be more. */
  purgeKeys(connection: Connection, which: SpentKeys): Promise<boolean>;
  engine(connection: Connection): Engine;
}
