import type { Dispatcher } from "../dispatch/dispatcher.js";
import type { Services } from "../dispatch/services.js";
import { HookyardError } from "../errors/hookyard-error.js";
import type { Channel } from "../store/channel.js";
import type { Statement } from "../store/connection.js";
import type { NewMessage } from "../store/engine.js";
import { Committer, type Entry, type Receipt, type Submission } from "./committer.js";
import { FanOut } from "./fan-out.js";
import { OutboxRelay } from "./outbox.js";

const MAX_GROUP_MESSAGES = 1000;
const MAX_GROUP_BYTES: number = 8 * 1024 * 1024;
/** What may wait for its commit. Each message counts for its payload and about what it costs beside. */
const MAX_WAITING_BYTES: number = 1024 * 1024 * 1024;
const MESSAGE_OVERHEAD = 1024;

/** Fewer submissions than this are not worth a second commit. */
const MIN_SHARE = 16;

/** Submissions that share a commit. It has none while it gathers. */
interface Group {
  entries: Entry[];
  done: Promise<void>;
}

function hasOrderingKey({ submission }: Entry): boolean {
  return submission.messages.some(({ orderingKey }) => orderingKey !== null);
}

function weightOf({ messages }: Submission): number {
  return messages.reduce((sum, { bytes }) => sum + bytes.length + MESSAGE_OVERHEAD, 0);
}

/** The way in for every message. What arrives while the store is committing shares a later commit, and nothing else waits. */
export class Acceptor {
  readonly #services: Services;
  readonly #dispatcher: Dispatcher;
  readonly #committer: Committer;
  readonly #outbox: OutboxRelay;
  readonly #waiting: Entry[] = [];
  #waitingBytes = 0;
  /** Counts the submissions that have left `#waiting`. */
  #taken = 0;
  /** Being committed. The last may still be gathering. */
  readonly #groups: Group[] = [];

  constructor(services: Services, dispatcher: Dispatcher) {
    this.#services = services;
    this.#dispatcher = dispatcher;
    this.#committer = new Committer(services, dispatcher);
    this.#outbox = new OutboxRelay(services, this.#committer);
  }

  /** Resolves, with a receipt for each message, once they and their deliveries are on disk. */
  submit(submission: Submission): Promise<Receipt[]> {
    return new Promise((resolve, reject) => {
      const weight = weightOf(submission);
      if (this.#waitingBytes + weight > MAX_WAITING_BYTES) {
        throw new HookyardError(
          "store_busy",
          "1 GiB of messages is already waiting to be stored. Await some before emitting more",
        );
      }
      this.#waitingBytes += weight;
      this.#waiting.push({ submission, resolve, reject });
      this.#begin();
    });
  }

  /** Stores deliveries that `plan` addresses itself, past routing: a ping, a retry or a step of a recovery. */
  async enqueue<Plan>(input: { message?: NewMessage; before: Statement[]; plan(fanOut: FanOut): Plan }): Promise<Plan> {
    const fanOut = new FanOut(this.#services, this.#dispatcher);
    const planned = input.plan(fanOut);
    const { deliveries, lease, notices } = fanOut;
    const messages = input.message ? [input.message] : [];
    try {
      await this.#services.store.accept({
        versions: new Map(),
        messages,
        requests: [],
        deliveries,
        lease,
        before: input.before,
        after: notices,
      });
    } catch (error) {
      fanOut.cancel();
      throw error;
    }
    fanOut.start();
    return planned;
  }

  relayOutbox(): Promise<void> {
    return this.#outbox.relay();
  }

  /** Saves the next commit from finding out for itself that the channel's subscriptions have changed. */
  forget(channel: Channel): void {
    this.#committer.routings.forget(channel);
  }

  /** Resolves when every submission so far has its answer. Later ones are not waited for: they may never cease. */
  async flush(): Promise<void> {
    const submitted = this.#taken + this.#waiting.length;
    while (this.#taken < submitted) await Promise.race(this.#groups.map(({ done }) => done));
    await Promise.all(this.#groups.filter(({ entries }) => entries.length > 0).map(({ done }) => done));
  }

  /** Begins a group if enough waits, none is gathering and the store has room. */
  #begin(): void {
    const isGathering = this.#groups.at(-1)?.entries.length === 0;
    if (
      this.#waiting.length < (this.#groups.length > 0 ? MIN_SHARE : 1) ||
      isGathering ||
      this.#groups.length >= this.#services.store.acceptsAtOnce()
    )
      return;
    const group: Group = { entries: [], done: Promise.resolve() };
    this.#groups.push(group);
    group.done = this.#commitGroup(group);
  }

  async #commitGroup(group: Group): Promise<void> {
    // Lets everything else in this turn of the event loop join, such as callers who were just answered.
    await new Promise(setImmediate);
    const entries = this.#takeEntries();
    const earlier = this.#groups.filter((each) => each.entries.length > 0);
    group.entries = entries;
    this.#begin();
    try {
      if (entries.some(hasOrderingKey)) {
        await Promise.all(earlier.filter((each) => each.entries.some(hasOrderingKey)).map(({ done }) => done));
        // A message that a transaction committed earlier must be ahead of a later one with the same ordering key.
        await this.#outbox.relay();
      }
      await this.#committer.commit(entries);
    } catch (error) {
      for (const { reject } of entries) reject(error);
    }
    this.#groups.splice(this.#groups.indexOf(group), 1);
    this.#begin();
  }

  /** Callers who are answered together come back together, so a crowd is shared out among the store's commits. */
  #takeEntries(): Entry[] {
    const crowd = this.#groups.reduce((sum, { entries }) => sum + entries.length, this.#waiting.length);
    const atOnce = this.#services.store.acceptsAtOnce();
    const share = this.#groups.length < atOnce ? Math.max(crowd / atOnce, MIN_SHARE) : crowd;
    const most = Math.min(share, this.#waiting.length);
    let [count, messages, bytes] = [0, 0, 0];
    while (count < most && messages < MAX_GROUP_MESSAGES && bytes < MAX_GROUP_BYTES) {
      const { submission } = this.#waiting[count++] as Entry;
      messages += submission.messages.length;
      bytes += weightOf(submission);
    }
    this.#waitingBytes -= bytes;
    this.#taken += count;
    return this.#waiting.splice(0, count);
  }
}
