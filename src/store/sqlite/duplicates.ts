import { type Connection, Tripped } from "../connection.js";
import type { Holder, NewMessage } from "../engine.js";
import { findKeys, isKeyed, KEY_TAKEN } from "./keys.js";
import { forEach } from "./statements.js";

export type Known = Holder & { digest?: string };

const EVENT_HOLDER = `
  SELECT ? AS id, message_id, received_at AS created_at, id AS serial FROM hookyard_events WHERE source_id = ? AND event_id = ?`;

export function isDuplicateError(error: unknown): boolean {
  if (error instanceof Tripped) return error.guard === KEY_TAKEN;
  return error instanceof Error && /^UNIQUE constraint failed: hookyard_events\./.test(error.message);
}

/** By message id, what already holds each one's key or event id: a stored message, or an earlier one of these. */
export async function findHolders(connection: Connection, messages: NewMessage[]): Promise<Map<string, Known>> {
  const keyed = messages.filter(isKeyed);
  const named = messages.filter(({ event }) => event && event.eventId !== null);
  if (keyed.length + named.length === 0) return new Map();
  const results = await connection.write([
    ...findKeys(keyed),
    ...forEach(named, EVENT_HOLDER, ({ id, event }) => [id, event?.sourceId, event?.eventId]),
  ]);
  const rows = results.flatMap((result) => result.rows);
  const holders = new Map(rows.map((row) => [row.id as string, row as unknown as Known]));

  const firsts = new Map<string, Known>();
  for (const { id, channel, idempotency, event, createdAt } of [...keyed, ...named]) {
    if (holders.has(id)) continue;
    const name = JSON.stringify(idempotency ? [channel, idempotency.key] : [event?.sourceId, event?.eventId]);
    const first = firsts.get(name);
    if (first) holders.set(id, first);
    else firsts.set(name, { messageId: id, createdAt, digest: idempotency?.digest });
  }
  return holders;
}
