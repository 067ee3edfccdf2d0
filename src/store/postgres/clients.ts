import type { Pool, PoolClient } from "pg";
import { HookyardError } from "../../errors/hookyard-error.js";

const WAIT_MS = 10_000;
const END_CHECK_MS = 200;

interface Waiter {
  resolve(client: PoolClient): void;
  reject(error: unknown): void;
}

/** pg tells both the statement and the client of a failure, and an error event that nobody hears ends the process. */
function ignore(): void {}

/**
 * Takes clients from a pool. From the host's pool it keeps one between uses, so that an emit still works while the
 * host's transactions, which may be waiting for that emit, hold all the others.
 */
export class Clients {
  readonly borrowed: boolean;
  readonly #pool: Pool;
  readonly #keeps: boolean;
  readonly #waiters = new Set<Waiter>();
  #kept: PoolClient | undefined;
  #endCheck: NodeJS.Timeout | undefined;
  /** In use, kept or on their way. */
  #held = 0;
  #closed = false;

  constructor(pool: Pool, { borrowed }: { borrowed: boolean }) {
    this.borrowed = borrowed;
    this.#pool = pool;
    this.#keeps = borrowed && pool.options.max > 1;
    if (!this.#keeps) return;
    // `pool.end()` waits for every client, and has no event that says so.
    this.#endCheck = setInterval(() => pool.ending && this.close(), END_CHECK_MS).unref();
  }

  take(): Promise<PoolClient> {
    const kept = this.#takeKept();
    if (kept) return Promise.resolve(kept);
    return new Promise((resolve, reject) => {
      const ending =
        <Value>(end: (value: Value) => void) =>
        (value: Value): void => {
          clearTimeout(timer);
          this.#waiters.delete(waiter);
          end(value);
        };
      const waiter: Waiter = { resolve: ending(resolve), reject: ending(reject) };
      const timer = setTimeout(() => {
        waiter.reject(new HookyardError("store_busy", `No database connection came free in ${WAIT_MS / 1000} s`));
      }, WAIT_MS);
      this.#waiters.add(waiter);
      this.#grow();
    });
  }

  giveBack(client: PoolClient): void {
    const [waiter] = this.#waiters;
    // While the host waits for its own pool, we make do with one client.
    const isSpare = this.#held > 1 && this.#pool.waitingCount > 0;
    if (waiter && !isSpare) waiter.resolve(client);
    else if (this.#keeps && !this.#kept && !this.#closed && !isSpare) this.#keep(client);
    else this.#release(client, false);
  }

  destroy(client: PoolClient): void {
    // A polite end would wait for a network that may be silent.
    client.connection.stream.destroy();
    this.#release(client, true);
    if (this.#waiters.size > 0) this.#grow();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#endCheck);
    const kept = this.#takeKept();
    if (kept) this.#release(kept, false);
  }

  #grow(): void {
    const pool = this.#pool;
    const hasRoom = pool.idleCount + pool.options.max - pool.totalCount > pool.waitingCount;
    if (this.#held > 0 && !hasRoom) return;
    this.#held++;
    // It throws, rather than rejects, where the URL names a certificate that cannot be read.
    new Promise<PoolClient>((resolve) => resolve(pool.connect())).then(
      (client) => this.giveBack(client.on("error", ignore)),
      (error: unknown) => {
        // With other clients at work, as when the server has no more connections to give, the waiters get those.
        if (--this.#held === 0) for (const waiter of this.#waiters) waiter.reject(error);
      },
    );
  }

  #release(client: PoolClient, isBroken: boolean): void {
    this.#held--;
    if (!isBroken) client.off("error", ignore);
    client.release(isBroken);
  }

  #keep(client: PoolClient): void {
    this.#kept = client.on("error", this.#dropKept);
    (client as PoolClient & { unref(): void }).unref();
  }

  #takeKept(): PoolClient | undefined {
    const client = this.#kept?.off("error", this.#dropKept);
    this.#kept = undefined;
    (client as (PoolClient & { ref(): void }) | undefined)?.ref();
    return client;
  }

  readonly #dropKept = (): void => this.destroy(this.#takeKept() as PoolClient);
}
