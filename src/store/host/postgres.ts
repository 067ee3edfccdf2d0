import { HookyardError, hasCode, quote } from "../../errors/hookyard-error.js";
import { badTransaction, type Transaction } from "../../transaction/transaction.js";
import type { Queries } from "../queries.js";
import { otherDialect } from "./other-dialect.js";

/**
 * A stored id would be copied with the database. The server's start tells even a clone from its original. Its port
 * tells apart two that were started together: they wait for the same disk, and may wake in the same microsecond.
 */
const PLACE = `current_database()::text AS name,
  concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_setting('port')) AS server`;

export const TRANSACTION_ID = "pg_current_xact_id()::text";

type Place = { name: string; server: string };

/** Checks that hosts' transactions are on our database. */
export class PostgresGate {
  readonly #q: Queries;
  #ours: Place | undefined;
  #finding: Promise<Place> | undefined;

  constructor(q: Queries) {
    this.#q = q;
  }

  /** Gives the transaction's id. It touches none of our tables, so our own connection is free to make them. */
  async enter(transaction: Transaction): Promise<string> {
    const rows = await transaction.queryRows(`SELECT ${TRANSACTION_ID} AS id, ${PLACE}`, []).catch((error) => {
      throw otherDialect(error, "PostgreSQL");
    });
    const { id, name, server } = rows[0] as Place & { id: string };
    if (name === this.#ours?.name && server === this.#ours.server) return id;
    // This is the first, or the server has been restarted, or the transaction really is elsewhere.
    const ours = await this.#findOurs();
    if (name !== ours.name)
      throw badTransaction(`is on ${quote(name)}, but Hookyard's database is ${quote(ours.name)}`);
    if (server !== ours.server) throw badTransaction("is on another PostgreSQL server than Hookyard's database");
    return id;
  }

  #findOurs(): Promise<Place> {
    this.#finding ??= this.#q.connection
      .read({ sql: `SELECT ${PLACE}` })
      .then((rows) => {
        this.#ours = rows[0] as Place;
        return this.#ours;
      })
      .catch((error) => {
        if (!hasCode(error, "store_busy")) throw error;
        const advice =
          "If Hookyard borrows your pool, give it two clients or more, and await hooks.start() before any transaction";
        throw new HookyardError("store_busy", `${error.message}. ${advice}`, { cause: error });
      })
      .finally(() => {
        this.#finding = undefined;
      });
    return this.#finding;
  }
}
