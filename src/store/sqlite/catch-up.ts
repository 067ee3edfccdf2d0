import type { Clock } from "../../time/clock.js";
import type { Connection, Statement } from "../connection.js";
import type { LateIndexes } from "../dialect.js";
import type { Acceptance } from "../engine.js";
import { HAS_NEW_KEYS, MOVE_KEYS } from "./new-keys.js";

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

export async function catchUp(connection: Connection, indexes: LateIndexes): Promise<void> {
  const [isBehind, statements] = indexes === "lists" ? [HAS_UNLISTED, LIST_ROWS] : [HAS_NEW_KEYS, MOVE_KEYS];
  if ((await connection.read({ sql: isBehind })).length > 0) await connection.write(statements);
}

/** Unlisted rows that a writer lets gather. A list that comes first waits for at most about this many. */
const UNLISTED_ROWS = 16_384;
/** Keys are moved by time, so that the pause is in proportion to the traffic, whatever the size of their index. */
const MOVE_KEYS_EVERY = 2000;

/** Tells what catching up a writer's commit should take along. The first takes all, since a process may be short-lived. */
export function createCatchUpSchedule(clock: Clock): (acceptance: Acceptance) => Statement[] {
  let unlisted = UNLISTED_ROWS;
  let keysMovedAt = Number.NEGATIVE_INFINITY;
  return ({ messages, deliveries }) => {
    const due: Statement[] = [];
    unlisted += messages.length + deliveries.length;
    if (unlisted >= UNLISTED_ROWS) {
      unlisted = 0;
      due.push(...LIST_ROWS);
    }
    if (clock.elapsed() - keysMovedAt >= MOVE_KEYS_EVERY && messages.some(({ idempotency }) => idempotency)) {
      keysMovedAt = clock.elapsed();
      due.push(...MOVE_KEYS);
    }
    return due;
  };
}
