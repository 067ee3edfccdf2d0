import { type RawBuilder, sql } from "kysely";
import type { Statement } from "../connection.js";
import { HostOutbox } from "../host/host-outbox.js";
import { guard, integer, reusable, statement } from "../queries.js";
import type { OutboxRow } from "../tables.js";
import { Subject } from "./subject.js";

export type OutboxEntry = OutboxRow & { position: number };

type NoticeInput = OutboxRow & { deliveryId: string; lease: string };

/** Another worker relayed one of the rows first. */
export const RELAYED = "relayed";

/** Messages written by a transaction that cannot fan them out: a host's own, or one that records an outcome. */
export class OutboxStore extends Subject {
  readonly host: HostOutbox = new HostOutbox(this.q);
  readonly #notices = {
    none: reusable((input: NoticeInput) => this.#notice("none", input)),
    delivery: reusable((input: NoticeInput) => this.#notice("delivery", input)),
    lease: reusable((input: NoticeInput) => this.#notice("lease", input)),
  };
  readonly #next = reusable((input: { limit: number; maxBytes: number }) => this.#oldest(input));

  /**
   * A message for the operator's channel, unless nobody listens there. With `about`, also unless that delivery exists
   * and, if a lease is given, still has it.
   */
  notice(row: OutboxRow, about?: { deliveryId: string; lease?: string | null }): Statement {
    const condition = about === undefined ? "none" : about.lease === undefined ? "delivery" : "lease";
    return this.#notices[condition]({ ...row, deliveryId: about?.deliveryId ?? "", lease: about?.lease ?? "" });
  }

  #notice(condition: "none" | "delivery" | "lease", row: NoticeInput) {
    const { db } = this.q;
    const text = (value: string): RawBuilder<string> => sql`cast(${value} as text)`;
    const listeners = db
      .selectFrom("subscriptions")
      .select("id")
      .where("channel", "=", "operator")
      .where("state", "<>", "revoked");
    const delivery = db
      .selectFrom("deliveries as d")
      .leftJoin("queue as q", "q.deliveryId", "d.id")
      .select("d.id")
      .where("d.id", "=", row.deliveryId)
      .$if(condition === "lease", (each) =>
        each.where("d.state", "=", "pending").where(sql`coalesce(q.lease, '')`, "=", row.lease),
      );
    const values = db
      .selectNoFrom([
        text(row.id).as("id"),
        text(row.channel).as("channel"),
        text(row.type).as("type"),
        sql`cast(${row.bytes} as ${sql.raw(this.q.dialect.ddl.bytes)})`.as("bytes"),
        integer(row.createdAt).as("createdAt"),
      ])
      .where(({ exists }) => exists(listeners))
      .$if(condition !== "none", (each) => each.where(({ exists }) => exists(delivery)));
    return db.insertInto("outbox").columns(["id", "channel", "type", "bytes", "createdAt"]).expression(values);
  }

  /** The oldest rows, up to `limit` and, beyond the first, to `maxBytes`. Always from the start: a cursor would skip late commits. */
  next(input: { limit: number; maxBytes: number }): Promise<OutboxEntry[]> {
    return this.q.all(this.#next(input));
  }

  #oldest(input: { limit: number; maxBytes: number }) {
    const { db } = this.q;
    const oldest = db
      .selectFrom("outbox")
      .select(["position", sql<number>`length(bytes)`.as("size")])
      .where("error", "is", null)
      .orderBy("position")
      .limit(input.limit);
    const sized = db
      .selectFrom(oldest.as("o"))
      .select(["position", sql<number>`sum(size) over (order by position) - size`.as("before")]);
    const fitting = db.selectFrom(sized.as("s")).select("position").where("before", "<", integer(input.maxBytes));
    return db.selectFrom("outbox").selectAll().where(this.q.amongSelected("position", fitting)).orderBy("position");
  }

  /** For the transaction that fans the rows out. Trips `RELAYED` unless all of them are still there. */
  remove(positions: number[]): Statement[] {
    const { db, dialect } = this.q;
    const rows = db.selectFrom("outbox").where("position", "in", positions).where("error", "is", null);
    const count = rows.select(sql`count(*)`.as("count"));
    return [
      statement(dialect.locking(rows.select("position").orderBy("position"))),
      guard(RELAYED, db.selectNoFrom(integer(1).as("relayed")).where(sql`(${count})`, "<", integer(positions.length))),
      statement(db.deleteFrom("outbox").where("position", "in", positions)),
    ];
  }

  /** Sets a row aside, with its payload, so that it holds up no other. False if another worker has dealt with it. */
  setAside(input: { position: number; error: string; alongside: Statement[] }): Promise<boolean> {
    const { db, dialect } = this.q;
    const { position, error, alongside } = input;
    const row = db.selectFrom("outbox").select("position").where("position", "=", position).where("error", "is", null);
    return this.q.writeUnless(
      RELAYED,
      dialect.locking(row),
      this.q.guardUnless(RELAYED, row),
      db.updateTable("outbox").set({ error }).where("position", "=", position),
      ...alongside,
    );
  }
}
