import { setMaxListeners } from "node:events";
import type { Channel } from "../store/channel.js";
import type { Backlog } from "../store/subjects/queue.js";
import type { StoredSubscription } from "../store/subjects/subscriptions.js";
import { finishesWithin } from "../time/clock.js";
import { MINUTE } from "../time/duration.js";
import { Attempter, type Outcome } from "./attempt.js";
import { Claimer } from "./claimer.js";
import { CLOSED_AT_ONCE, close } from "./close.js";
import type { Handler } from "./handler.js";
import type { Job } from "./job.js";
import { Periodic } from "./periodic.js";
import { Recorder } from "./recorder.js";
import type { Services } from "./services.js";
import { DEFAULT_CEILING, type Lane, Slots } from "./slots.js";
import { Starter } from "./starter.js";

/** A slot kept for a delivery that is being stored already leased. Exactly one of the two must be called. */
export interface Reservation {
  launch(job: Job): void;
  cancel(): void;
}

const UNCLAIMED_AFTER: number = MINUTE;
const UNCLAIMED_REPORT_EVERY: number = 10 * MINUTE;

function stopController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Runs attempts: for deliveries handed over as they are stored, and for those that polling finds. */
export class Dispatcher {
  /** Counts attempts started, so that a drain can tell whether a round did anything. */
  launched = 0;
  readonly #services: Services;
  readonly #slots: Slots;
  readonly #attempter: Attempter;
  readonly #claimer: Claimer;
  readonly #recorder: Recorder;
  readonly #poller: Periodic;
  readonly #starter = new Starter({ least: 8, favoursNewest: false });
  /** A lane that has earned no second slot probably needs a new connection, which costs many attempts' time. */
  readonly #unprovenStarter = new Starter({ least: 2, favoursNewest: true });
  readonly #reportedAt = new Map<string, number>();
  #idleWaiters: (() => void)[] = [];
  #stopping: AbortController = stopController();
  #active = false;

