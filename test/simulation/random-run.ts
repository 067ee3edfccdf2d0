import { expect } from "vitest";
import { DAY } from "../../src/time/duration.js";
import { PENDING } from "./database.js";
import { type Endpoint, type EndpointPlan, NEVER, type Reply } from "./endpoints.js";
import { violations } from "./invariants.js";
import { Worker } from "./worker.js";
import { PUBLIC_ADDRESS, SOURCE_SECRET, World } from "./world.js";

const STORM = 30_000;
const REFUSED_ADDRESSES = ["127.0.0.1", "10.0.0.7", "169.254.0.7", "::1"];

/** One seed's story: a storm of faults under traffic, then a calm in which all that is owed must arrive. */
class RandomRun {
  readonly world: World;
  readonly #hasFaults: boolean;
  #stormy = true;
  #sourceId = 0;

  constructor(seed: number) {
    this.world = new World(seed);
    // Some seeds leave the workers alone, so that no duplicate or broken limit has an excuse.
    this.#hasFaults = seed % 5 !== 0;
  }

  run() {
    return this.world.run([{}, { skew: 2000 }, { skew: -2000 }], async (...workers) => {
      const { world } = this;
      const healthy = await this.#subscribeAll();
      for (const worker of workers) await this.#start(worker);
      world.time.after(STORM, () => {
        this.#stormy = false;
      });
      await Promise.all([...this.#traffic(), ...this.#administration(healthy), ...this.#faults()]);

      expect(await world.until(() => world.owed() === 0), "the queue is worked off").toBe(true);
      await world.until(() => world.disturbances.every(({ to }) => to < world.time.now - 1000));
      const { body } = await world.emit();
      const arrives = () => healthy.arrivals.some((arrival) => arrival.body.toString() === body);
      expect(await world.until(arrives, 200), "a healthy endpoint does not wait for broken ones").toBe(true);
      await world.until(() => world.owed() === 0);
      await this.#expireTheRest();
      const broken = violations(world);
      if (broken.length > 0) throw new Error(`Broken promises:\n${broken.slice(0, 20).join("\n")}`);
    });
  }

  async #subscribeAll() {
    const { world } = this;
    const { random } = world;
    const quick = (): Reply => ({ after: random.between(2, 40), status: 200 });
    const unsteady = (kind: string, odds: number, reply: () => Reply, settings = {}): EndpointPlan => ({
      kind: "unsteady",
      settings,
      reply: () => {
        if (!this.#stormy || !random.chance(odds)) return quick();
        world.count(kind);
        return reply();
      },
    });
    const flaky = (settings = {}) =>
      unsteady(
        "flaky answer",
        0.25,
        () => random.pick([{ after: 5, status: 500 }, { after: 5, status: 503 }, { after: 9 }, NEVER]),
        settings,
      );
    const slow = (settings = {}) =>
      unsteady("slow answer", 0.8, () => ({ after: random.between(200, 2200), status: 200 }), settings);
    const source = await world.insist((hooks) => hooks.createSource({ name: "provider", secret: SOURCE_SECRET }));
    this.#sourceId = source?.id as number;

    await world.subscribe("flaky", flaky());
    await world.subscribe("ordered", flaky({ ordered: true }));
    await world.subscribe("narrow", slow({ maxConcurrency: random.between(1, 3), ordered: random.chance(0.3) }));
    await world.subscribe("paced", flaky({ rateLimit: random.between(2, 5) }));
    await world.subscribe("forwarded", { kind: "healthy", reply: quick, settings: { sourceId: this.#sourceId } });
    const reply = random.pick([NEVER, NEVER, { after: 5, status: 500 }, { after: 5, status: 410 }]);
    await world.subscribe("broken", { kind: "broken", reply: () => reply });

    // If this were saved, the dialer's log would show it.
    const literal = world.subscribe("literal", { kind: "broken", reply: () => NEVER }, "https://10.0.0.7/");
    await literal.catch(({ code }) => expect(code).toBe("address_refused"));
    await world.subscribe("rebinding", { kind: "broken", reply: () => NEVER }, "https://rebinding.test/");
    world.resolve = (hostname) => {
      if (hostname !== "rebinding.test" || random.chance(0.5)) return [PUBLIC_ADDRESS];
      world.count("refused address");
      return [PUBLIC_ADDRESS, random.pick(REFUSED_ADDRESSES)].slice(random.between(0, 1));
    };
    return world.subscribe("healthy", { kind: "healthy", reply: quick });
  }

  async #start(worker: Worker) {
    const { random } = this.world;
    await worker.hooks.start();
    worker.storeFault = () => {
      const { disturbances, time } = this.world;
      if (disturbances.some((each) => each.kind === "store outage" && each.worker === worker && time.now < each.to))
        return "before commit";
      if (!this.#hasFaults || !this.#stormy || !random.chance(0.02)) return undefined;
      return random.pick(["before commit", "after commit"] as const);
    };
  }

  /** Repeats `act` through the storm, about every `ms`. */
  async #every(ms: number, act: () => unknown) {
    const { time, random } = this.world;
    for (await time.sleep(random.between(0, 2 * ms)); this.#stormy; await time.sleep(random.between(0, 2 * ms)))
      await act();
  }

  #traffic() {
    const { world } = this;
    const { random } = world;
    const burst = () => Array.from({ length: random.between(1, 8) }, () => world.emit({ insist: random.chance(0.5) }));
    return [
      this.#every(4000, () => Promise.all(burst())),
      ...["a", "b"].map((orderingKey) =>
        this.#every(1500, () => world.emit({ orderingKey, insist: random.chance(0.7) })),
      ),
      this.#every(3000, () => world.provide(this.#sourceId, random.between(1, 3))),
    ];
  }

  #administration(healthy: Endpoint) {
    const { world } = this;
    const { random, time } = world;
    let visitors = 0;
    const purge = async () => {
      const worker = random.pick(world.workers);
      const messages = () => world.database.rows("SELECT 1 FROM hookyard_messages WHERE created_at < ?", cutoff).length;
      const cutoff = world.wallClock - 1000;
      const before = messages();
      await worker.call(() => worker.store.purge.messages({ cutoff, after: "" })).catch(() => {});
      if (messages() < before) world.count("purge");
    };
    return [
      this.#every(6000, () => world.rotate(healthy, random.pick([0, 60_000]))),
      this.#every(4000, purge),
      this.#every(5000, async () => {
        const reply = () => ({ after: random.between(2, 1500), status: random.pick([200, 500]) });
        const visitor = await world.subscribe(`visitor-${visitors++}`, { kind: "unsteady", reply });
        await time.sleep(random.between(500, 5000));
        await world.revoke(visitor);
      }),
    ];
  }

  #faults() {
    if (!this.#hasFaults) return [];
    const { world } = this;
    const { random, workers } = world;
    const restarting = new Set<Worker>();
    const replace = async (end: (worker: Worker) => unknown) => {
      const worker = random.pick(workers);
      if (restarting.has(worker)) return;
      restarting.add(worker);
      await end(worker);
      const next = new Worker(world, { skew: random.between(-2000, 2000) });
      await this.#start(next);
      workers[workers.indexOf(worker)] = next;
    };
    const stop = async (worker: Worker) => {
      const timeout = random.pick([0, 5000]);
      // A stop with no time to repeat a failed write loses outcomes, as a crash does.
      await worker.call((hooks) => hooks.stop({ timeout }));
      if (worker.logs.some((line) => line.includes("unrecorded"))) world.disturb("crash", worker);
      world.count("stop");
    };
    return [
      this.#every(8000, () => replace((worker) => worker.crash())),
      this.#every(12_000, () => replace(stop)),
      this.#every(6000, () => void random.pick(workers).pause(random.pick([300, 3000, 9000, 16_000]))),
      this.#every(15_000, () => world.disturb("store outage", random.pick(workers), random.between(500, 15_000))),
      // In only some seeds, since a jump excuses much that happens around it.
      random.chance(0.4) && this.#every(12_000, () => world.setClockOffset(random.between(-15_000, 15_000))),
    ];
  }

  /** What the broken endpoints are still owed must end visibly once it has outlived the retention. */
  async #expireTheRest() {
    const { world } = this;
    for (const worker of world.workers) {
      await worker.hooks.stop();
      expect(worker.timers, "timers left after a stop").toBe(0);
    }
    await world.time.sleep(20_000);
    await new Worker(world).hooks.drain({ timeout: "1s" });
    world.setClockOffset(31 * DAY);
    const sweeper = new Worker(world);
    await sweeper.hooks.start();
    await world.until(() => world.database.rows(`SELECT 1 FROM ${PENDING}`).length === 0);
    await sweeper.hooks.stop();
  }
}

