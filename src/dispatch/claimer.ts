import { randomUUID } from "node:crypto";
import { finderOf } from "../memory/finder.js";
import { FaultLog } from "../report/logger.js";
import type { Claimed, Leased } from "../store/engine.js";
import type { StoredSubscription } from "../store/subjects/subscriptions.js";
import type { Cancel } from "../time/clock.js";
import { type Job, LEASE_MARGIN } from "./job.js";
import type { Services } from "./services.js";
import { isFull, type Lane, type Slots } from "./slots.js";

/** Small enough that the next claim is with the store while this one's deliveries are being sent. */
const MAX_CLAIM = 256;
/** Enough to send while the store records a batch of outcomes. More would only hold their payloads longer. */
const MAX_UNSTARTED: number = 2 * MAX_CLAIM;
/** Each lane in a claim costs a statement, so a turn takes at least this many where it has the slots. */
const MIN_SHARE = 16;
/** How much more a lane takes in its turn if it is behind the others, and how much less if it is ahead. */
const CATCH_UP = 0.375;
/** A rate-limited lane claims no more often than this. The limit's slack makes up for the wait. */
const MIN_RATE_WAIT = 10;
/** Only a clock that was set back asks for much longer, and it may be set right at any moment. */
const MAX_RATE_WAIT = 1000;

interface Want {
  lane: Lane;
  subscriptionId: string;
  /** Slots taken for it, each with `size`. */
  limit: number;
  size: number;
  wakes: number;
}

export interface ClaimerHost {
  mayClaim(): boolean;
  /** Takes over the job's slot, which was taken with `size`. The attempt may have to wait for its turn to start. */
  launch(lane: Lane, size: number, job: Job, onStart: () => void): void;
  /** These were leased, but cannot be attempted. */
  giveBack(leased: Leased[], lease: string): void;
  /** Something that the host may be waiting for has ended. */
  changed(): void;
}

/** Turns free slots into claims, taking the lanes that have a backlog in turn. */
export class Claimer {
  /** The last claim's error, if it failed. */
  error: unknown;
  readonly #services: Services;
  readonly #slots: Slots;
  readonly #host: ClaimerHost;
  readonly #faults: FaultLog;
  /** Lanes with a backlog that are not waiting for a slot of their own or for their rate limit, in turn order. */
  readonly #turns = new Set<Lane>();
  readonly #rateWaits = new Map<Lane, Cancel>();
  #scheduled = false;
  #claiming = false;
  #loading = 0;
  /** Claimed, and waiting for their turn to start. */
  #unstarted = 0;

  constructor(services: Services, slots: Slots, host: ClaimerHost) {
    this.#services = services;
    this.#slots = slots;
    this.#host = host;
    this.#faults = new FaultLog(services.logger, "Claiming deliveries");
  }

  get busy(): boolean {
    return this.#scheduled || this.#loading > 0 || this.#rateWaits.size > 0;
  }

  /** The lane has, or may have, deliveries ready. */
  wake(lane: Lane): void {
    lane.hasBacklog = true;
    lane.wakes++;
    this.resume(lane);
  }

  /** Claims soon, if there is anything to claim. `lane` has just got a slot back. */
  resume(lane?: Lane): void {
    if (lane?.hasBacklog && !this.#rateWaits.has(lane)) this.#turns.add(lane);
    if (this.#scheduled || this.#claiming || this.#turns.size === 0 || this.#unstarted >= MAX_UNSTARTED) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      const wants = this.#host.mayClaim() ? this.#takeSlots() : [];
      if (wants.length > 0) void this.#claim(wants);
      this.#host.changed();
    });
  }

