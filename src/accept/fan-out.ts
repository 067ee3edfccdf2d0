import { randomUUID } from "node:crypto";
import type { Dispatcher, Reservation } from "../dispatch/dispatcher.js";
import { LEASE_MARGIN } from "../dispatch/job.js";
import { failureNotice, type Notice } from "../dispatch/notices.js";
import type { Services } from "../dispatch/services.js";
import type { Statement } from "../store/connection.js";
import type { NewDelivery, NewMessage } from "../store/engine.js";
import type { Content } from "../store/subjects/messages.js";
import type { StoredSubscription } from "../store/subjects/subscriptions.js";
import { newId } from "../time/ids.js";
import type { Match } from "./route.js";

/** What a delivery needs to know of its message. Without its content it cannot be handed over. */
export type Addressed = Pick<NewMessage, "id" | "type" | "orderingKey" | "deliverAt"> &
  (Content | { bytes?: undefined; size: number });

interface Planned {
  delivery: NewDelivery;
  message: Addressed;
  subscription: StoredSubscription;
  size: number;
  reservation: Reservation | undefined;
  notice: Notice | undefined;
}

/** The deliveries of one commit, from choosing them to setting them going. */
export class FanOut {
  readonly lease: string = randomUUID().slice(-12);
  readonly deliveries: NewDelivery[] = [];
  /** To run after the deliveries are inserted. */
  readonly notices: Statement[] = [];
  readonly #planned: Planned[] = [];
  readonly #services: Services;
  readonly #dispatcher: Dispatcher;
  readonly #now: number;
  readonly #startedAt: number;

  constructor(services: Services, dispatcher: Dispatcher) {
    this.#services = services;
    this.#dispatcher = dispatcher;
    this.#now = services.clock.now();
    this.#startedAt = services.clock.elapsed();
  }

  /** Returns the delivery's id. */
  add(message: Addressed, { subscription, filterError }: Match, retryOf: string | null = null): string {
    const id = newId("dlv", this.#now);
    const orderingKey = subscription.settings.ordered ? message.orderingKey : null;
    const size = message.bytes ? message.bytes.length : message.size;
    const immediate =
      message.bytes !== undefined && filterError === null && orderingKey === null && message.deliverAt === null;
    const reservation = immediate ? this.#dispatcher.reserve(subscription, size) : undefined;
    const leaseFor = reservation ? this.#leaseFor(subscription) : null;
    const [messageId, subscriptionId] = [message.id, subscription.id];
    const delivery = {
      id,
      messageId,
      subscriptionId,
      retryOf,
      createdAt: this.#now,
      dueAt: message.deliverAt,
      orderingKey,
      leaseFor,
      filterError,
    };

    let notice: Notice | undefined;
    if (filterError !== null) {
      const failed = {
        deliveryId: id,
        messageId,
        subscriptionId,
        channel: subscription.channel,
        type: message.type,
        attempts: 0,
      };
      notice = failureNotice(this.#services, failed, "filter_error", { status: null, error: filterError });
      this.notices.push(...notice.statements);
    }
    this.deliveries.push(delivery);
    this.#planned.push({ delivery, message, subscription, size, reservation, notice });
    return id;
  }

  /** As `add`, but a pause does not hold it back: that is how a mended endpoint is tested before the resume. */
  addPing(message: Addressed & Content, subscription: StoredSubscription): string {
    const id = this.add(message, { subscription, filterError: null });
    if (subscription.state === "paused") {
      const planned = this.#planned.at(-1) as Planned;
      planned.reservation = this.#dispatcher.reserveDespitePause(subscription, planned.size);
      if (planned.reservation) planned.delivery.leaseFor = this.#leaseFor(subscription);
    }
    return id;
  }

  /** The commit did not happen. */
  cancel(): void {
    for (const { reservation } of this.#planned) reservation?.cancel();
  }

  /** The commit happened, for every message but those in `duplicates`. */
  start(duplicates?: ReadonlySet<string>): void {
    const handedOver: Planned[] = [];
    for (const planned of this.#planned) {
      const { delivery, subscription, size, reservation, notice } = planned;
      if (duplicates?.size && duplicates.has(delivery.messageId)) reservation?.cancel();
      else if (reservation) handedOver.push(planned);
      else if (notice) notice.announce();
      else if (delivery.dueAt !== null && delivery.dueAt > this.#now)
        this.#dispatcher.expect(delivery.dueAt - this.#now);
      else this.#dispatcher.wake(subscription, size);
    }
    if (handedOver.length === 0) return;
    // Callers get their answers first. What they emit next then commits while these are being sent.
    setImmediate(() => setImmediate(() => this.#handOver(handedOver)));
  }

  #leaseFor({ timeout }: StoredSubscription): number {
    return (timeout ?? this.#services.settings.timeout) + LEASE_MARGIN;
  }

  #handOver(planned: Planned[]): void {
    for (const { delivery, message, subscription, reservation } of planned) {
      reservation?.launch({
        deliveryId: delivery.id,
        subscriptionId: subscription.id,
        messageId: message.id,
        attempts: 1,
        interruptions: 0,
        orderingKey: null,
        lease: this.lease,
        claimed: false,
        leaseEndsAt: this.#startedAt + (delivery.leaseFor as number),
        subscription,
        content: message as Content,
      });
    }
  }
}
