import { toWire } from "../input/case.js";
import type { Notices } from "../report/events.js";
import { type Channel, ownerOf } from "../store/channel.js";
import type { Statement } from "../store/connection.js";
import type { AttemptRow, DeliveryReason } from "../store/tables.js";
import { newId } from "../time/ids.js";
import type { Services } from "./services.js";

export const noticeTypes: Record<keyof Notices, string> = {
  "hookyard.delivery.failed": "A delivery ended as failed",
  "hookyard.subscription.paused": "Hookyard paused a subscription, after a 410 or days of nothing but failure",
  "hookyard.subscription.healthy": "A subscription that was down has had a success",
};

export interface Notice {
  /** For the transaction that makes the notice true, so that a crash cannot lose it. */
  statements: Statement[];
  /** Tells this process's listeners, once that transaction has committed. */
  announce(): void;
}

/** `channel` is that of the thing that it is about. */
export function notice<Type extends keyof Notices>(
  { store, clock, events }: Services,
  type: Type,
  channel: Channel,
  payload: Notices[Type],
  about?: { deliveryId: string; lease?: string | null },
): Notice {
  const createdAt = clock.now();
  const bytes = Buffer.from(JSON.stringify(toWire(payload)));
  const row = {
    id: newId("msg", createdAt),
    type,
    bytes,
    createdAt,
    actor: null,
    orderingKey: null,
    deliverAt: null,
    headers: null,
  };
  return {
    // Trouble with the delivery of a notice is never sent as another, so notices cannot loop.
    statements: channel === "operator" ? [] : [store.outbox.notice({ ...row, channel: "operator" }, about)],
    announce: () => events.emit<keyof Notices>(type, payload),
  };
}

export interface FailedDelivery {
  deliveryId: string;
  messageId: string;
  subscriptionId: string;
  channel: Channel;
  type: string;
  attempts: number;
  /** The lease that the failure is conditional on. */
  lease?: string | null;
}

export function failureNotice(
  services: Services,
  delivery: FailedDelivery,
  reason: DeliveryReason,
  last?: Pick<AttemptRow, "status" | "error">,
): Notice {
  const { deliveryId, messageId, subscriptionId, channel, type, attempts, lease } = delivery;
  const cause = { reason, attempts, status: last?.status ?? null, error: last?.error ?? null };
  const payload = { deliveryId, messageId, subscriptionId, ...ownerOf(channel), type, ...cause };
  return notice(services, "hookyard.delivery.failed", channel, payload, { deliveryId, lease });
}
