import { FaultLog } from "../report/logger.js";
import { ownerOf } from "../store/channel.js";
import type { Leased, Next, Settlement } from "../store/engine.js";
import type { Cancel } from "../time/clock.js";
import type { Outcome } from "./attempt.js";
import { pauseGone, recordHealth } from "./health.js";
import { failureNotice, type Notice } from "./notices.js";
import type { Services } from "./services.js";

/** How long an outcome waits for others to share its commit. A crash in that time means a duplicate, never a loss. */
export const GATHER_MS = 50;
const RETRY_MS = 250;
const MAX_BATCH = 1024;
const MAX_UNWRITTEN = 8192;
const UNTRIED: Next = { state: "pending", wait: 0, refund: true };

/** Something waits for this outcome: an ordering key's next delivery, a limited slot, or a breaker. */
function isUrgent({ orderingKey, subscription, verdict }: Outcome): boolean {
  return orderingKey !== null || subscription.maxConcurrency !== null || verdict !== "success";
}

/** Writes outcomes in batches. A write that fails is tried again, so a request is not repeated for the database's sake. */
export class Recorder {
  readonly #services: Services;
  readonly #onWritten: (outcomes: Outcome[]) => void;
  readonly #faults: FaultLog;
  readonly #healthFaults: FaultLog;
  readonly #unwritten: Outcome[] = [];
  readonly #givenBack: Settlement[] = [];
  #writing: Promise<void> | undefined;
  #cancelTimer: Cancel | undefined;
  #urgent = false;
  #failing = false;

  constructor(services: Services, onWritten: (outcomes: Outcome[]) => void) {
    this.#services = services;
    this.#onWritten = onWritten;
    this.#faults = new FaultLog(services.logger, "Recording attempts");
    this.#healthFaults = new FaultLog(services.logger, "Recording subscriptions' health");
  }

  /** No more attempts should start until these are written. */
  get congested(): boolean {
    return this.#failing || this.#unwritten.length >= MAX_UNWRITTEN;
  }

  add(outcome: Outcome): void {
    this.#unwritten.push(outcome);
    if (!this.#urgent && isUrgent(outcome)) {
      this.#urgent = true;
      // At the end of this turn of the event loop, which may bring more.
      setImmediate(() => this.#schedule());
    } else if (!this.#urgent) {
      this.#schedule();
    }
  }

  /** Ends the leases of deliveries that never came to an attempt, and refunds what their claim counted. */
  giveBack(leased: Leased[], lease: string): void {
    for (const each of leased) this.#givenBack.push({ ...each, lease, next: UNTRIED });
    this.#schedule();
  }

  /** Resolves when nothing is unwritten. Rejects if a write fails, which keeps its outcomes for the next. */
  async flush(): Promise<void> {
    while (this.#hasUnwritten() || this.#writing) await this.#write();
  }

  /** Writes what it can within `ms`, trying at least once. Returns what it gave up on, whose leases will run out. */
  async finish(ms: number): Promise<Outcome[]> {
    const { clock } = this.#services;
    const until = clock.elapsed() + ms;
    for (;;) {
      try {
        await this.flush();
        return [];
      } catch {
        if (clock.elapsed() + RETRY_MS > until) return this.#abandon();
        await new Promise<void>((resolve) => clock.after(RETRY_MS, resolve));
      }
    }
  }

  #abandon(): Outcome[] {
    this.#clearTimer();
    this.#failing = false;
    this.#givenBack.length = 0;
    return this.#unwritten.splice(0);
  }

  #hasUnwritten(): boolean {
    return this.#unwritten.length > 0 || this.#givenBack.length > 0;
  }

  #clearTimer(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }

  #schedule(): void {
    if (this.#writing || !this.#hasUnwritten()) return;
    const write = (): void => void this.#write().catch(() => {});
    if (!this.#failing && (this.#urgent || this.#unwritten.length >= MAX_BATCH)) write();
    else this.#cancelTimer ??= this.#services.clock.after(this.#failing ? RETRY_MS : GATHER_MS, write);
  }

  #write(): Promise<void> {
    this.#clearTimer();
    this.#writing ??= this.#writeBatch().finally(() => {
      this.#writing = undefined;
      this.#schedule();
    });
    return this.#writing;
  }

  async #writeBatch(): Promise<void> {
    const outcomes = this.#unwritten.slice(0, MAX_BATCH);
    const settlements = (outcomes as Settlement[]).concat(this.#givenBack);
    this.#urgent = false;
    const notices = outcomes.map((outcome) => this.#noticeOf(outcome));
    let applied: boolean[];
    try {
      await pauseGone(this.#services, outcomes);
      // Health first, so that a breaker is open by the time that the failures which opened it are due again.
      const health = this.#failing ? undefined : this.#recordHealth(outcomes);
      if (outcomes.some(({ verdict }) => verdict === "outage")) await health;
      const before = notices.filter((each) => each !== undefined).flatMap(({ statements }) => statements);
      [applied] = await Promise.all([this.#services.store.settle({ settlements, before }), health]);
    } catch (error) {
      this.#failing = true;
      this.#faults.failed(error);
      this.#onWritten([]);
      throw error;
    }
    this.#failing = false;
    this.#faults.succeeded();
    this.#unwritten.splice(0, outcomes.length);
    this.#givenBack.splice(0, settlements.length - outcomes.length);
    outcomes.forEach((outcome, index) => {
      if (!applied[index]) return;
      this.#announce(outcome);
      notices[index]?.announce();
    });
    this.#onWritten(outcomes);
  }

  /** Not tried again: counting an outage twice would be worse than missing one, which the next attempt makes up for. */
  #recordHealth(outcomes: Outcome[]): Promise<void> {
    return recordHealth(this.#services, outcomes).then(
      () => this.#healthFaults.succeeded(),
      (error: unknown) => this.#healthFaults.failed(error),
    );
  }

  #noticeOf(outcome: Outcome): Notice | undefined {
    if (outcome.next.state !== "failed") return undefined;
    return failureNotice(
      this.#services,
      { ...outcome, channel: outcome.subscription.channel },
      outcome.next.reason,
      outcome.attempt,
    );
  }

  #announce({ deliveryId, messageId, subscriptionId, subscription, type, attempt, next }: Outcome): void {
    if (!attempt) return;
    const { number, at, duration, status, errorCode, error } = attempt;
    const { tenant, sourceId } = ownerOf(subscription.channel);
    this.#services.events.emit("attempt", {
      deliveryId,
      messageId,
      subscriptionId,
      tenant,
      sourceId,
      type,
      number,
      at: new Date(at),
      durationMs: duration,
      status,
      errorCode,
      error,
      state: next.state,
    });
  }
}
