import Database from "better-sqlite3";
import { HookyardError, messageOf } from "../../errors/hookyard-error.js";
import { blankId } from "../subjects/scrub.js";
import { unpackWhere } from "./packs.js";

const PREFIX = "hookyard_";
const ROWS_AT_ONCE = 5000;
const BYTES_AT_ONCE: number = 8 * 1024 * 1024;

/** Two stand in for an index, and packs are unpacked. */
const NOT_EXPORTED = ["hookyard_key_marks", "hookyard_keys_moved", "hookyard_packs"];
const ROWS: Record<string, string> = {
  // What an erased payload leaves in its place is of use to this file alone.
  hookyard_payloads: `hookyard_payloads WHERE id NOT GLOB '${blankId("msg_*")}'`,
  hookyard_idempotency_keys: "(SELECT channel, key, digest, message_id, created_at FROM hookyard_idempotency_keys)",
};

export interface ExportedTable {
  name: string;
  columns: string[];
  count: number;
  /** The highest serial id ever given, which may belong to a row that has been purged. */
  lastSerial: number | undefined;
  batches(): Iterable<unknown[][]>;
}

export interface Export {
  tables: ExportedTable[];
  close(): void;
}

function* inBatches(rows: Iterable<unknown[]>): Iterable<unknown[][]> {
  let batch: unknown[][] = [];
  let bytes = 0;
  for (const row of rows) {
    batch.push(row);
    for (const value of row) bytes += (value as { length?: number } | null)?.length ?? 0;
    if (batch.length < ROWS_AT_ONCE && bytes < BYTES_AT_ONCE) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function describe(database: Database.Database, table: string): ExportedTable {
  const value = (sql: string, ...parameters: string[]): unknown =>
    database
      .prepare(sql)
      .pluck()
      .get(...parameters);
  const rows = ROWS[table] ?? `"${table}"`;
  const all = database.prepare<[], unknown[]>(`SELECT * FROM ${rows}`).raw();
  return {
    name: table.slice(PREFIX.length),
    columns: all.columns().map(({ name }) => name),
    count: value(`SELECT count(*) FROM ${rows}`) as number,
    lastSerial: value("SELECT seq FROM sqlite_sequence WHERE name = ?", table) as number | undefined,
    batches: () => inBatches(all.iterate()),
  };
}

/** Every table of ours in the file, which nobody else can open until `close`: what they accepted would be left behind. */
export function exportFrom(path: string): Export {
  const database = new Database(path, { fileMustExist: true, timeout: 1000 });
  try {
    database.pragma("locking_mode = EXCLUSIVE");
    database.exec("BEGIN EXCLUSIVE");
    for (const { sql } of unpackWhere("true")) database.exec(sql);
    const names = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB ?").pluck();
    const tables = (names.all(`${PREFIX}*`) as string[])
      .filter((table) => !NOT_EXPORTED.includes(table))
      .map((table) => describe(database, table));
    return { tables, close: () => void database.close() };
  } catch (error) {
    database.close();
    if ((error as { code?: string }).code?.startsWith("SQLITE_BUSY"))
      throw new HookyardError(
        "store_busy",
        `Another process has ${path} open. Stop it first, or the copy would miss what it accepts`,
      );
    throw new HookyardError("store_unavailable", `The database ${path} cannot be used: ${messageOf(error)}`);
  }
}
