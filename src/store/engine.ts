import type { Channel } from "./channel.js";
import type { Statement } from "./connection.js";
import type { AttemptRow, DeliveryReason, MessageRow } from "./tables.js";

export interface NewMessage extends Omit<MessageRow, "size"> {
  bytes: Buffer;
  /** A JSON object of headers that are sent with each delivery. */
  headers: string | null;
  /** `digest` stands for the content: the same key with another digest is a conflict. */
  idempotency?: { key: string; digest: string } | undefined;
  /** Makes it a source's event. One with no `eventId` is never a duplicate. */
  event?: { sourceId: number; eventId: string | null } | undefined;
}

export interface NewDelivery {
  id: string;
  messageId: string;
  subscriptionId: string;
  retryOf: string | null;
  createdAt: number;
  /** Null means now. */
  dueAt: number | null;
  /** Only for an ordered subscription. The delivery joins that key's tail, in the order of the batch. */
  orderingKey: string | null;
  /** Stores it already leased for this long, with its first attempt counted. */
  leaseFor: number | null;
  /** Stores it as failed: the subscription's filter could not be evaluated. */
  filterError: string | null;
}

/** A batch request's whole body, stored once for the messages whose `requestId` names it. */
export interface NewRequest {
  id: string;
  bytes: Buffer;
}

export interface Acceptance {
  /** The routing version that each channel's deliveries were chosen by. */
  versions: Map<Channel, string>;
  messages: NewMessage[];
  requests: NewRequest[];
  /** One whose message is a duplicate, or is gone, is left out. */
  deliveries: NewDelivery[];
  lease: string;
  /** Other subjects' statements, for the same transaction. */
  before: Statement[];
  after: Statement[];
}

/** The message that holds an idempotency key or event id: the new one, or the one that it repeats. */
export interface Holder {
  messageId: string;
  createdAt: number;
  /** The event's own id. */
  serial?: number;
}

export type AcceptResult =
  /** `holders` is keyed by message id. It has every event and every duplicate. */
  | { outcome: "committed"; holders: Map<string, Holder> }
  | { outcome: "stale"; channels: Channel[] }
  | { outcome: "conflict"; messageId: string };

export interface Claim {
  /** At most `limit` each; fewer where a pause, breaker, rate limit or concurrency limit says so. */
  wants: { subscriptionId: string; limit: number }[];
  lease: string;
  /** The lease lasts for the subscription's timeout, or `timeout` where it has none, plus `margin`. */
  timeout: number;
  margin: number;
}

export interface Leased {
  deliveryId: string;
  subscriptionId: string;
  messageId: string;
  /** This attempt included. */
  attempts: number;
  interruptions: number;
  orderingKey: string | null;
}

export interface Claimed extends Leased {
  /** How long the lease lasts from the claim. */
  leaseFor: number;
}

export type Next =
  | { state: "delivered" }
  | { state: "failed" | "cancelled"; reason: DeliveryReason }
  /** `refund` takes back the attempt that the claim counted, since nothing was sent. */
  | { state: "pending"; wait: number; refund: boolean };

export interface Settlement {
  deliveryId: string;
  subscriptionId: string;
  messageId: string;
  orderingKey: string | null;
  /** The state changes only if this is still the queue row's lease (null: if it still has none). */
  lease: string | null;
  /** The lease is a claim's, which saves looking for a pack. */
  claimed?: boolean | undefined;
  /** Kept whether or not the lease matches: the request was made. */
  attempt?: Omit<AttemptRow, "deliveryId"> | undefined;
  next: Next;
}

/** The operations that every delivery passes through. Each is one transaction, in SQL of the database's own. */
export interface Engine {
  /** How many calls of `accept` are worth having under way together. */
  acceptsAtOnce(): number;
  /** All or nothing. */
  accept(acceptance: Acceptance): Promise<AcceptResult>;
  /** Leases ready deliveries: those tried most often first, then the oldest. A probe is taken from the other end. */
  claim(claim: Claim): Promise<Claimed[]>;
  /** Tells for each whether its lease matched. An ordered delivery that ends makes way for its key's next. Safe to repeat. */
  settle(batch: { settlements: Settlement[]; before: Statement[] }): Promise<boolean[]>;
}

/**
 * How far a rate limit's clock may lag, which lets one claim take several deliveries. Attempts are spaced by
 * (1 s + this) / limit, so that even with that burst no second holds more than the limit.
 */
export const RATE_SLACK_MS = 50;
