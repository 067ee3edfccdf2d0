import { createHmac } from "node:crypto";
import { type Hookyard, rawJson } from "../../src/index.js";
import { PENDING, SharedDatabase } from "./database.js";
import type { Endpoint, EndpointPlan } from "./endpoints.js";
import { seeded, Timeline } from "./timeline.js";
import { Worker, type WorkerOptions } from "./worker.js";

/** Only ever given to the simulation's dialer, which opens nothing. */
export const PUBLIC_ADDRESS = "93.184.216.34";
export const SOURCE_SECRET = "the simulated provider's secret";
const START = Date.UTC(2030, 0, 1);
const NOT_YET = Number.POSITIVE_INFINITY;

/** A line of a producer's own log. */
export interface Sent {
  body: string;
  via: "emit" | "source";
  orderingKey?: string | undefined;
  startedAt: number;
  acknowledgedAt: number;
  /** What each acknowledgement called it: a message's id, or an event's. */
  ids: (string | number)[];
}

export interface Disturbance {
  kind: "crash" | "pause" | "store outage" | "clock jump";
  /** Undefined where it hit them all. */
  worker: Worker | undefined;
  from: number;
  to: number;
}

/** Workers, receivers and producers around one database, with the logs that the invariants are checked from. */
export class World {
  readonly time = new Timeline();
  readonly database = new SharedDatabase();
  readonly random: ReturnType<typeof seeded>;
  readonly workers: Worker[] = [];
  readonly endpoints: Endpoint[] = [];
  readonly sent: Sent[] = [];
  readonly dialled: string[] = [];
  readonly disturbances: Disturbance[] = [];
  readonly staleOutcomes: { applied: boolean }[] = [];
  /** How often each kind of trouble came about. */
  readonly counts: Record<string, number> = {};
  resolve: (hostname: string) => string[] = () => [PUBLIC_ADDRESS];
  #clockOffset = 0;
  #secrets = 0;

  constructor(seed = 1) {
    this.random = seeded(seed);
  }

  get wallClock() {
    return START + this.time.now + this.#clockOffset;
  }

  /** Runs `script` in virtual time, with workers that are not started yet. */
  run<Value>(options: WorkerOptions[], script: (...workers: Worker[]) => Promise<Value>) {
    return this.time.run(async () => {
      this.workers.push(...options.map((each) => new Worker(this, each)));
      await this.workers[0]?.store.migrate();
      this.database.keepEndings();
      return script(...this.workers);
    });
  }

  count(kind: string) {
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
  }

  disturb(kind: Disturbance["kind"], worker: Worker | undefined, ms = 0) {
    this.count(kind);
    this.disturbances.push({ kind, worker, from: this.time.now, to: this.time.now + ms });
  }

  setClockOffset(ms: number) {
    this.#clockOffset = ms;
    this.disturb("clock jump", undefined);
  }

  /** Lets virtual time pass until `done`, or for `ms` at most. */
  async until(done: () => boolean, ms = 120_000) {
    for (const end = this.time.now + ms; !done() && this.time.now < end;) await this.time.sleep(50);
    return done();
  }

  /** Calls any worker, and again on another while the store or the process fails. */
  async insist<Value>(use: (hooks: Hookyard) => Promise<Value>, tries = NOT_YET): Promise<Value | undefined> {
    for (let tried = 0; tried < tries; tried++) {
      try {
        return await this.random.pick(this.workers).call(use);
      } catch (error) {
        if ((error as { code?: string }).code !== "store_unavailable") throw error;
        await this.time.sleep(100);
      }
    }
    return undefined;
  }

  #newSecret(endpoint: Pick<Endpoint, "secrets">) {
    const secret = { secret: `whsec_${Buffer.alloc(32, ++this.#secrets).toString("base64")}`, confirmedAt: NOT_YET };
    endpoint.secrets.push(secret);
    return secret;
  }

  async subscribe(name: string, plan: EndpointPlan, url = `https://${name}.hooks.test/`) {
    const times = { subscribedAt: NOT_YET, revokingAt: NOT_YET, revokedAt: NOT_YET };
    const endpoint: Endpoint = { ...plan, ...times, name, id: "", secrets: [], arrivals: [] };
    const { secret } = this.#newSecret(endpoint);
    this.endpoints.push(endpoint);
    // A call that failed may have been committed, so a careful client looks before it tries again.
    endpoint.id = (await this.insist(async (hooks) => {
      const [made] = (await hooks.listSubscriptions({ search: url })).subscriptions;
      return (made ?? (await hooks.subscribe({ ...plan.settings, url, secret })).subscription).id;
    })) as string;
    endpoint.subscribedAt = this.time.now;
    return endpoint;
  }

  async rotate(endpoint: Endpoint, overlap: number) {
    const next = this.#newSecret(endpoint);
    const rotated = await this.insist((hooks) => hooks.rotate(endpoint.id, { secret: next.secret, overlap }), 1);
    if (!rotated) return;
    next.confirmedAt = this.time.now;
    this.count("rotation");
  }

  async revoke(endpoint: Endpoint) {
    endpoint.revokingAt = this.time.now;
    await this.insist((hooks) => hooks.revoke(endpoint.id));
    endpoint.revokedAt = this.time.now;
    this.count("revocation");
  }

  #log(via: Sent["via"], orderingKey?: string) {
    const body = `{ "event_id": "${this.sent.length}", "event_type": "t", "sum": 1.10, "note": "café 🎉" }`;
    const sent: Sent = { body, via, orderingKey, startedAt: this.time.now, acknowledgedAt: NOT_YET, ids: [] };
    this.sent.push(sent);
    return sent;
  }

  #acknowledge(sent: Sent, id: string | number | undefined) {
    if (id === undefined) return;
    sent.ids.push(id);
    sent.acknowledgedAt = Math.min(sent.acknowledgedAt, this.time.now);
  }

  /** With `insist`, it has an idempotency key and is repeated until it is acknowledged. */
  async emit({ orderingKey, insist }: { orderingKey?: string | undefined; insist?: boolean } = {}) {
    const sent = this.#log("emit", orderingKey);
    const options = { orderingKey, idempotencyKey: insist ? `key ${this.sent.length}` : undefined };
    const emit = (hooks: Hookyard) => hooks.emit("invoice.paid", rawJson(sent.body), options);
    this.#acknowledge(sent, (await this.insist(emit, insist ? NOT_YET : 1))?.id);
    return sent;
  }

  /** A provider posts one event `copies` times at once, and repeats each until it has a 2xx. */
  async provide(sourceId: number, copies: number) {
    const sent = this.#log("source");
    const signature = `sha256=${createHmac("sha256", SOURCE_SECRET).update(sent.body).digest("hex")}`;
    const post = async (hooks: Hookyard) => {
      const request = { method: "POST", body: sent.body, headers: { "x-webhook-signature": signature } };
      const response = await hooks.fetch(new Request(`http://hookyard.test/sources/${sourceId}/receive`, request));
      const answer = (await response.json()) as { id: number };
      if (!response.ok) throw Object.assign(new Error(JSON.stringify(answer)), answer);
      return answer.id;
    };
    await Promise.all(Array.from({ length: copies }, async () => this.#acknowledge(sent, await this.insist(post))));
  }

  /** Pending deliveries to endpoints that are not broken for good. */
  owed() {
    const broken = this.endpoints.filter(({ kind }) => kind === "broken").map(({ id }) => id);
    const pending = `SELECT 1 FROM ${PENDING} WHERE subscription_id NOT IN (SELECT value FROM json_each(?))`;
    return this.database.rows(pending, JSON.stringify(broken)).length;
  }
}
