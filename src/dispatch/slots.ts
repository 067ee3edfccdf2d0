import type { Channel } from "../store/channel.js";
import type { Clock } from "../time/clock.js";
import { MINUTE } from "../time/duration.js";

/** The most slots that a subscription earns, unless it sets its own `maxConcurrency`. */
export const DEFAULT_CEILING = 128;
/** How long a success vouches for an endpoint. */
const TRUST: number = MINUTE;
/** Nobody may hold more than this many times what is still free, so there is always room for a newcomer. */
const GREED = 4;
/** Smaller payloads are bounded well enough by the number of slots. */
const LARGE_PAYLOAD: number = 64 * 1024;
const MAX_LARGE_BYTES: number = 256 * 1024 * 1024;

/** What one channel, or the whole process, has in flight. */
interface Usage {
  attempts: number;
  /** Attempts beyond each subscription's first. */
  extras: number;
  bytes: number;
}

/** One subscription's place in this process. */
export interface Lane {
  readonly subscriptionId: string;
  readonly channel: Channel;
  readonly usage: Usage;
  inFlight: number;
  /** Failures not yet written. Each keeps a slot of the lane's own until it is. */
  unrecorded: number;
  /** The slots that it has earned. */
  limit: number;
  trustedUntil: number;
  usedAt: number;
  /** Its last attempt was an outage, so its breaker may be open. */
  suspect: boolean;
  /** It may have deliveries ready in the store. */
  hasBacklog: boolean;
  /** Counts news of ready deliveries, so that a claim that came back short does not hide later news. */
  wakes: number;
  /** The last delivery that it claimed. */
  reached: string;
  /** The best guess at its next payload's size. */
  size: number;
}

/** What an attempt showed about the endpoint. An `outage` is no answer, 429 or 502 to 504. */
export type Verdict = "success" | "refusal" | "outage";

export function isFull(lane: Lane): boolean {
  return lane.inFlight + lane.unrecorded >= lane.limit;
}

/** Decides who may start an attempt, so that a bad endpoint or a busy tenant delays nobody else. */
export class Slots {
  readonly #total: Usage = { attempts: 0, extras: 0, bytes: 0 };
  readonly #channels = new Map<Channel, Usage>();
  readonly #lanes = new Map<string, Lane>();
  readonly #caps: { concurrency: number; maxSockets: number };
  readonly #clock: Clock;
  #sweptAt = 0;

  constructor(caps: { concurrency: number; maxSockets: number }, clock: Clock) {
    this.#caps = caps;
    this.#clock = clock;
  }

  get inFlight(): number {
    return this.#total.attempts;
  }

  lane(subscriptionId: string, channel: Channel): Lane {
    const now = this.#clock.elapsed();
    let lane = this.#lanes.get(subscriptionId);
    if (!lane) {
      if (now - this.#sweptAt > TRUST) this.#sweep(now);
      const usage = this.#channels.getOrInsert(channel, { attempts: 0, extras: 0, bytes: 0 });
      lane = {
        subscriptionId,
        channel,
        usage,
        inFlight: 0,
        unrecorded: 0,
        limit: 1,
        trustedUntil: 0,
        usedAt: now,
        suspect: false,
        hasBacklog: false,
        wakes: 0,
        reached: "",
        size: 0,
      };
      this.#lanes.set(subscriptionId, lane);
    }
    lane.usedAt = now;
    if (now > lane.trustedUntil) lane.limit = 1;
    return lane;
  }

  /** Takes a slot if the lane may have one. It must be given back with the same size. */
  take(lane: Lane, size: number): boolean {
    if (isFull(lane) || !this.#hasSlot(lane) || !this.#hasBytes(lane, size)) return false;
    this.#count(lane, 1, lane.inFlight > 0 ? 1 : 0, size);
    return true;
  }

  give(lane: Lane, size: number): void {
    this.#count(lane, -1, lane.inFlight > 1 ? -1 : 0, size);
  }

  /** Corrects the size that a slot was taken with. */
  resize(lane: Lane, from: number, to: number): void {
    this.#weigh(lane, -1, from);
    this.#weigh(lane, 1, to);
  }

  /** Called while the attempt still has its slot. A lane earns slots only as it comes close to using those that it has. */
  learn(lane: Lane, verdict: Verdict, ceiling: number): void {
    lane.usedAt = this.#clock.elapsed();
    lane.suspect = verdict === "outage";
    if (verdict === "outage") lane.limit = Math.ceil(lane.limit / 2);
    if (verdict !== "success") return;
    lane.trustedUntil = lane.usedAt + TRUST;
    if (lane.hasBacklog || lane.limit < 2 * lane.inFlight + 2) lane.limit = Math.min(lane.limit + 1, ceiling);
  }

  #hasSlot(lane: Lane): boolean {
    const freeSockets = this.#caps.maxSockets - this.#total.attempts;
    if (freeSockets <= 0) return false;
    if (lane.inFlight === 0) return lane.limit > 1 || lane.usage.attempts < GREED * freeSockets;
    const free = Math.min(this.#caps.concurrency - 1 - this.#total.extras, freeSockets - 1);
    const freeToChannel = Math.min(free, GREED * free - lane.usage.extras);
    return lane.inFlight - 1 < GREED * freeToChannel;
  }

  #hasBytes({ usage }: Lane, size: number): boolean {
    return size <= LARGE_PAYLOAD || usage.bytes <= GREED * (MAX_LARGE_BYTES - this.#total.bytes - size);
  }

  #count(lane: Lane, attempts: 1 | -1, extras: number, size: number): void {
    lane.inFlight += attempts;
    lane.usage.attempts += attempts;
    lane.usage.extras += extras;
    this.#total.attempts += attempts;
    this.#total.extras += extras;
    this.#weigh(lane, attempts, size);
  }

  #weigh(lane: Lane, sign: 1 | -1, size: number): void {
    if (size <= LARGE_PAYLOAD) return;
    lane.usage.bytes += sign * size;
    this.#total.bytes += sign * size;
  }

  /** Forgets idle lanes, so that memory follows recent traffic and not every subscription ever seen. */
  #sweep(now: number): void {
    this.#sweptAt = now;
    this.#channels.clear();
    for (const [id, lane] of this.#lanes) {
      if (lane.inFlight + lane.unrecorded === 0 && !lane.hasBacklog && now - lane.usedAt > TRUST)
        this.#lanes.delete(id);
      else this.#channels.set(lane.channel, lane.usage);
    }
  }
}
