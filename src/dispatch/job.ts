import type { Leased } from "../store/engine.js";
import type { Content } from "../store/subjects/messages.js";
import type { StoredSubscription } from "../store/subjects/subscriptions.js";

/** How much longer than its attempt's timeout a lease lasts: time to start the attempt and to record it. */
export const LEASE_MARGIN = 10_000;

/** A leased delivery, with all that its attempt needs. */
export interface Job extends Leased {
  lease: string;
  /** False where it was handed over. */
  claimed: boolean;
  /** On `clock.elapsed()`, and never later than the lease really ends. */
  leaseEndsAt: number;
  subscription: StoredSubscription;
  /** Undefined if the payload has been erased. */
  content: Content | undefined;
  /** A ping that tests a paused subscription's endpoint. */
  despitePause?: true;
}
