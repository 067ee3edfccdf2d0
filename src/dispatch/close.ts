import type { Range } from "../input/page.js";
import type { Statement } from "../store/connection.js";
import type { Next } from "../store/engine.js";
import type { Pending } from "../store/subjects/queue.js";
import { failureNotice } from "./notices.js";
import type { Services } from "./services.js";

export const CLOSED_AT_ONCE = 1000;

export type Closing = Extract<Next, { reason: unknown }>;

/** Ends pending deliveries without an attempt. Tells for each whether it did: a worker may have come first. */
export async function close(
  services: Services,
  pending: Pending[],
  next: Closing,
  alongside: Statement[] = [],
): Promise<boolean[]> {
  const notices = next.state === "failed" ? pending.map((each) => failureNotice(services, each, next.reason)) : [];
  const closed = await services.store.settle({
    settlements: pending.map((each) => ({ ...each, next })),
    before: [...alongside, ...notices.flatMap(({ statements }) => statements)],
  });
  for (const [index, { announce }] of notices.entries()) if (closed[index]) announce();
  return closed;
}

/** Closes all that `find` gives, newest first, in small transactions. */
export async function closeAll(
  services: Services,
  find: (range: Range<string>) => Promise<Pending[]>,
  next: Closing,
): Promise<void> {
  for (let before: string | undefined, more = true; more;) {
    const pending = await find({ before, limit: CLOSED_AT_ONCE });
    if (pending.length === 0) return;
    // One that a worker touched meanwhile is still pending, so its page is read again.
    if (!(await close(services, pending, next)).every(Boolean)) continue;
    before = pending.at(-1)?.deliveryId;
    more = pending.length === CLOSED_AT_ONCE;
  }
}
