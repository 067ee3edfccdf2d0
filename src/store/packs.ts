/**
 * Most deliveries that are handed over have succeeded a moment later. So a commit stores them in one row, a pack, and
 * each gets a row of its own only when it has succeeded, or when anything else is to read or change it. One that
 * succeeds is then written once, and never enters the queue.
 */
import type { RawBuilder } from "kysely";
import type { Statement } from "./connection.js";
import type { NewDelivery } from "./engine.js";
import type { QueueRow } from "./tables.js";

/** What a database does with its packs, for the store's subjects. To unpack is to make ordinary leased deliveries. */
export interface Packs {
  /** Returns a row if there is a pack. */
  any: Statement;
  unpackAll: Statement[];
  unpackMessagesUpTo(messageId: string): Statement[];
  unpackDue(now: number): Statement[];
  /** When the first lease in a pack ends. */
  earliestDue: RawBuilder<number | null>;
  /** Selects what is left in them, which unlike unpacking writes and locks nothing. */
  deliveries: RawBuilder<Pick<QueueRow, "subscriptionId" | "messageId" | "status" | "dueAt" | "firstDueAt">>;
}

export function canPack({ leaseFor, retryOf }: NewDelivery): boolean {
  return leaseFor !== null && retryOf === null;
}

export interface Pack {
  shortestLease: number;
  firstMessageId: string;
  /** An `[id, subscriptionId, messageId, createdAt, leaseFor]` for each delivery. */
  json: string;
}

export function toPack(deliveries: NewDelivery[]): Pack {
  let [shortestLease, firstMessageId] = [Number.POSITIVE_INFINITY, (deliveries[0] as NewDelivery).messageId];
  const rows = deliveries.map(({ id, subscriptionId, messageId, createdAt, leaseFor }) => {
    shortestLease = Math.min(shortestLease, leaseFor as number);
    if (messageId < firstMessageId) firstMessageId = messageId;
    return [id, subscriptionId, messageId, createdAt, leaseFor];
  });
  return { shortestLease, firstMessageId, json: JSON.stringify(rows) };
}
