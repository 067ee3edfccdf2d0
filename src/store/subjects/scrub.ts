/**
 * SQLite overwrites what is deleted, but keeps copies in two places: in its write-ahead log, and in the unused part of
 * a page that rows were moved out of. PostgreSQL's are left to its vacuum.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { HookyardError } from "../../errors/hookyard-error.js";
import type { Statement } from "../connection.js";
import { type Queries, statement } from "../queries.js";

const EMPTY_LOG_WITHIN_MS = 5000;

/** As long as the payload's own id, and in order of age, but before every message's and request's. */
const BLANK = "del";

export function blankId(id: string): string {
  return BLANK + id.slice(BLANK.length);
}

/**
 * Turns payloads into zeros under ids that nothing refers to. Deleting them would move their neighbours, and strand
 * copies that no later erasure could reach. Retention deletes the blanks when those neighbours go too.
 */
export function blankPayloads(q: Queries, ids: string[]): Statement[] {
  if (q.dialect.file === undefined) return [];
  const blank = q.db.updateTable("payloads").set({
    id: sql`${BLANK} || substr(id, ${BLANK.length + 1})`,
    type: sql`iif(type is null, null, zeroblob(octet_length(type)))`,
    bytes: sql`zeroblob(length(bytes))`,
    headers: sql`iif(headers is null, null, zeroblob(octet_length(headers)))`,
  });
  return [statement(blank.where(q.among("id", ids)))];
}

/** The outbox's rows move all the time, but it is short, and a delete with no condition zeroes every page. */
const REWRITE_OUTBOX: Statement[] = [
  { sql: "CREATE TEMP TABLE hookyard_kept AS SELECT * FROM hookyard_outbox" },
  { sql: "DELETE FROM hookyard_outbox" },
  { sql: "INSERT INTO hookyard_outbox SELECT * FROM temp.hookyard_kept" },
  { sql: "DROP TABLE temp.hookyard_kept" },
];

export async function scrub(q: Queries): Promise<void> {
  if (q.dialect.file === undefined) return;
  await q.write(...REWRITE_OUTBOX);
  const deadline = performance.now() + EMPTY_LOG_WITHIN_MS;
  // It waits for readers by itself, but gives up at once while another connection is at a checkpoint.
  while ((await q.connection.read({ sql: "PRAGMA wal_checkpoint(TRUNCATE)" }))[0]?.busy) {
    if (performance.now() > deadline) {
      throw new HookyardError(
        "store_busy",
        "The rows are erased, but another connection's open transaction keeps a copy of them in SQLite's " +
          "write-ahead log. Erase again once it has ended",
      );
    }
    await sleep(20);
  }
}
