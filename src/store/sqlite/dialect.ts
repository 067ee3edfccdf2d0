import { resolve } from "node:path";
import { SqliteAdapter, SqliteQueryCompiler, sql } from "kysely";
import type { Clock } from "../../time/clock.js";
import type { Connection } from "../connection.js";
import type { Dialect } from "../dialect.js";
import type { Engine } from "../engine.js";
import { integer } from "../queries.js";
import { Slot } from "../slot.js";
import { createAccept } from "./accept.js";
import { catchUp, createCatchUpSchedule } from "./catch-up.js";
import { claim } from "./claim.js";
import { SqliteConnection } from "./connection.js";
import { tieKey } from "./keys.js";
import { packs } from "./packs.js";
import { purgeKeys } from "./purge-keys.js";
import { settle } from "./settle.js";

/** Where the disk takes longer, waiting for it is most of a commit, and a second under way would only add a sync. */
const QUICK_COMMIT_MS = 4;

function engine(connection: Connection, clock: Clock, opened: SqliteConnection): Engine {
  const accept = createAccept(connection, clock);
  const dueAfter = createCatchUpSchedule(clock);
  return {
    // With two, the host prepares one while the worker commits the other.
    acceptsAtOnce: () => (opened.commitTime < QUICK_COMMIT_MS ? 2 : 1),
    accept: (acceptance) => accept({ ...acceptance, after: [...acceptance.after, ...dueAfter(acceptance)] }),
    claim: (wanted) => claim(connection, wanted, clock.now()),
    settle: (batch) => settle(connection, batch, clock.now()),
  };
}

/** Every process on a SQLite file is on one machine, so `clock` is the database's clock. */
export function sqliteDialect(path: string, clock: Clock): Dialect {
  const file = path === ":memory:" ? path : resolve(path);
  const opened = new SqliteConnection(file);
  return {
    connection: opened,
    file,
    compiler: () => new SqliteQueryCompiler(),
    adapter: () => new SqliteAdapter(),
    ddl: {
      table: (name) => `hookyard_${name}`,
      index: (name) => `hookyard_${name}`,
      text: "text",
      bytes: "blob",
      serial: "integer PRIMARY KEY AUTOINCREMENT",
      narrow: "WITHOUT ROWID",
      churning: "",
      updatedOnce: "",
      compress: () => [],
      listedAtAccept: 0,
    },
    now: () => integer(new Slot(() => clock.now())),
    among: (column, list) => sql`${column} in (select value from json_each(${list}))`,
    list: (values) => JSON.stringify(values),
    amongSelected: (column, query) => sql`${column} in ${query}`,
    // A write transaction has the whole file to itself.
    locking: (query) => query,
    migrationLock: [],
    hasMigrations: { sql: "SELECT 1 FROM sqlite_schema WHERE name = 'hookyard_migrations'" },
    catchUp,
    packs,
    tieKey,
    purgeKeys: (connection, which) => purgeKeys(connection, which, clock.now()),
    engine: (connection) => engine(connection, clock, opened),
  };
}
