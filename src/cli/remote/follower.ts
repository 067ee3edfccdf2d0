import { limits } from "../../input/limits.js";
import { MINUTE, SECOND } from "../../time/duration.js";

/** How long after a row with a higher id one may still appear. */
export const LATE: number = MINUTE;
const THOROUGH_EVERY: number = 3 * SECOND;
/** On a busy server, thorough reads are spaced by this many times what the last one took. */
const THOROUGH_SPACING = 10;

type Id = number | string;

/** How far a list has been followed: every id up to `floor`, and above it what is in `seen`, with when it was seen. */
export interface Place {
  floor: Id | null;
  seen: [key: string, { id: Id; at: number }][];
}

export interface Feed<Item> {
  /** Highest id first. */
  page(place: { limit: number; cursor: string | null }): Promise<{ items: Item[]; nextCursor: string | null }>;
  idOf(item: Item): Id;
  timeOf(item: Item): number;
  /** By the clock that the items' times come from. It may lag. */
  now(): number;
}

/** Pages start small and grow, since most reads want only the first few items. */
async function* newestFirst<Item>(feed: Feed<Item>): AsyncGenerator<Item> {
  let cursor: string | null = null;
  for (let limit = 2; ; limit = Math.min(8 * limit, limits.page)) {
    const { items, nextCursor } = await feed.page({ limit, cursor });
    yield* items;
    if (!nextCursor) return;
    cursor = nextCursor;
  }
}

/**
 * Finds the new items of a list. The highest id is no cursor: on PostgreSQL a row can appear after one with a higher id.
 * Nor is an item's own time, since it may wait long for its commit. So what was seen in the last minute is remembered,
 * and that stretch of the list is read again and again.
 */
export class Follower<Item> {
  readonly #feed: Feed<Item>;
  readonly #seen: Map<string, { id: Id; at: number }>;
  #floor: Id | null;
  #thoroughDueAt = 0;

  constructor(feed: Feed<Item>, { floor, seen }: Place) {
    this.#feed = feed;
    this.#floor = floor;
    this.#seen = new Map(seen);
  }

  /** One that takes what is there as seen: all of it, or what is from before `since`. */
  static async start<Item>(feed: Feed<Item>, since?: number): Promise<Follower<Item>> {
    const follower = new Follower(feed, { floor: null, seen: [] });
    const oldest = (since ?? feed.now()) - LATE;
    for await (const item of newestFirst(feed)) {
      if (feed.timeOf(item) < oldest) {
        follower.#floor = feed.idOf(item);
        break;
      }
      if (since === undefined || feed.timeOf(item) < since) follower.see(item);
    }
    return follower;
  }

  get place(): Place {
    return { floor: this.#floor, seen: [...this.#seen] };
  }

  has(key: string): boolean {
    return this.#seen.has(key);
  }

  /** A `key` of the caller's own is remembered for as long as the item is. */
  see(item: Item, key: string = this.#keyOf(item)): void {
    const { idOf, timeOf, now } = this.#feed;
    // An id that was made by a clock that is ahead stays above others' for longer.
    this.#seen.set(key, { id: idOf(item), at: Math.max(now(), timeOf(item)) });
  }

  /** Oldest first. Call `see` for each before taking the next, or end the loop: what is left comes again. */
  async *unseen(): AsyncGenerator<Item> {
    const { idOf, now } = this.#feed;
    const startedAt = now();
    // Between thorough reads, the first item that has been seen ends a read.
    const readingSince = performance.now();
    const isThorough = readingSince >= this.#thoroughDueAt;
    const listed: Item[] = [];
    for await (const item of newestFirst(this.#feed)) {
      if (this.#floor !== null && idOf(item) <= this.#floor) break;
      if (!isThorough && this.has(this.#keyOf(item))) break;
      listed.push(item);
    }
    const [took, readAt] = [performance.now() - readingSince, now()];
    const found = listed.reverse().filter((item) => !this.has(this.#keyOf(item)));
    if (isThorough) this.#raiseFloor(listed, startedAt - LATE);
    for (const item of found) {
      yield item;
      // Only a new read lets anything be forgotten, so a long backlog is taken in parts.
      if (now() - readAt > LATE) return;
    }
    if (isThorough) this.#thoroughDueAt = performance.now() + Math.max(THOROUGH_EVERY, THOROUGH_SPACING * took);
  }

  #keyOf(item: Item): string {
    return String(this.#feed.idOf(item));
  }

  /** Nothing more can appear below an item that was seen before `time`. `listed` is all above the floor, oldest first. */
  #raiseFloor(listed: Item[], time: number): void {
    for (const item of listed) {
      const seen = this.#seen.get(this.#keyOf(item));
      if (!seen) break;
      if (seen.at < time) this.#floor = seen.id;
    }
    for (const [key, { id }] of this.#seen) if (this.#floor !== null && id < this.#floor) this.#seen.delete(key);
  }
}
