import { firstIdAt } from "../../time/ids.js";
import type { Connection, Statement } from "../connection.js";
import type { SpentKeys } from "../dialect.js";
import type { KeyRow } from "../tables.js";

const KEEP = `
  INSERT INTO hookyard.idempotency_keys (channel, key, digest, message_id, created_at) VALUES ($1, $2, $3, $4, $5)
  ON CONFLICT DO NOTHING`;
const OTHER_USE =
  "SELECT $4::text AS id FROM hookyard.idempotency_keys WHERE channel = $1 AND key = $2 AND digest <> $3";

export function tieKey({ channel, key, digest, messageId, createdAt }: KeyRow): Statement[] {
  return [
    { sql: KEEP, parameters: [channel, key, digest, messageId, createdAt], frequent: true },
    { sql: OTHER_USE, parameters: [channel, key, digest, messageId], guard: "conflict", frequent: true },
  ];
}

export async function purgeKeys(connection: Connection, which: SpentKeys): Promise<boolean> {
  const [condition, order, value] =
    "channel" in which
      ? ["channel = $1", "key", which.channel]
      : ["message_id < $1", "message_id", firstIdAt("msg", which.before)];
  // Skipping what another purge holds keeps two from waiting for each other. An erasure must leave nothing.
  const sql = `
    DELETE FROM hookyard.idempotency_keys WHERE message_id = ANY (ARRAY(
      SELECT message_id FROM hookyard.idempotency_keys k
      WHERE ${condition} AND (SELECT true FROM hookyard.messages WHERE id = k.message_id LIMIT 1) IS NULL
      ORDER BY ${order} LIMIT $2 ${"channel" in which ? "" : "FOR UPDATE SKIP LOCKED"}))`;
  const [deleted] = await connection.write([{ sql, parameters: [value, which.limit] }]);
  return (deleted?.changes[0] ?? 0) > 0;
}
