import type { Dispatcher } from "../dispatch/dispatcher.js";
import type { Services } from "../dispatch/services.js";
import { fieldError, HookyardError, hasCode } from "../errors/hookyard-error.js";
import { holderOf } from "../store/acceptance.js";
import { type Channel, ownerOf } from "../store/channel.js";
import type { Statement } from "../store/connection.js";
import type { AcceptResult, Holder, NewMessage, NewRequest } from "../store/engine.js";
import { FanOut } from "./fan-out.js";
import { type Routing, RoutingCache } from "./routing-cache.js";

/** Messages that are stored together or not at all. */
export interface Submission {
  messages: NewMessage[];
  request?: NewRequest | undefined;
  /** Runs first, in the same transaction. */
  before?: Statement[] | undefined;
  /** A message that no subscription wants is not stored. */
  onlyIfWanted?: ((message: NewMessage) => boolean) | undefined;
}

/** What became of a message. For a duplicate, it tells of the first one. */
export interface Receipt extends Holder {
  duplicate: boolean;
}

export interface Entry {
  submission: Submission;
  resolve(receipts: Receipt[]): void;
  reject(error: unknown): void;
}

/** A commit takes no further submission once it has this many deliveries. */
const MAX_DELIVERIES = 5000;
/** Each try loses only to a subscription saved, elsewhere, in the very moment between its read and its commit. */
const MAX_STALE_TRIES = 50;

/** Routes submissions and commits them together. One that cannot be stored fails alone. */
export class Committer {
  readonly routings: RoutingCache;
  readonly #services: Services;
  readonly #dispatcher: Dispatcher;

  constructor(services: Services, dispatcher: Dispatcher) {
    this.#services = services;
    this.#dispatcher = dispatcher;
    this.routings = new RoutingCache(services.store);
  }

  /** Resolves or rejects every entry, keeping their order. Never rejects itself. */
  async commit(entries: Entry[]): Promise<void> {
    let rest = entries;
    try {
      for (let staleTries = 0; rest.length > 0;) {
        const left = await this.#commitSome(rest);
        staleTries = left === rest ? staleTries + 1 : 0;
        if (staleTries >= MAX_STALE_TRIES)
          throw new HookyardError("store_busy", "Subscriptions are changing too fast to route a message");
        rest = left;
      }
    } catch (error) {
      if (rest.length === 1 || hasCode(error, "store_busy", "store_unavailable", "schema_mismatch")) {
        for (const entry of rest) entry.reject(error);
        return;
      }
      const half = Math.ceil(rest.length / 2);
      await this.commit(rest.slice(0, half));
      await this.commit(rest.slice(half));
    }
  }

  /** Tries one transaction, and returns the entries that are still to do. */
  async #commitSome(entries: Entry[]): Promise<Entry[]> {
    const channels = new Set<Channel>();
    for (const { submission } of entries) for (const { channel } of submission.messages) channels.add(channel);
    const routings = await this.routings.of(channels);
    const fanOut = new FanOut(this.#services, this.#dispatcher);
    const taken: Entry[] = [];
    const messages: NewMessage[] = [];
    const requests: NewRequest[] = [];
    const before: Statement[] = [];
    let result: AcceptResult;
    try {
      for (const entry of entries) {
        if (fanOut.deliveries.length >= MAX_DELIVERIES) break;
        taken.push(entry);
        if (entry.submission.request) requests.push(entry.submission.request);
        if (entry.submission.before) before.push(...entry.submission.before);
        for (const message of entry.submission.messages) {
          const matches = (routings.get(message.channel) as Routing).router.route(message.type, message.bytes);
          if (matches.length > 0 || !entry.submission.onlyIfWanted?.(message)) messages.push(message);
          for (const match of matches) fanOut.add(message, match);
        }
      }
      result = await this.#services.store.accept({
        versions: new Map([...routings].map(([channel, { version }]) => [channel, version])),
        messages,
        requests,
        deliveries: fanOut.deliveries,
        lease: fanOut.lease,
        before,
        after: fanOut.notices,
      });
    } catch (error) {
      fanOut.cancel();
      throw error;
    }
    if (result.outcome === "committed") {
      fanOut.start(this.#answer(taken, result.holders));
      return entries.slice(taken.length);
    }
    fanOut.cancel();
    if (result.outcome === "conflict") return this.#refuse(entries, result.messageId);
    for (const channel of result.channels) this.routings.forget(channel);
    return entries;
  }

  /** Returns the ids of the messages that turned out to be duplicates. */
  #answer(entries: Entry[], holders: Map<string, Holder>): Set<string> {
    const duplicates = new Set<string>();
    for (const entry of entries) {
      const receipts = entry.submission.messages.map(({ id, type, channel, createdAt }): Receipt => {
        const holder: Holder = holderOf(holders, id) ?? { messageId: id, createdAt };
        const duplicate = holder.messageId !== id;
        if (duplicate) duplicates.add(id);
        else this.#announce(id, type, channel);
        return { messageId: holder.messageId, createdAt: holder.createdAt, serial: holder.serial, duplicate };
      });
      entry.resolve(receipts);
    }
    return duplicates;
  }

  #announce(messageId: string, type: string, channel: Channel): void {
    const { tenant, sourceId } = ownerOf(channel);
    this.#services.events.emit("accepted", { messageId, type, tenant, sourceId });
  }

  #refuse(entries: Entry[], messageId: string): Entry[] {
    const entry = entries.find(({ submission }) => submission.messages.some(({ id }) => id === messageId)) as Entry;
    const place =
      entry.submission.messages.length > 1
        ? `messages.${entry.submission.messages.findIndex(({ id }) => id === messageId)}.`
        : "";
    entry.reject(
      fieldError("idempotency_conflict", `${place}idempotencyKey`, "was already used for a message with other content"),
    );
    return entries.filter((each) => each !== entry);
  }
}
