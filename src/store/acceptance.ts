import type { Channel } from "./channel.js";
import { Tripped } from "./connection.js";
import type { AcceptResult, Holder } from "./engine.js";

/** There are mostly none, and even an empty `Map` copies the id that it is asked for into V8's old heap. */
export function holderOf<Known extends Holder>(holders: Map<string, Known>, messageId: string): Known | undefined {
  return holders.size === 0 ? undefined : holders.get(messageId);
}

/** What a guard of `accept` found: `stale` selects a `channel`, and `conflict` a message's `id`. Throws any other error. */
export function refusalOf(error: unknown): AcceptResult {
  if (!(error instanceof Tripped)) throw error;
  if (error.guard === "stale") return { outcome: "stale", channels: error.rows.map((row) => row.channel as Channel) };
  if (error.guard === "conflict") return { outcome: "conflict", messageId: error.rows[0]?.id as string };
  throw error;
}
