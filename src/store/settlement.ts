import type { Settlement } from "./engine.js";

/** PostgreSQL leaves room on a delivery's page for about this much. More would move the row, and touch its indexes. */
const SHORT_RESPONSE = 64;

/**
 * The attempt that goes in the delivery's row, which is written then anyway: a success with a short response. Most
 * deliveries have no other. If its lease is lost it may not touch that row, and gets one in `attempts` like the rest.
 */
export function successOf({ next, attempt }: Settlement): Settlement["attempt"] {
  return next.state === "delivered" && (attempt?.response?.length ?? 0) <= SHORT_RESPONSE ? attempt : undefined;
}

export function reasonOf({ next }: Settlement): string | null {
  return "reason" in next ? next.reason : null;
}
