import type { Statement } from "../connection.js";
import { statement } from "../queries.js";
import { Subject } from "./subject.js";

export interface PassRow {
  hash: string;
  kind: "link" | "session";
  /** Null for the operator's. */
  tenant: string | null;
  sealed: string;
  expiresAt: number;
}

/** One-time links and the panel's sessions, by the hash of their token. */
export class PassStore extends Subject {
  get #db() {
    return this.q.db.withTables<{ passes: PassRow }>();
  }

  /** Expired ones go as new ones come, which bounds the table. */
  async create(input: { pass: PassRow; now: number; alongside: Statement[] }): Promise<void> {
    const expired = this.#db.selectFrom("passes").select("hash").where("expiresAt", "<", input.now).limit(100);
    await this.q.write(
      this.#db.deleteFrom("passes").where("hash", "in", this.q.dialect.locking(expired, "skip")),
      this.#db.insertInto("passes").values(input.pass),
      ...input.alongside,
    );
  }

  find(hash: string): Promise<PassRow | undefined> {
    return this.q.one(this.#db.selectFrom("passes").selectAll().where("hash", "=", hash));
  }

  /**
   * Of any number of calls for one pass, one gets true. The row is changed in place, since an erasure that is waiting
   * for it on PostgreSQL would not see a new one.
   */
  replace(input: { hash: string; pass: PassRow; alongside: Statement[] }): Promise<boolean> {
    const { hash, pass, alongside } = input;
    return this.q.writeUnless(
      "ended",
      this.#db.updateTable("passes").set(pass).where("hash", "=", hash),
      this.q.guardUnless("ended", this.#db.selectFrom("passes").select("hash").where("hash", "=", pass.hash)),
      ...alongside,
    );
  }

  async delete(hash: string): Promise<void> {
    await this.q.write(this.#db.deleteFrom("passes").where("hash", "=", hash));
  }

  eraseTenant(tenant: string): Statement {
    return statement(this.#db.deleteFrom("passes").where("tenant", "=", tenant));
  }

  eraseOperatorLinks(): Statement {
    return statement(this.#db.deleteFrom("passes").where("tenant", "is", null).where("kind", "=", "link"));
  }
}