  constructor(services: Services) {
    const { settings, clock, logger } = services;
    this.#services = services;
    this.#slots = new Slots(settings, clock);
    this.#attempter = new Attempter(services);
    this.#recorder = new Recorder(services, (outcomes) => this.#onWritten(outcomes));
    this.#claimer = new Claimer(services, this.#slots, {
      mayClaim: () => this.#mayStart(),
      launch: (lane, size, job, onStart) => this.#launch(lane, size, job, onStart),
      giveBack: (leased, lease) => this.#recorder.giveBack(leased, lease),
      changed: () => this.#notifyIfIdle(),
    });
    this.#poller = new Periodic(
      { name: "Polling for due deliveries", interval: settings.pollInterval, step: () => this.poll() },
      clock,
      logger,
    );
  }

  /** The functions of this process. Only a process that has a channel's function takes its deliveries. */
  get handlers(): Map<Channel, Handler> {
    return this.#attempter.handlers;
  }

  /** Whether attempts may start. */
  setActive(active: boolean): void {
    this.#active = active;
    if (!active) this.#claimer.clear();
    this.#notifyIfIdle();
  }

  startPolling(): void {
    this.#poller.start();
  }

  /** A slot, if the delivery can be sent the moment that it is stored: nothing is ahead of it, and no limit applies. */
  reserve(subscription: StoredSubscription, size: number): Reservation | undefined {
    if (!this.#mayStart() || !this.#takes(subscription)) return undefined;
    if (subscription.rateLimit !== null || subscription.maxConcurrency !== null || subscription.probeAt !== null)
      return undefined;
    const lane = this.#slots.lane(subscription.id, subscription.channel);
    if (lane.hasBacklog || lane.suspect || !this.#slots.take(lane, size)) return undefined;
    return { launch: (job) => this.#launch(lane, size, job), cancel: () => this.#release(lane, size) };
  }

  /** A slot for a ping to a paused subscription. No claim would take it, so it can only be handed over. */
  reserveDespitePause({ id, channel }: StoredSubscription, size: number): Reservation | undefined {
    const lane = this.#slots.lane(id, channel);
    if (!this.#mayStart() || !this.#slots.take(lane, size)) return undefined;
    return {
      launch: (job) => this.#launch(lane, size, { ...job, despitePause: true }),
      cancel: () => this.#release(lane, size),
    };
  }

  /** The subscription has deliveries ready. This only saves waiting for the next poll. */
  wake(subscription: StoredSubscription, size?: number): void {
    if (this.#active && this.#takes(subscription)) this.#wake(subscription.id, subscription.channel, size);
  }

  /** Something falls due in this many milliseconds. */
  expect(ms: number): void {
    this.#poller.within(ms);
  }

  /** Looks for due deliveries once, and tells how long the next look can wait. */
  async poll(): Promise<number> {
    const { store, settings, clock } = this.#services;
    const startedAt = clock.elapsed();
    const { now, backlogs, nextIn } = await store.queue.poll();
    // Thousands of backlogs make a poll costly, and then there is work enough without it.
    const pause = backlogs.length > 1000 ? 10 * (clock.elapsed() - startedAt) : 0;
    for (const backlog of backlogs) {
      const { subscriptionId, channel, state, isHandler, size } = backlog;
      if (channel === null || state === "revoked") await this.#cancelStrays(subscriptionId);
      else if (isHandler && !this.handlers.has(channel)) this.#reportUnclaimed(backlog, now);
      else if (this.#active) this.#wake(subscriptionId, channel, size);
    }
    return Math.max(Math.min(nextIn ?? settings.pollInterval, settings.pollInterval), pause);
  }

  /** Keeps a claim that failed before now from failing `settled`. */
  forgetFailure(): void {
    this.#claimer.error = undefined;
  }

  /** Resolves when nothing is in flight or left to claim, and every outcome is written. Rejects if the store fails. */
  async settled(): Promise<void> {
    do {
      await this.#idle();
      await this.#recorder.flush();
    } while (!this.#isIdle());
    if (this.#claimer.error) throw this.#claimer.error;
  }

  /** Waits up to `timeout` for attempts in flight, then interrupts them. Their deliveries stay pending. */
  async stop(timeout: number): Promise<void> {
    const { clock, transport, logger } = this.#services;
    const deadline = clock.elapsed() + timeout;
    this.setActive(false);
    const polling = this.#poller.stop();
    if (!(await finishesWithin(clock, timeout, this.#idle()))) this.#stopping.abort();
    await transport.close();
    await Promise.all([polling, this.#idle()]);
    const abandoned = await this.#recorder.finish(deadline - clock.elapsed());
    if (abandoned.length > 0) {
      this.#onWritten(abandoned);
      logger.error(
        { attempts: abandoned.length },
        "Stopped with attempts unrecorded. Their deliveries will be sent again",
      );
    }
    this.#stopping = stopController();
  }

  #mayStart(): boolean {
    return this.#active && !this.#recorder.congested;
  }

  #takes({ state, url, channel }: StoredSubscription): boolean {
    return state === "active" && (url !== null || this.handlers.has(channel));
  }

  #wake(subscriptionId: string, channel: Channel, size: number | undefined): void {
    const lane = this.#slots.lane(subscriptionId, channel);
    lane.size = size ?? lane.size;
    this.#claimer.wake(lane);
  }

  #launch(lane: Lane, reservedSize: number, job: Job, onStart?: () => void): void {
    const size = job.content?.bytes.length ?? 0;
    this.#slots.resize(lane, reservedSize, size);
    lane.size = size;
    this.launched++;
    (lane.limit === 1 ? this.#unprovenStarter : this.#starter).start(() => {
      onStart?.();
      void this.#attempt(lane, size, job);
    });
  }

  async #attempt(lane: Lane, size: number, job: Job): Promise<void> {
    const outcome = await this.#attempter.attempt(job, this.#stopping.signal);
    if (outcome.verdict) this.#slots.learn(lane, outcome.verdict, job.subscription.maxConcurrency ?? DEFAULT_CEILING);
    // After a failure the store must know first: its breaker or a pause may forbid the next attempt.
    if (outcome.verdict !== "success") lane.unrecorded++;
    this.#recorder.add(outcome);
    this.#release(lane, size);
  }

  #release(lane: Lane, size: number): void {
    this.#slots.give(lane, size);
    this.#claimer.resume(lane);
    this.#notifyIfIdle();
  }

  #onWritten(outcomes: Outcome[]): void {
    for (const { subscription, orderingKey, verdict, next } of outcomes) {
      const wait = next.state === "pending" ? next.wait : undefined;
      if (wait) this.expect(wait);
      if (verdict !== "success") {
        const lane = this.#slots.lane(subscription.id, subscription.channel);
        lane.unrecorded--;
        this.#claimer.resume(lane);
      }
      const madeWay = orderingKey !== null || subscription.maxConcurrency !== null || subscription.probeAt !== null;
      if (wait === 0 || madeWay) this.wake(subscription);
    }
    this.#claimer.resume();
    this.#notifyIfIdle();
  }

  /** A delivery stored just as its subscription was revoked, or left by a revoke that was cut short. */
  async #cancelStrays(subscriptionId: string): Promise<void> {
    const pending = await this.#services.store.queue.ofSubscription(subscriptionId, {
      before: undefined,
      limit: CLOSED_AT_ONCE,
    });
    if (pending.length > 0) await close(this.#services, pending, { state: "cancelled", reason: "revoked" });
  }

  #reportUnclaimed({ subscriptionId, channel, dueAt }: Backlog, now: number): void {
    if (now - dueAt < UNCLAIMED_AFTER || now - (this.#reportedAt.get(subscriptionId) ?? 0) < UNCLAIMED_REPORT_EVERY)
      return;
    this.#reportedAt.set(subscriptionId, now);
    this.#services.logger.warn(
      { subscriptionId, channel, dueSince: new Date(dueAt) },
      "Events are waiting for a source's onEvent function, and no started process is working them off",
    );
  }

  #isIdle(): boolean {
    return this.#slots.inFlight === 0 && !this.#claimer.busy;
  }

  #idle(): Promise<void> {
    return this.#isIdle() ? Promise.resolve() : new Promise((resolve) => this.#idleWaiters.push(resolve));
  }

  #notifyIfIdle(): void {
    if (this.#idleWaiters.length === 0 || !this.#isIdle()) return;
    for (const resolve of this.#idleWaiters) resolve();
    this.#idleWaiters = [];
  }
}
