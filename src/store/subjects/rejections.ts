import type { Compilable } from "kysely";
import type { Range } from "../../input/page.js";
import { below } from "../queries.js";
import type { RejectionRow } from "../tables.js";
import { Subject } from "./subject.js";

export type NewRejection = Omit<RejectionRow, "id">;

export class RejectionStore extends Subject {
  /** Keeps a source's newest `keep` for each reason, so that a flood of one kind does not push out the others. */
  async add({ rejections, keep }: { rejections: NewRejection[]; keep: number }): Promise<void> {
    await this.q.write(...rejections.flatMap((rejection) => this.#adding(rejection, keep)));
  }

  #adding(rejection: NewRejection, keep: number): Compilable[] {
    const { db } = this.q;
    const { sourceId, reason } = rejection;
    const alike = db
      .selectFrom("rejections")
      .select("id")
      .where("sourceId", "=", sourceId)
      .where("reason", "=", reason);
    // Rows that another replica is deleting are left to it, so that neither waits.
    const old = alike.where("id", "<=", alike.orderBy("id", "desc").limit(1).offset(keep));
    return [
      db.insertInto("rejections").values(rejection),
      db.deleteFrom("rejections").where("id", "in", this.q.dialect.locking(old, "skip")),
    ];
  }

  list(sourceId: number, range: Range<number>): Promise<RejectionRow[]> {
    return this.q.scan(
      this.q.db
        .selectFrom("rejections")
        .selectAll()
        .where("sourceId", "=", sourceId)
        .where(below("id", range.before))
        .orderBy("id", "desc")
        .limit(range.limit),
    );
  }
}
