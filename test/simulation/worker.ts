import { createHttpTransport } from "../../src/egress/http-transport.js";
import type { Answer, Transport } from "../../src/egress/transport.js";
import { HookyardError } from "../../src/errors/hookyard-error.js";
import { type Clock, createHookyard, type Hookyard, type HookyardOptions, type Store } from "../../src/index.js";
import { settingFields } from "../../src/settings/settings.js";
import type { Connection, Statement } from "../../src/store/connection.js";
import { sqliteDialect } from "../../src/store/sqlite/dialect.js";
import { createStore } from "../../src/store/store.js";
import { SECRET_KEY } from "../support/hooks.js";
import { gate } from "../support/signals.js";
import { PENDING } from "./database.js";
import { type Endpoint, receive } from "./endpoints.js";
import type { World } from "./world.js";

export const TIMEOUT = 2000;
/** Each way. */
export const MAX_STORE_LATENCY = 3;

export type StoreFault = "before commit" | "after commit" | undefined;
export type WorkerOptions = HookyardOptions & { skew?: number };

const unavailable = () => new HookyardError("store_unavailable", "A simulated fault");

/** One process: the real engine and SQL, whose every contact with time, the database or a receiver goes through here. */
export class Worker {
  readonly hooks: Hookyard;
  readonly store: Store;
  readonly logs: string[] = [];
  /** Timers that would keep the process alive. */
  timers = 0;
  storeFault: (statements: Statement[]) => StoreFault = () => undefined;
  readonly #world: World;
  readonly #crash = gate();
  #crashed = false;
  #held: (() => void)[] | undefined;

  constructor(world: World, { skew = 0, ...options }: WorkerOptions = {}) {
    this.#world = world;
    const clock = this.#clock(skew);
    const log = (_: object, message: string) => this.logs.push(message);
    // Leases and due times follow the database's clock, which a worker's skew does not touch.
    const dialect = { ...sqliteDialect(":memory:", this.#clock(0)), connection: this.#connection() };
    this.store = this.#watchLeases(createStore(dialect, { migrate: true }));
    this.hooks = createHookyard({
      secretKey: SECRET_KEY,
      eventTypes: ["invoice.paid"],
      timeout: TIMEOUT,
      retrySchedule: ["1s", "2s", "4s"],
      pollInterval: "1s",
      logger: { info: log, warn: log, error: log },
      clock,
      random: world.random.next,
      store: this.store,
      transport: this.#transport(clock),
      ...options,
    }) as Hookyard;
  }

  crash() {
    this.#crashed = true;
    this.#crash.open();
    this.#world.disturb("crash", this);
  }

  /** Like SIGSTOP: what it has asked for goes on, and it hears of nothing until the pause is over. */
  async pause(ms: number) {
    if (this.#held) return;
    const held: (() => void)[] = [];
    this.#held = held;
    this.#world.disturb("pause", this, ms);
    await this.#world.time.sleep(ms);
    this.#held = undefined;
    for (const callback of held) this.#hear(0, callback);
  }

  /** A call into this process, which fails if the process dies. */
  call<Value>(use: (hooks: Hookyard) => Promise<Value>) {
    return Promise.race([
      new Promise<void>((resolve) => this.#hear(0, resolve)).then(() => use(this.hooks)),
      this.#crash.opened.then(() => Promise.reject(unavailable())),
    ]);
  }

  #hear(after: number, callback: () => void) {
    return this.#world.time.after(after, () => {
      if (this.#held) this.#held.push(callback);
      else if (!this.#crashed) callback();
    });
  }

  #clock(skew: number): Clock {
    return {
      now: () => this.#world.wallClock + skew,
      elapsed: () => this.#world.time.now,
      after: (ms, callback) => {
        let isSet = true;
        this.timers++;
        const clear = () => {
          if (isSet) this.timers--;
          isSet = false;
          cancel();
        };
        // Like Node's, a timer takes at least a millisecond.
        const cancel = this.#hear(Math.max(ms, 1), () => {
          if (!isSet) return;
          clear();
          callback();
        });
        return clear;
      },
    };
  }

  #connection(): Connection {
    const { time, random, database } = this.#world;
    const ask = async <Value>(statements: Statement[], run: () => Value) => {
      if (this.#crashed) await new Promise(() => {});
      const fault = this.storeFault(statements);
      if (fault) this.#world.count(`store fault ${fault}`);
      await time.sleep(random.between(1, MAX_STORE_LATENCY));
      try {
        if (fault === "before commit") throw unavailable();
        const value = run();
        if (fault) throw unavailable();
        return value;
      } finally {
        await new Promise<void>((resolve) => this.#hear(random.between(1, MAX_STORE_LATENCY), resolve));
      }
    };
    const read = (statement: Statement) => ask([statement], () => database.execute(statement).rows);
    return {
      read,
      scan: read,
      write: (statements) => ask(statements, () => database.write(statements)),
      close: async () => {},
    };
  }

  #watchLeases(store: Store): Store {
    const { database, staleOutcomes } = this.#world;
    const settle: Store["settle"] = async (batch) => {
      const isStale = batch.settlements.map(({ deliveryId, lease }) => {
        const other = `SELECT 1 FROM ${PENDING} WHERE delivery_id = ? AND lease = ?`;
        return lease !== null && database.rows(other, deliveryId, lease).length === 0;
      });
      const applied = await store.settle(batch);
      for (const [index, stale] of isStale.entries()) if (stale) staleOutcomes.push({ applied: !!applied[index] });
      return applied;
    };
    return { ...store, settle };
  }

  /** Any name outside `hooks.test` goes through the real client and its address check, to a dialer that opens nothing. */
  #transport(clock: Clock): Transport {
    const world = this.#world;
    const defaults = Object.entries(settingFields).map(([name, field]) => [name, field.parse(undefined)]);
    const real = createHttpTransport({
      policy: Object.fromEntries(defaults),
      clock,
      timeout: TIMEOUT,
      resolver: async (hostname) => world.resolve(hostname),
      dialer: async ({ address }) => {
        world.dialled.push(address);
        throw new Error("refused by the simulation");
      },
    });
    const interrupts = new Set<() => void>();
    return {
      check: real.check,
      post: (post) =>
        new Promise<Answer>((resolve) => {
          if (this.#crashed) return;
          const { hostname } = new URL(post.origin);
          if (!hostname.endsWith(".hooks.test")) return void real.post(post).then(resolve);
          const endpoint = world.endpoints.find(({ name }) => hostname === `${name}.hooks.test`) as Endpoint;
          const { arrival, answer } = receive(endpoint, post, this, world.time.now);
          const interrupt = () => {
            if (world.time.now <= arrival.endsAt) Object.assign(arrival, { endsAt: world.time.now, status: undefined });
            resolve({ failure: { code: "interrupted", message: "Stopped" } });
          };
          interrupts.add(interrupt);
          this.#hear(arrival.endsAt - arrival.at, () => {
            interrupts.delete(interrupt);
            resolve(answer);
          });
        }),
      close: async () => {
        for (const interrupt of interrupts) interrupt();
        interrupts.clear();
        await real.close();
      },
    };
  }
}
