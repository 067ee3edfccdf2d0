import type { Clock } from "../../time/clock.js";
import type { Connection, Statement } from "../connection.js";

import type { Acceptance } from "../engine.js";
import { MOVE_MARKS } from "./keys.js";

/**
 * An index by tenant, subscription or type dirties a page per key in every commit. So rows are appended with
 * `listed = 0`, outside those partial indexes, and moved in later, many at once. They are listed in rowid order,
 * which makes the last listed row the watermark.
 */
const TABLES = ["hookyard_messages", "hookyard_deliveries"];

const HAS_UNLISTED = TABLES.map(
  (table) => `SELECT 1 WHERE (SELECT listed FROM ${table} ORDER BY rowid DESC LIMIT 1) = 0`,
).join(" UNION ALL ");

const LIST_ROWS: Statement[] = TABLES.map((table) => ({
  sql: `UPDATE OR ROLLBACK ${table} SET listed = 1
        WHERE rowid > coalesce((SELECT rowid FROM ${table} NOT INDEXED WHERE listed = 1 ORDER BY rowid DESC LIMIT 1), 0)`,
}));

export async function catchUp(connection: Connection): Promise<void> {
  if ((await connection.read({ sql: HAS_UNLISTED })).length > 0) await connection.write(LIST_ROWS);
}

/** Unlisted rows that a writer lets gather. A list that comes first waits for at most about this many. */
const UNLISTED_ROWS = 16_384;
/** Keys' marks are moved by time, so that the pause is in proportion to the traffic, whatever the size of their index. */
const MOVE_MARKS_EVERY = 2000;

/** Tells what catching up a writer's commit should take along. The first takes all, since a process may be short-lived. */
export function createCatchUpSchedule(clock: Clock): (acceptance: Acceptance) => Statement[] {
  let unlisted = UNLISTED_ROWS;
  let marksMovedAt = Number.NEGATIVE_INFINITY;
  return ({ messages, deliveries }) => {
    const due: Statement[] = [];
    unlisted += messages.length + deliveries.length;
    if (unlisted >= UNLISTED_ROWS) {
      unlisted = 0;
      due.push(...LIST_ROWS);
    }
    if (clock.elapsed() - marksMovedAt >= MOVE_MARKS_EVERY) {
      marksMovedAt = clock.elapsed();
      due.push(...MOVE_MARKS);
    }
    return due;
  };
}
