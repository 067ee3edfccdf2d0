/**
 * Idempotency keys are random, so each would dirty a page of their index in every commit. They are appended to
 * `new_keys` instead, and moved to `idempotency_keys` many at a time. Until then their unique index is a temporary
 * table, in the connection's memory, which each use first brings up to date with what other processes wrote.
 */
import type { Statement } from "../connection.js";
import type { NewMessage } from "../engine.js";
import { batched, forEach } from "./statements.js";

/** The guard that trips for a key that has been moved. */
export const KEY_TAKEN = "key_taken";

const INDEXED_UP_TO = "coalesce((SELECT max(rowid) FROM temp.hookyard_new_keys_index), 0)";

const OPEN_INDEX: Statement[] = [
  { sql: "CREATE TEMP TABLE IF NOT EXISTS hookyard_new_keys_index (channel, key, message_id, UNIQUE (channel, key))" },
  // Rows only ever leave all together, so the first tells whether another process has moved them.
  {
    sql: `DELETE FROM temp.hookyard_new_keys_index WHERE rowid >= (
      SELECT rowid FROM temp.hookyard_new_keys_index
      WHERE rowid = 1 AND message_id IS NOT (SELECT message_id FROM hookyard_new_keys WHERE rowid = 1))`,
  },
];

const FILL_INDEX: Statement = {
  sql: `INSERT OR ROLLBACK INTO temp.hookyard_new_keys_index (rowid, channel, key, message_id)
    SELECT rowid, channel, key, message_id FROM hookyard_new_keys WHERE rowid > ${INDEXED_UP_TO}`,
};

const REFUSE_MOVED: Statement = {
  sql: `SELECT 1 FROM hookyard_new_keys n CROSS JOIN hookyard_idempotency_keys USING (channel, key)
    WHERE n.rowid > ${INDEXED_UP_TO} LIMIT 1`,
  guard: KEY_TAKEN,
};

const append = batched<NewMessage>({
  sql: (values) => `INSERT OR ROLLBACK INTO hookyard_new_keys ${values}`,
  row: (values, { id, channel, idempotency, createdAt }) =>
    values.push(channel, idempotency?.key, idempotency?.digest, id, createdAt),
});

/** If one of the keys is in use, `KEY_TAKEN` trips or the temporary index objects. */
export function takeKeys(keyed: NewMessage[]): Statement[] {
  return keyed.length === 0 ? [] : [...OPEN_INDEX, ...append(keyed), REFUSE_MOVED, FILL_INDEX];
}

const HOLDER = `
  SELECT @id AS id, message_id, created_at, digest FROM hookyard_idempotency_keys WHERE channel = @channel AND key = @key
  UNION ALL
  SELECT @id, message_id, created_at, digest FROM hookyard_new_keys
  WHERE rowid = (SELECT rowid FROM temp.hookyard_new_keys_index WHERE channel = @channel AND key = @key)`;

/** For one transaction, which gives a row for each message whose key is in use, and leaves the file as it is. */
export function findKeys(keyed: NewMessage[]): Statement[] {
  const lookups = forEach(keyed, HOLDER, ({ id, channel, idempotency }) => [{ id, channel, key: idempotency?.key }]);
  return keyed.length === 0 ? [] : [...OPEN_INDEX, FILL_INDEX, ...lookups];
}

export const HAS_NEW_KEYS = "SELECT 1 FROM hookyard_new_keys LIMIT 1";

/** Sorted, so that each page of the index is visited once. A clash is passed over: it would fail every later move. */
export const MOVE_KEYS: Statement[] = [
  { sql: "INSERT OR IGNORE INTO hookyard_idempotency_keys SELECT * FROM hookyard_new_keys ORDER BY channel, key" },
  { sql: "DELETE FROM hookyard_new_keys" },
  OPEN_INDEX[0] as Statement,
  { sql: "DELETE FROM temp.hookyard_new_keys_index" },
];