  /** Forgets the backlogs. The next poll finds them again. */
  clear(): void {
    for (const cancel of this.#rateWaits.values()) cancel();
    for (const lane of [...this.#turns, ...this.#rateWaits.keys()]) lane.hasBacklog = false;
    this.#rateWaits.clear();
    this.#turns.clear();
  }

  readonly #onStart = (): void => {
    if (this.#unstarted-- === MAX_UNSTARTED) this.resume();
  };

  /** Where the next lanes have got to, in the middle. */
  #middle(): string {
    const reached: string[] = [];
    for (const lane of this.#turns) if (reached.push(lane.reached) > 2 * (MAX_CLAIM / MIN_SHARE)) break;
    return reached.sort()[reached.length >> 1] as string;
  }

  /** Lanes are kept abreast, since deliveries of one time lie together in the store. Adrift, each costs a page. */
  #takeSlots(): Want[] {
    const even = Math.max(Math.ceil(MAX_CLAIM / this.#turns.size), MIN_SHARE);
    const middle = this.#middle();
    const wants: Want[] = [];
    let total = 0;
    for (const lane of this.#turns) {
      const { subscriptionId, size, wakes, reached } = lane;
      const share = reached === middle ? even : even * (reached < middle ? 1 + CATCH_UP : 1 - CATCH_UP);
      let limit = 0;
      while (limit < share && this.#slots.take(lane, size)) limit++;
      if (limit > 0) wants.push({ lane, subscriptionId, limit, size, wakes });
      if (limit > 0 || isFull(lane)) this.#turns.delete(lane);
      total += limit;
      if (total >= MAX_CLAIM) break;
    }
    return wants;
  }

  async #claim(wants: Want[]): Promise<void> {
    const { store, clock, settings } = this.#services;
    const lease = randomUUID().slice(-12);
    const claimedAt = clock.elapsed();
    this.#claiming = true;
    this.#loading++;
    let leased: Claimed[] = [];
    try {
      leased = await store.claim({ wants, lease, timeout: settings.timeout, margin: LEASE_MARGIN }).finally(() => {
        this.#claiming = false;
        this.resume();
      });
      await this.#launch(wants, leased, lease, claimedAt);
      this.error = undefined;
      this.#faults.succeeded();
    } catch (error) {
      this.#host.giveBack(leased, lease);
      // Trying again is left to the poll, which paces it.
      for (const { lane, limit, size } of wants) {
        for (let slot = 0; slot < limit; slot++) this.#slots.give(lane, size);
        lane.hasBacklog = false;
        this.#turns.delete(lane);
      }
      this.error = error;
      this.#faults.failed(error);
    }
    this.#loading--;
    this.resume();
    this.#host.changed();
  }

  async #launch(wants: Want[], leased: Claimed[], lease: string, claimedAt: number): Promise<void> {
    const { store } = this.#services;
    // Read after the claim, so that each attempt has the URL and secrets of its moment, on every replica.
    const [subscriptionList, contentList] = await Promise.all([
      store.subscriptions.findMany(wants.map(({ subscriptionId }) => subscriptionId)),
      leased.length > 0 ? store.messages.contents(leased.map(({ messageId }) => messageId)) : [],
    ]);
    const subscriptions = new Map(subscriptionList.map((each) => [each.id, each]));
    const contentOf = finderOf(contentList);
    const bySubscription = new Map(wants.map((want): [string, Claimed[]] => [want.subscriptionId, []]));
    for (const each of leased)
      if (subscriptions.has(each.subscriptionId)) bySubscription.get(each.subscriptionId)?.push(each);

    for (const want of wants) {
      const { lane, subscriptionId, limit, size } = want;
      const subscription = subscriptions.get(subscriptionId);
      const got = bySubscription.get(subscriptionId) as Claimed[];
      for (const each of got.sort((a, b) => (a.deliveryId < b.deliveryId ? -1 : 1))) {
        const { deliveryId, messageId, attempts, interruptions, orderingKey, leaseFor } = each;
        this.#unstarted++;
        lane.reached = deliveryId;
        const job = {
          deliveryId,
          subscriptionId,
          messageId,
          attempts,
          interruptions,
          orderingKey,
          lease,
          claimed: true,
          leaseEndsAt: claimedAt + leaseFor,
          subscription: subscription as StoredSubscription,
          content: contentOf(messageId),
        };
        this.#host.launch(lane, size, job, this.#onStart);
      }
      for (let slot = got.length; slot < limit; slot++) this.#slots.give(lane, size);
      if (subscription?.rateLimit && (got.length > 0 || subscription.rateWait > 0)) {
        if (got.length < limit || subscription.rateWait > 0) this.#waitForRate(lane, subscription.rateWait);
      } else if (got.length < limit && lane.wakes === want.wakes) {
        lane.hasBacklog = false;
      }
      this.resume(lane);
    }
  }

  #waitForRate(lane: Lane, wait: number): void {
    if (this.#rateWaits.has(lane) || !this.#host.mayClaim()) return;
    this.#turns.delete(lane);
    const cancel = this.#services.clock.after(
      Math.min(Math.max(Math.ceil(wait) + 1, MIN_RATE_WAIT), MAX_RATE_WAIT),
      () => {
        this.#rateWaits.delete(lane);
        this.wake(lane);
      },
    );
    this.#rateWaits.set(lane, cancel);
  }
}
