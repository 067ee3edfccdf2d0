const MIN_STARTS_PER_TURN = 8;
/** A turn starts one in this many of the attempts that wait, so a crowd is worked off faster than it gathers. */
const TURNS_TO_CATCH_UP = 24;

/**
 * Spreads a burst of attempts over turns of the event loop. The host's own work runs in between, and so do the store's
 * answers and those of quick receivers, whose connections are then used again instead of hundreds being opened.
 */
export class Starter {
  readonly #waiting: (() => void)[] = [];
  #allowed: number = MIN_STARTS_PER_TURN;
  #startedThisTurn = 0;

  start(attempt: () => void): void {
    if (this.#startedThisTurn >= this.#allowed) {
      this.#waiting.push(attempt);
      return;
    }
    if (this.#startedThisTurn++ === 0) setImmediate(() => this.#nextTurn());
    attempt();
  }

  #nextTurn(): void {
    this.#startedThisTurn = 0;
    this.#allowed = Math.max(MIN_STARTS_PER_TURN, Math.floor(this.#waiting.length / TURNS_TO_CATCH_UP));
    for (const attempt of this.#waiting.splice(0, this.#allowed)) this.start(attempt);
  }
}
