import { DAY, HOUR, MINUTE } from "../time/duration.js";
import { CLOSED_AT_ONCE, close } from "./close.js";
import type { Task } from "./periodic.js";
import type { Services } from "./services.js";

const MIN_DEDUP_AGE: number = 90 * DAY;
const MIN_AUDIT_AGE: number = 365 * DAY;
/** By then, a replica that was running would have given the write up itself. */
const STALLED_AFTER = 20_000;

/** How many times as long as a step took the rest after it lasts: more for each 1,000 messages a second that come in. */
const REST = { least: 2, most: 9 };

/** How far the purge of messages has come, and when it last began from the oldest. */
interface Progress {
  after: string;
  begunAt: number;
}

/** One pass over all that has aged out. It yields after each small transaction. */
async function* sweep(services: Services, progress: Progress): AsyncGenerator<void> {
  const { store, settings, logger } = services;
  // First, since their locks could hold up the rest.
  const stalled = await store.purge.stalledTransactions(STALLED_AFTER);
  if (stalled > 0)
    logger.warn({ transactions: stalled }, "Ended transactions that a frozen replica had left half sent");
  const now = await store.now();
  const cutoff = now - settings.retention;

  for (let overdue = await store.queue.overdue(cutoff, CLOSED_AT_ONCE); overdue.length > 0;) {
    await close(services, overdue, { state: "failed", reason: "expired" });
    yield;
    overdue = await store.queue.overdue(cutoff, CLOSED_AT_ONCE);
  }
  // Old messages that must stay can number millions after an outage, so most passes look only at those newly aged.
  if (Math.abs(now - progress.begunAt) >= Math.min(HOUR, settings.retention / 2))
    Object.assign(progress, { after: "", begunAt: now });
  for (;;) {
    const after = await store.purge.messages({ cutoff, after: progress.after });
    if (after === undefined) break;
    progress.after = after;
    yield;
  }
  while (await store.purge.blanks(cutoff)) yield;
  while (await store.purge.dedupKeys(Math.min(cutoff, now - MIN_DEDUP_AGE))) yield;
  while (await store.purge.audit(Math.min(cutoff, now - MIN_AUDIT_AGE))) yield;
  while (await store.purge.leftovers(cutoff)) yield;
}

/** Expires deliveries that have been pending for a whole retention, and purges history older than one. */
export function retentionTask(services: Services): Task {
  const { clock, settings, events } = services;
  let traffic = { messages: 0, since: clock.elapsed() };
  events.on("accepted", () => traffic.messages++);
  const progress: Progress = { after: "", begunAt: 0 };
  let pass: AsyncGenerator<void> | undefined;
  return {
    name: "Purging history",
    interval: Math.min(MINUTE, settings.retention / 2),
    async step(): Promise<number | undefined> {
      const startedAt = clock.elapsed();
      const current = pass ?? sweep(services, progress);
      pass = undefined;
      if ((await current.next()).done) return undefined;
      pass = current;
      const endedAt = clock.elapsed();
      const perMs = traffic.messages / Math.max(endedAt - traffic.since, 1);
      traffic = { messages: 0, since: endedAt };
      // A peak gets the database nearly to itself, and the purge catches up afterwards.
      return Math.min(REST.least + perMs, REST.most) * (endedAt - startedAt);
    },
  };
}
