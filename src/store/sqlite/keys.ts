/**
 * Idempotency keys are random, so in an index each would dirty a page in every commit. They are only appended, each
 * with a mark: a short hash to find it by. Marks enter `key_marks` many at a time. Until then they are in a temporary
 * table, in the connection's memory, which each use first brings up to date with what other processes wrote.
 */
import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { Channel } from "../channel.js";
import type { Statement } from "../connection.js";
import type { NewMessage } from "../engine.js";
import type { KeyRow } from "../tables.js";
import { batched, forEach } from "./statements.js";

/** The guard that trips for a key that is in use. */
export const KEY_TAKEN = "key_taken";

const KEY_DIGITS = 9;
const MARKS_PER_CHANNEL: number = 16 ** KEY_DIGITS;
const CHANNEL_RANGES: number = 2 ** 53 / MARKS_PER_CHANNEL;

/** A channel's marks lie together, which is how an erasure finds its keys. */
export function marksOf(channel: Channel): { first: number; last: number } {
  const first = (crc32(channel) % CHANNEL_RANGES) * MARKS_PER_CHANNEL;
  return { first, last: first + MARKS_PER_CHANNEL - 1 };
}

/** Keys may share a mark, so the key itself is compared too. With SHA-256, nobody can make many share one. */
function markOf(channel: Channel, key: string): number {
  return marksOf(channel).first + Number.parseInt(hash("sha256", key).slice(0, KEY_DIGITS), 16);
}

const MOVED_UP_TO = "(SELECT position FROM hookyard_keys_moved)";

const UPDATE_NEW_MARKS: Statement[] = [
  { sql: "CREATE TEMP TABLE IF NOT EXISTS hookyard_new_marks (position integer PRIMARY KEY, mark integer)" },
  { sql: "CREATE INDEX IF NOT EXISTS temp.hookyard_new_marks_by_mark ON hookyard_new_marks (mark)" },
  {
    sql: `INSERT OR ROLLBACK INTO temp.hookyard_new_marks SELECT position, mark FROM hookyard_idempotency_keys
      WHERE position > max(${MOVED_UP_TO}, coalesce((SELECT max(position) FROM temp.hookyard_new_marks), 0))`,
  },
];

/** The row that holds the key of the row `n`. */
function positionOfKey(condition: string = "true"): string {
  const [moved, recent] = ["hookyard_key_marks", "temp.hookyard_new_marks"].map(
    (marks) => `
      SELECT position FROM ${marks} m CROSS JOIN hookyard_idempotency_keys k USING (position)
      WHERE m.mark = n.mark AND ${condition} AND k.channel = n.channel AND k.key = n.key`,
  );
  return `coalesce((${moved}), (${recent}))`;
}

const INSERT = "INSERT OR ROLLBACK INTO hookyard_idempotency_keys (mark, channel, key, digest, message_id, created_at)";

export type Keyed = NewMessage & { idempotency: NonNullable<NewMessage["idempotency"]> };

export function isKeyed(message: NewMessage): message is Keyed {
  return message.idempotency !== undefined;
}

const append = batched<Keyed>({
  sql: (values) => `${INSERT} ${values}`,
  row: (values, { id, channel, idempotency: { key, digest }, createdAt }) =>
    values.push(markOf(channel, key), channel, key, digest, id, createdAt),
});

const TAKEN = `
  SELECT 1 FROM hookyard_idempotency_keys n
  WHERE position > (SELECT max(position) FROM hookyard_idempotency_keys) - cast(? AS integer)
    AND ${positionOfKey("m.position < n.position")} IS NOT NULL LIMIT 1`;

export function takeKeys(keyed: Keyed[]): Statement[] {
  if (keyed.length === 0) return [];
  return [...append(keyed), ...UPDATE_NEW_MARKS, { sql: TAKEN, parameters: [keyed.length], guard: KEY_TAKEN }];
}

const GIVEN = "(SELECT @mark AS mark, @channel AS channel, @key AS key) n";
const HOLDER = `
  SELECT @messageId AS id, h.message_id, h.created_at, h.digest
  FROM ${GIVEN} CROSS JOIN hookyard_idempotency_keys h ON h.position = ${positionOfKey()}`;

/** For one transaction, which gives a row for each message whose key is in use, and leaves the file as it is. */
export function findKeys(keyed: Keyed[]): Statement[] {
  const lookups = forEach(keyed, HOLDER, ({ id, channel, idempotency: { key } }) => [
    { messageId: id, mark: markOf(channel, key), channel, key },
  ]);
  return keyed.length === 0 ? [] : [...UPDATE_NEW_MARKS, ...lookups];
}

const KEEP = `${INSERT} SELECT n.*, @digest, @messageId, @createdAt FROM ${GIVEN} WHERE ${positionOfKey()} IS NULL`;

export function tieKey(row: KeyRow): Statement[] {
  const parameters = [{ ...row, mark: markOf(row.channel, row.key) }];
  return [
    ...UPDATE_NEW_MARKS,
    { sql: `${HOLDER} WHERE h.digest <> @digest`, parameters, guard: "conflict" },
    { sql: KEEP, parameters },
  ];
}

/** Sorted, so that each page is visited once. */
export const MOVE_MARKS: Statement[] = [
  ...UPDATE_NEW_MARKS,
  {
    sql: `INSERT OR ROLLBACK INTO hookyard_key_marks
      SELECT mark, position FROM temp.hookyard_new_marks WHERE +position > ${MOVED_UP_TO} ORDER BY mark`,
  },
  {
    sql: `UPDATE hookyard_keys_moved SET position = (SELECT max(position) FROM temp.hookyard_new_marks)
      WHERE position < (SELECT max(position) FROM temp.hookyard_new_marks)`,
  },
  { sql: "DELETE FROM temp.hookyard_new_marks" },
];
