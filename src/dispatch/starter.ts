/** A turn starts one in this many of the attempts that wait, so a crowd is worked off faster than it gathers. */
const TURNS_TO_CATCH_UP = 24;

export interface Pace {
  /** The fewest that a turn starts. */
  least: number;
  /** The last start of each turn goes to the newest, which then does not wait for a crowd that came before it. */
  favoursNewest: boolean;
}

/**
 * Spreads a burst of attempts over turns of the event loop. The host's own work runs in between, and so do the store's
 * answers and those of quick receivers, whose connections are then used again instead of hundreds being opened.
 */
export class Starter {
  readonly #pace: Pace;
  readonly #waiting: (() => void)[] = [];
  #allowed: number;
  #startedThisTurn = 0;

  constructor(pace: Pace) {
    this.#pace = pace;
    this.#allowed = pace.least;
  }

  start(attempt: () => void): void {
    if (this.#startedThisTurn >= this.#allowed) {
      this.#waiting.push(attempt);
      return;
    }
    if (this.#startedThisTurn++ === 0) setImmediate(() => this.#nextTurn());
    attempt();
  }

  #nextTurn(): void {
    const { least, favoursNewest } = this.#pace;
    this.#startedThisTurn = 0;
    this.#allowed = Math.max(least, Math.floor(this.#waiting.length / TURNS_TO_CATCH_UP));
    const newest = favoursNewest ? this.#waiting.splice(-1) : [];
    for (const attempt of this.#waiting.splice(0, this.#allowed - newest.length).concat(newest)) this.start(attempt);
  }
}
