/**
 * Most deliveries that are handed over have succeeded a moment later. So a commit stores them in one row, a pack, and
 * each gets a row of its own when it has succeeded. It is then written once, and never enters the queue.
 */
import type { RawBuilder } from "kysely";
import type { Statement } from "./connection.js";
import type { NewDelivery, NewMessage, Settlement } from "./engine.js";
import type { DeliveryRow, QueueRow } from "./tables.js";

/** Reading a pack walks its settled deliveries too, so one that a slow receiver keeps waiting is unpacked this soon. */
const LONGEST_KEPT = 2000;

export type PackedDelivery = Pick<
  DeliveryRow,
  "id" | "messageId" | "subscriptionId" | "channel" | "type" | "createdAt"
> &
  Pick<QueueRow, "status" | "dueAt" | "firstDueAt">;

/** To unpack is to make ordinary leased deliveries of those that are left in a pack. */
export interface Packs {
  /** Selects those that are left in any. It writes and locks nothing. */
  deliveries: RawBuilder<PackedDelivery>;
  /** The packs that have this id of a delivery, a message or a subscription. */
  unpackHolding(id: string): Statement[];
  unpackMessagesUpTo(messageId: string): Statement[];
  unpackDue(now: number): Statement[];
  /** When the first is to be unpacked. */
  earliestDue: RawBuilder<number | null>;
}

/** Only a new message's delivery is packed, so that whoever has read a message can find its packs. */
export function canPack(
  { leaseFor, messageId }: NewDelivery,
  newMessage: (id: string) => NewMessage | undefined,
): boolean {
  return leaseFor !== null && newMessage(messageId) !== undefined;
}

export function mayBePacked({ lease, claimed, orderingKey }: Settlement): boolean {
  return lease !== null && !claimed && orderingKey === null;
}

export interface Pack {
  keptFor: number;
  firstMessageId: string;
  /** An `[id, subscriptionId, messageId, createdAt, leaseFor]` for each delivery. */
  json: string;
}

export function toPack(deliveries: NewDelivery[]): Pack {
  let [keptFor, firstMessageId] = [LONGEST_KEPT, (deliveries[0] as NewDelivery).messageId];
  const rows = deliveries.map(({ id, subscriptionId, messageId, createdAt, leaseFor }) => {
    keptFor = Math.min(keptFor, leaseFor as number);
    if (messageId < firstMessageId) firstMessageId = messageId;
    return [id, subscriptionId, messageId, createdAt, leaseFor];
  });
  return { keptFor, firstMessageId, json: JSON.stringify(rows) };
}
