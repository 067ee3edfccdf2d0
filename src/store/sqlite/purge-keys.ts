import { firstIdAt } from "../../time/ids.js";
import type { Connection, Statement } from "../connection.js";
import type { SpentKeys } from "../dialect.js";
import { MOVE_MARKS, marksOf } from "./keys.js";

const MESSAGE_GONE = "NOT EXISTS (SELECT 1 FROM hookyard_messages WHERE id = k.message_id)";

/** Keys lie in the order of their time, so the search ends among young ones. Those that a wrong clock dated ahead end none. */
const OLD = `
  SELECT position FROM (
    SELECT position, message_id FROM hookyard_idempotency_keys k
    WHERE message_id BETWEEN @before AND @now OR (message_id < @before AND ${MESSAGE_GONE}) ORDER BY position LIMIT @limit)
  WHERE message_id < @before`;

const OF_CHANNEL = `
  SELECT position FROM hookyard_key_marks m CROSS JOIN hookyard_idempotency_keys k USING (position)
  WHERE m.mark BETWEEN @first AND @last AND channel = @channel AND ${MESSAGE_GONE} LIMIT @limit`;

const CHOSEN = "position IN (SELECT value FROM json_each(?))";
const DELETIONS = [
  `DELETE FROM hookyard_key_marks WHERE (mark, position) IN (SELECT mark, position FROM hookyard_idempotency_keys WHERE ${CHOSEN})`,
  `DELETE FROM hookyard_idempotency_keys WHERE ${CHOSEN}`,
];

function search({ limit, ...which }: SpentKeys, now: number): Statement {
  return "channel" in which
    ? { sql: OF_CHANNEL, parameters: [{ ...marksOf(which.channel), channel: which.channel, limit }] }
    : { sql: OLD, parameters: [{ before: firstIdAt("msg", which.before), now: firstIdAt("msg", now), limit }] };
}

export async function purgeKeys(connection: Connection, which: SpentKeys, now: number): Promise<boolean> {
  if ("channel" in which) await connection.write(MOVE_MARKS);
  const found = await connection.scan(search(which, now));
  if (found.length === 0) return false;
  const parameters = [JSON.stringify(found.map(({ position }) => position))];
  // A mark that was moved after its key had gone would stay for ever.
  await connection.write([...MOVE_MARKS, ...DELETIONS.map((sql) => ({ sql, parameters }))]);
  return true;
}
