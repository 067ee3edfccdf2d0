import { LRUCache } from "lru-cache";
import type { Principal } from "../access/principal.js";
import { hashToken } from "../access/tokens.js";
import type { Services } from "../dispatch/services.js";
import { errorStatuses, HookyardError } from "../errors/hookyard-error.js";
import { type Clock, finishesWithin } from "../time/clock.js";
import { MINUTE } from "../time/duration.js";
import { Census, PATIENCE } from "./census.js";
import { Tally } from "./tally.js";

/** Longer than any useful scrape interval. */
const REMEMBERED: number = 5 * MINUTE;

/** Counts from the moment that it is made, and loads the Prometheus client on the first scrape. */
export class Metrics {
  readonly #tally: Tally;
  readonly #census: Census;
  readonly #clock: Clock;
  readonly #scrapers = new LRUCache<string, { principal: Principal; at: number }>({ max: 100 });

  constructor({ events, store, clock }: Services) {
    this.#tally = new Tally(events);
    this.#census = new Census(store, clock);
    this.#clock = clock;
  }

  async text(): Promise<string> {
    const [{ exposition }, reading] = await Promise.all([import("./exposition.js"), this.#census.read()]);
    return exposition(this.#tally, reading);
  }

  /**
   * Keys are checked in the database, and metrics matter most while that is down. So, for as long as it cannot be
   * asked, a credential that was valid at its last scrape still is. One that has stopped scraping is forgotten, since
   * it may have been revoked unnoticed.
   */
  async scraper(authorization: string | undefined, check: () => Promise<Principal>): Promise<Principal> {
    // Another scheme may be a proxy's password, shared by people whom the host's sign-in tells apart.
    if (!authorization || !/^bearer /i.test(authorization)) return check();
    const hash = hashToken(authorization);
    const at = this.#clock.elapsed();
    const last = this.#scrapers.get(hash);
    const known = last && at - last.at <= REMEMBERED ? last.principal : undefined;
    if (known) this.#scrapers.set(hash, { principal: known, at });
    const checking = check().then(
      (principal) => {
        this.#scrapers.set(hash, { principal, at });
        return principal;
      },
      (error: unknown) => {
        const isOutage = error instanceof HookyardError && errorStatuses[error.code] === 503;
        if (isOutage && known) return known;
        this.#scrapers.delete(hash);
        throw error;
      },
    );
    return known && !(await finishesWithin(this.#clock, PATIENCE, checking)) ? known : checking;
  }
}
