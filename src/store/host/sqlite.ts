import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { HookyardError, messageOf, quote } from "../../errors/hookyard-error.js";
import { badTransaction, type Rows } from "../../transaction/transaction.js";
import type { Statement } from "../connection.js";
import { migrations } from "../migrations/list.js";
import { migrationSteps } from "../migrations/migrate.js";
import type { Queries } from "../queries.js";
import { otherDialect } from "./other-dialect.js";

/** Statements for the host to run, at once or in its own time. Each gets its rows back, or its error thrown in. */
export type Steps = Generator<Statement, void, Rows>;

const require = createRequire(import.meta.url);
let ourPath: string | undefined;

// Takes the write lock, and changes nothing. A read would make a deferred transaction fail if we wrote before it did.
const LOCK = `UPDATE hookyard_migrations SET breaking = 1 WHERE breaking = 1 AND version > ${migrations.length} RETURNING name`;

/** Never opens either: closing a descriptor would drop this process's locks on the file. */
function isSameFile(a: string, b: string): boolean {
  if (a === b) return true;
  const [first, second] = [a, b].map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return first !== undefined && first.dev === second?.dev && first.ino === second.ino;
}

/** A file's locks belong to the process, so two copies of SQLite in it cannot see each other's. */
function requireOurCopy(database: object | undefined): void {
  ourPath ??= require.resolve("better-sqlite3");
  // Our connections are on other threads, so only the host can have loaded it on this one.
  const ours = require.cache[ourPath]?.exports;
  if (ours && (database === undefined || database instanceof ours)) return;
  throw badTransaction(
    `runs on another copy of SQLite than Hookyard's (${ourPath}), and two copies that share a file can corrupt it. ` +
      'Import "better-sqlite3" by that name, and install it only once: npm ls better-sqlite3',
  );
}

function* createTables(q: Queries): Steps {
  for (const [index, migration] of migrations.entries()) {
    for (const step of migrationSteps(q, migration, index + 1)) if ((yield step).length > 0 && step.guard) break;
  }
}

/**
 * Checks that the host's transaction is on our file, and readies it for a message. The host may hold the write lock, so
 * our own connection has no part in this: even missing tables are made by the host, and go if it rolls back.
 */
export function* enterSqlite(q: Queries, options: { migrate: boolean; database?: object }): Steps {
  const file = q.dialect.file as string;
  if (file === ":memory:")
    throw badTransaction('cannot be on Hookyard\'s ":memory:" database. Give both the same file');
  let databases: Rows;
  try {
    databases = yield { sql: "PRAGMA database_list" };
  } catch (error) {
    throw otherDialect(error, "SQLite");
  }
  const theirs = String(databases[0]?.file);
  if (!isSameFile(file, theirs))
    throw badTransaction(`is on ${quote(theirs || ":memory:")}, but Hookyard's database is ${quote(file)}`);
  requireOurCopy(options.database);

  let tooNew: Rows;
  try {
    tooNew = yield { sql: LOCK };
  } catch (error) {
    if (!/no such table|hookyard_migrations.* does not exist/.test(messageOf(error))) throw error;
    if (options.migrate) return yield* createTables(q);
    throw new HookyardError(
      "schema_mismatch",
      "The database has none of Hookyard's tables, and migrating at start is turned off. Run: hookyard migrate",
    );
  }
  if (tooNew[0]) {
    const problem = `The database has migration ${quote(tooNew[0].name)}, which needs a newer Hookyard than this one`;
    throw new HookyardError("schema_mismatch", problem);
  }
}
