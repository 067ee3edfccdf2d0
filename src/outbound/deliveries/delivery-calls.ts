import { z } from "zod";
import { actorOf, auditLine } from "../../access/audit.js";
import { type Acting, type Caller, reachOf } from "../../access/caller.js";
import { type Context, showOutbox } from "../../access/context.js";
import { findOwned } from "../../access/find.js";
import { close } from "../../dispatch/close.js";
import { HookyardError } from "../../errors/hookyard-error.js";
import { idField } from "../../input/fields.js";
import { idRange, type Page, toPage } from "../../input/page.js";
import { parseInput } from "../../input/parse.js";
import { type Statement, Tripped } from "../../store/connection.js";
import type { StoredDelivery } from "../../store/subjects/deliveries.js";
import { BUSY } from "../../store/subjects/queue.js";
import type { DeliveryState } from "../../store/tables.js";
import { newId } from "../../time/ids.js";
import { PING } from "../catalogue/declaration.js";
import { findMessage, type HistoryOptions, historyQuery, payloadErased } from "../messages/message-calls.js";
import { findLive } from "../subscriptions/change.js";
import { type Delivery, toDelivery } from "./delivery.js";
import { countManualSend } from "./manual-sends.js";

export interface DeliveryListOptions extends HistoryOptions {
  subscriptionId?: string;
  messageId?: string;
  state?: DeliveryState;
}

export interface DeliveryCalls {
  listDeliveries(options?: DeliveryListOptions): Promise<Page<"deliveries", Delivery>>;
  getDelivery(id: string): Promise<Delivery>;
  /** Makes a new delivery of the same bytes, with `retryOf` set, and leaves this one as it was. */
  retry(deliveryId: string, options?: Acting): Promise<Delivery>;
  /** Sends `webhook.ping` by the real path. Returns the delivery without waiting for its attempt. A pause does not stop it. */
  ping(subscriptionId: string, options?: Acting): Promise<Delivery>;
  /** Ends a pending delivery that is not being attempted. */
  cancel(deliveryId: string, options?: Acting): Promise<Delivery>;
  /** Ends a pending delivery's wait for its next attempt. */
  tryNow(deliveryId: string, options?: Acting): Promise<Delivery>;
}

export const deliveryQuery = historyQuery.extend({
  subscriptionId: idField.optional(),
  messageId: idField.optional(),
  state: z.enum(["pending", "delivered", "failed", "cancelled"]).optional(),
});

const WAITS: Record<NonNullable<Delivery["waitingFor"]>, string> = {
  attempt: "is being attempted right now",
  resume: "waits for its subscription to be resumed",
  order: "waits for an earlier delivery with the same ordering key",
  breaker: "has just changed; try again",
};

function wrongState({ id, state, waitingFor }: Delivery): HookyardError {
  return new HookyardError(
    "wrong_state",
    `${id} ${state === "pending" ? WAITS[waitingFor ?? "breaker"] : `is already ${state}`}`,
  );
}

export function deliveryCalls(context: Context, caller: Caller): DeliveryCalls {
  const { store, acceptor, dispatcher, clock } = context;
  const find = (id: string): Promise<StoredDelivery> => findOwned(caller, "dlv", id, store.deliveries);
  const getDelivery = async (id: string): Promise<Delivery> => toDelivery(await find(id));
  const line = (
    action: string,
    { id, channel }: Pick<StoredDelivery, "id" | "channel">,
    options: Acting | undefined,
  ): Statement =>
    auditLine(context, { actor: actorOf(caller, options), role: caller.role, action, channel, subject: id });

  return {
    getDelivery,

    async listDeliveries(options = {}) {
      const query = parseInput(deliveryQuery, options);
      await showOutbox(context);
      return toPage(
        "deliveries",
        (await store.deliveries.list(reachOf(caller, query), query, idRange("dlv", query))).map(toDelivery),
        query,
      );
    },

    async retry(deliveryId, options) {
      countManualSend(context, caller);
      const original = await find(deliveryId);
      const subscription = await findLive(context, caller, original.subscriptionId);
      const message = await findMessage(context, caller, original.messageId);
      if (!message.hasPayload) throw payloadErased(message.id);
      const id = await acceptor.enqueue({
        before: [line("delivery.retried", original, options), store.health.probeNow(subscription.id)],
        plan: (fanOut) => fanOut.add({ ...message, deliverAt: null }, { subscription, filterError: null }, original.id),
      });
      return getDelivery(id);
    },

    async ping(subscriptionId, options) {
      countManualSend(context, caller);
      const subscription = await findLive(context, caller, subscriptionId);
      if (subscription.url === null)
        throw new HookyardError("wrong_state", `${subscription.id} is an onEvent function, which takes only events`);
      const createdAt = clock.now();
      const bytes = Buffer.from(
        JSON.stringify({ type: PING, subscription_id: subscription.id, sent_at: new Date(createdAt) }),
      );
      const blank = { orderingKey: null, deliverAt: null, requestId: null, headers: null };
      const message = {
        ...blank,
        id: newId("msg", createdAt),
        channel: subscription.channel,
        type: PING,
        actor: actorOf(caller, options),
        createdAt,
        bytes,
      };
      const id = await acceptor.enqueue({
        message,
        before: [line("subscription.pinged", subscription, options), store.health.probeNow(subscription.id)],
        plan: (fanOut) => fanOut.addPing(message, subscription),
      });
      return getDelivery(id);
    },

    async cancel(deliveryId, options) {
      const delivery = await find(deliveryId);
      const alongside = [
        ...store.queue.requireIdle(delivery.id, ["ready", "waiting", "held"]),
        line("delivery.cancelled", delivery, options),
      ];
      const pending = await store.queue.find(delivery.id);
      const closed =
        pending &&
        (await close(context, [pending], { state: "cancelled", reason: "cancelled" }, alongside).catch(unlessBusy));
      if (!closed?.[0]) throw wrongState(await getDelivery(delivery.id));
      // The next with its ordering key may be ready now.
      dispatcher.expect(0);
      return getDelivery(delivery.id);
    },

    async tryNow(deliveryId, options) {
      countManualSend(context, caller);
      const delivery = await find(deliveryId);
      const alongside = [line("delivery.hastened", delivery, options), store.health.probeNow(delivery.subscriptionId)];
      const isDue =
        delivery.subscriptionState === "active" && (await store.queue.makeDue({ deliveryId: delivery.id, alongside }));
      if (!isDue) throw wrongState(await getDelivery(delivery.id));
      dispatcher.expect(0);
      return getDelivery(delivery.id);
    },
  };
}

function unlessBusy(error: unknown): undefined {
  if (error instanceof Tripped && error.guard === BUSY) return undefined;
  throw error;
}