export async function randomRun(seed: number) {
  const run = new RandomRun(seed);
  try {
    await run.run();
    return run.world;
  } catch (error) {
    (error as Error).message =
      `Replay with SEED=${seed} npx vitest run test/simulation/seeds: ${(error as Error).message}`;
    throw error;
  } finally {
    run.world.database.sqlite.close();
  }
}

const TROUBLES = [
  ...["store fault before commit", "store fault after commit", "store outage", "crash", "stop", "pause", "clock jump"],
  ...["rotation", "revocation", "purge", "flaky answer", "slow answer", "refused address", "allowed address"],
  ...["stale outcome", "duplicate", "rate limit reached", "concurrency limit reached"],
];

/** Runs the seeds, and gives how often each kind of trouble came about. A kind that never did proves nothing. */
export async function runSeeds(first: number, count: number) {
  const totals: Record<string, number> = {};
  for (let seed = first; seed < first + count; seed++) {
    const { counts, staleOutcomes, dialled, sent } = await randomRun(seed);
    const all = {
      ...counts,
      "stale outcome": staleOutcomes.length,
      "allowed address": dialled.length,
      sent: sent.length,
    };
    for (const [kind, times] of Object.entries(all)) totals[kind] = (totals[kind] ?? 0) + times;
  }
  expect(
    TROUBLES.filter((kind) => !totals[kind]),
    "troubles that never came about",
  ).toEqual([]);
  return totals;
}
