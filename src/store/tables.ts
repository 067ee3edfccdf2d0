import type { Generated } from "kysely";
import type { Channel } from "./channel.js";

/** The schema as queries see it. Times are milliseconds since 1970, flags are 0 or 1, and JSON is text. */

export type Flag = 0 | 1;
export type SubscriptionState = "active" | "paused" | "revoked";
export type PauseReason = "manual" | "gone" | "failing";
export type DeliveryState = "pending" | "delivered" | "failed" | "cancelled";
/** Why a delivery ended as failed (the first three) or cancelled. */
export type DeliveryReason = "exhausted" | "expired" | "filter_error" | "cancelled" | "revoked" | "erased";
/** `held` is behind an earlier delivery with the same ordering key. */
export type QueueStatus = "ready" | "waiting" | "leased" | "held";

export interface SubscriptionRow {
  id: string;
  channel: Channel;
  /** Null for a source's `onEvent` function. */
  url: string | null;
  label: string | null;
  state: SubscriptionState;
  pauseReason: PauseReason | null;
  timeout: number | null;
  rateLimit: number | null;
  maxConcurrency: number | null;
  settings: string;
  secrets: string;
  /** Counts changes to all of the above. */
  version: number;
  createdAt: number;
  updatedAt: number;
}

/** The part of a subscription's row that attempts change. */
export interface HealthColumns {
  /** Outages in a row. */
  outages: number;
  failingSince: number | null;
  lastError: string | null;
  /** Set while the breaker is open. */
  probeAt: number | null;
  /** Its breaker opened or it was paused for failing, and nothing has succeeded since. */
  wasDown: Flag;
  /** When the rate limit allows the next attempt. */
  rateAt: number;
}

export interface MessageRow {
  id: string;
  channel: Channel;
  type: string;
  actor: string | null;
  orderingKey: string | null;
  deliverAt: number | null;
  size: number;
  /** The row of `payloads` with the whole request, where the message is one item of a batch. */
  requestId: string | null;
  createdAt: number;
}

export interface DeliveryRow {
  id: string;
  messageId: string;
  subscriptionId: string;
  channel: Channel;
  type: string;
  state: DeliveryState;
  reason: DeliveryReason | null;
  error: string | null;
  retryOf: string | null;
  createdAt: number;
  settledAt: number | null;
}

/** What `successOf` gave, or all null. It stands in for any row of `attempts` with its number. */
export interface Success {
  successNumber: number | null;
  successAt: number | null;
  successDuration: number | null;
  successStatus: number | null;
  successResponse: Buffer | null;
}

/** A pending delivery. The row goes when the delivery ends. */
export interface QueueRow {
  deliveryId: string;
  subscriptionId: string;
  messageId: string;
  status: QueueStatus;
  /** While leased, when the lease ends. */
  dueAt: number;
  firstDueAt: number;
  attempts: number;
  /** Leases that ran out with no outcome. */
  interruptions: number;
  /** Kept after the lease ends, so that a late outcome counts if nobody else has claimed the delivery. */
  lease: string | null;
  /** Leased under a rate limit, a concurrency limit or an open breaker. */
  gated: Flag;
  size: number;
  orderingKey: string | null;
  position: number | null;
}

export interface AttemptRow {
  deliveryId: string;
  number: number;
  at: number;
  duration: number;
  status: number | null;
  response: Buffer | null;
  errorCode: string | null;
  error: string | null;
}

export interface OutboxRow {
  id: string;
  channel: Channel;
  type: string;
  actor: string | null;
  orderingKey: string | null;
  deliverAt: number | null;
  bytes: Buffer;
  headers: string | null;
  createdAt: number;
}

export interface EventTypeRow {
  name: string;
  description: string | null;
  schema: string | null;
  example: string | null;
  createdAt: number;
}

export interface SourceRow {
  id: number;
  slug: string | null;
  name: string;
  provider: string;
  active: Flag;
  settings: string;
  secrets: string;
  version: number;
  createdAt: number;
  updatedAt: number;
}

/** Requests that a source turned away. The rest of the row tells of the last of the `count`. */
export interface RejectionRow {
  id: number;
  sourceId: number;
  reason: string;
  detail: string;
  count: number;
  at: number;
  address: string | null;
  userAgent: string | null;
}

export interface RecoveryRow {
  id: string;
  subscriptionId: string;
  channel: Channel;
  since: number;
  until: number;
  includeMissed: Flag;
  state: "running" | "done" | "cancelled";
  /** The last message or delivery looked at. */
  cursor: string;
  total: number;
  scanned: number;
  queued: number;
  createdAt: number;
  finishedAt: number | null;
}

export interface AuditRow {
  id: string;
  at: number;
  actor: string;
  action: string;
  tenant: string | null;
  subject: string;
  detail: string | null;
}

export interface ApiKeyRow {
  id: string;
  hash: string;
  name: string;
  access: "admin" | "emit" | "read";
  tenant: string | null;
  createdAt: number;
  revokedAt: number | null;
}

export interface KeyRow {
  channel: Channel;
  key: string;
  digest: string;
  messageId: string;
  createdAt: number;
}

/** Whether the row is in the indexes that lists use. See `Dialect.catchUp`. */
interface Listed {
  listed: Generated<Flag>;
}

export interface Tables {
  migrations: { version: number; name: string; breaking: Flag; appliedAt: number };
  meta: { name: string; value: string };
  eventTypes: EventTypeRow;
  channels: { name: Channel; version: string };
  subscriptions: SubscriptionRow & { [Column in keyof HealthColumns]: Generated<HealthColumns[Column]> };
  messages: MessageRow & Listed;
  payloads: { id: string; type: string | null; bytes: Buffer; headers: string | null };

  deliveries: DeliveryRow & Success & Listed;
  queue: QueueRow;
  attempts: AttemptRow;
  outbox: OutboxRow & { position: Generated<number>; error: Generated<string | null> };
  recoveries: RecoveryRow;
  sources: Omit<SourceRow, "id"> & { id: Generated<number> };
  events: { id: Generated<number>; sourceId: number; eventId: string | null; messageId: string; receivedAt: number };
  rejections: Omit<RejectionRow, "id"> & { id: Generated<number> };
  audit: AuditRow;
  apiKeys: ApiKeyRow;
}
