import { z } from "zod";
import type { Context } from "../access/context.js";
import { Periodic, type Task } from "../dispatch/periodic.js";
import { durationField } from "../input/fields.js";
import { parseInput } from "../input/parse.js";
import { wrongSecretKey } from "../secrets/vault.js";
import { DAY, type Duration, MINUTE } from "../time/duration.js";

export interface LifecycleCalls {
  /** Opens the database and starts the workers. Without it, emitting and receiving still store. */
  start(): Promise<void>;
  /**
   * Works off what is due and returns: for scripts, cron and serverless hosts. After `timeout` it starts nothing new,
   * and returns when what is in flight has ended.
   */
  drain(options?: { timeout?: Duration }): Promise<void>;
  /**
   * Waits up to `timeout` (20 s) for attempts in flight, and lets go of the database. What is pending stays pending.
   * Any later call opens the database again.
   */
  stop(options?: { timeout?: Duration }): Promise<void>;
}

export interface Work {
  /** Loads code that only workers need. */
  load: (() => Promise<unknown>) | undefined;
  /** Runs before the workers do, each time that they start. */
  prepare(): Promise<void>;
  /** Tasks that make deliveries due. A drain runs them to their end. */
  feeding: Task[];
  /** Tasks that keep the database in order. A drain gives them a little time, for hosts that never start. */
  upkeep: Task[];
}

const drainOptions = z.strictObject({ timeout: durationField(0, DAY).optional() });
const stopOptions = z.strictObject({ timeout: durationField(0, DAY).prefault("20s") });
const UPKEEP_PER_DRAIN_MS = 1000;
const TOLERATED_SKEW: number = MINUTE;

export class Lifecycle implements LifecycleCalls {
  readonly #context: Context;
  readonly #work: Work;
  readonly #periodics: Periodic[];
  readonly #drains = new Set<Promise<void>>();
  /** Starts and stops happen in the order that they were called. */
  #transition: Promise<unknown> = Promise.resolve();
  #started = false;
  /** Drains that may still start attempts, each as the function that ends its wait. */
  readonly #draining = new Set<() => void>();
  /** Ends the wait of drains that are past their timeout. */
  readonly #overdue = new Set<() => void>();
  #upkeepDueAt = 0;

  constructor(context: Context, work: Work) {
    this.#context = context;
    this.#work = work;
    this.#periodics = [...work.feeding, ...work.upkeep].map(
      (task) => new Periodic(task, context.clock, context.logger),
    );
  }

  start = (): Promise<void> =>
    this.#inTurn(async () => {
      if (this.#started) return;
      await this.open();
      this.#started = true;
      this.#updateActive();
      this.#context.dispatcher.startPolling();
      for (const periodic of this.#periodics) periodic.start();
    });

  drain = async (options: { timeout?: Duration } = {}): Promise<void> => {
    const { timeout } = parseInput(drainOptions, options);
    const { draining } = await this.#inTurn(async () => {
      if (!this.#started) await this.open();
      const draining = this.#drain(timeout).finally(() => this.#drains.delete(draining));
      this.#drains.add(draining);
      return { draining };
    });
    await draining;
  };

  stop = async (options: { timeout?: Duration } = {}): Promise<void> => {
    const { timeout } = parseInput(stopOptions, options);
    const { acceptor, dispatcher, store } = this.#context;
    await this.#inTurn(async () => {
      this.#started = false;
      this.#draining.clear();
      await Promise.all([dispatcher.stop(timeout), ...this.#periodics.map((periodic) => periodic.stop())]);
      await Promise.allSettled(this.#drains);
      await acceptor.flush();
      await this.#flushUpkeep();
      await store.close();
    });
  };

  /** Migrates, and checks the secret key and the clock. */
  async open(): Promise<void> {
    const { store, vault, clock, logger } = this.#context;
    // Together, since the database opens on another thread or machine.
    const [isOurKey] = await Promise.all([store.fingerprint.adopt(vault.fingerprint), this.#work.load?.()]);
    if (!isOurKey) throw wrongSecretKey();
    const skewMs = (await store.now()) - clock.now();
    if (Math.abs(skewMs) > TOLERATED_SKEW) {
      logger.warn(
        { skewMs },
        "This machine's clock differs from the database's. Receivers may refuse its signatures' timestamps",
      );
    }
    await this.#work.prepare();
  }

  #inTurn<Value>(change: () => Promise<Value>): Promise<Value> {
    const result = this.#transition.then(change);
    this.#transition = result.catch(() => {});
    return result;
  }

  #updateActive(): void {
    const active = this.#started || this.#draining.size > 0;
    this.#context.dispatcher.setActive(active);
    // Others go on starting attempts, so the dispatcher might never be idle.
    if (active) for (const release of this.#overdue) release();
  }

  async #drain(timeout: number | undefined): Promise<void> {
    const { acceptor, dispatcher, clock } = this.#context;
    const { promise: released, resolve: drain } = Promise.withResolvers<void>();
    const timeOut = (): void => {
      this.#draining.delete(drain);
      this.#overdue.add(drain);
      this.#updateActive();
    };
    const cancel = timeout === undefined ? undefined : clock.after(timeout, timeOut);
    this.#draining.add(drain);
    this.#updateActive();
    dispatcher.forgetFailure();
    try {
      for (let more = true; more && this.#draining.has(drain);) {
        const launched = dispatcher.launched;
        await acceptor.flush();
        await Promise.race([dispatcher.settled(), released]);
        if (!this.#draining.has(drain)) break;
        more = false;
        for (const task of this.#work.feeding) more = (await task.step()) === 0 || more;
        more = (await dispatcher.poll()) === 0 || more;
        await Promise.race([dispatcher.settled(), released]);
        more ||= dispatcher.launched !== launched;
      }
      if (!this.#started && this.#draining.has(drain)) await this.#keepUp();
      await this.#flushUpkeep();
    } finally {
      cancel?.();
      this.#draining.delete(drain);
      this.#overdue.delete(drain);
      this.#updateActive();
    }
  }

  async #flushUpkeep(): Promise<void> {
    await Promise.all(this.#work.upkeep.map((task) => task.flush?.()));
  }

  async #keepUp(): Promise<void> {
    const { clock } = this.#context;
    if (clock.elapsed() < this.#upkeepDueAt) return;
    for (const task of this.#work.upkeep) {
      const until = clock.elapsed() + UPKEEP_PER_DRAIN_MS;
      while ((await task.step()) !== undefined) if (clock.elapsed() > until) return;
    }
    this.#upkeepDueAt = clock.elapsed() + Math.max(...this.#work.upkeep.map(({ interval }) => interval));
  }
}
