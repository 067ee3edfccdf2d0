import type { Row } from "../connection.js";

/** The length at which the writer checkpoints the log itself, so that it starts again from its beginning. */
export const LOG_PAGES = 16_000;
const PAGES_AT_ONCE = { least: 250, most: 4000 };
const LOOK_EVERY_MS = 15;

/**
 * A checkpoint of the whole log would hold up every commit for tens of milliseconds. So another connection copies most
 * of it beforehand, in steps that shrink as the log fills, which leaves the writer little.
 */
export class Checkpointer {
  readonly #onWriter: (sql: string) => Promise<Row[]>;
  readonly #beside: (sql: string) => Promise<unknown>;
  #lookAt = 0;

  constructor(onWriter: (sql: string) => Promise<Row[]>, beside: (sql: string) => Promise<unknown>) {
    this.#onWriter = onWriter;
    this.#beside = beside;
  }

  /** A write is on its way. */
  nudge(): void {
    if (performance.now() < this.#lookAt) return;
    this.#lookAt = Number.POSITIVE_INFINITY;
    // The writer does what is left undone, and a disk that fails will fail its writes too.
    void this.#step()
      .catch(() => {})
      .finally(() => {
        this.#lookAt = performance.now() + LOOK_EVERY_MS;
      });
  }

  async #step(): Promise<void> {
    const [state] = await this.#onWriter("PRAGMA wal_checkpoint(NOOP)");
    const { log, checkpointed } = state as { log: number; checkpointed: number };
    const enough = Math.min(Math.max(2 * (LOG_PAGES - log), PAGES_AT_ONCE.least), PAGES_AT_ONCE.most);
    if (log < LOG_PAGES && log - checkpointed >= enough) await this.#beside("PRAGMA wal_checkpoint(PASSIVE)");
  }
}
