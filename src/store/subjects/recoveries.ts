import { type RawBuilder, sql } from "kysely";
import type { Range } from "../../input/page.js";
import { firstIdAt } from "../../time/ids.js";
import type { Reach } from "../channel.js";
import type { Statement } from "../connection.js";
import { below, equals, guard, inReach, integer, is, reusable, statement } from "../queries.js";
import type { DeliveryReason, Flag, RecoveryRow } from "../tables.js";
import { packedDeliveries } from "./packed.js";
import { Subject } from "./subject.js";

/** Another worker took the step first. */
export const ADVANCED = "advanced";

/** A failed delivery, or a message that the subscription may have missed, that a recovery looks at. */
export interface Candidate {
  id: string;
  messageId: string;
  type: string;
  orderingKey: string | null;
  size: number;
  /** It has its payload, and has not been delivered or queued again. */
  wanted: Flag;
}

type Job = Pick<RecoveryRow, "subscriptionId" | "channel" | "since" | "until" | "cursor" | "createdAt">;

export interface RunningRecovery extends RecoveryRow {
  /** By all of its subscription's recoveries, when it was read. */
  queuedByAll: number;
}

function queuedByAll(subscriptionId: unknown): RawBuilder<number> {
  return sql`(select cast(sum(a.queued) as bigint) from ${sql.table("recoveries")} a where a.subscription_id = ${subscriptionId})`;
}

/** As one bound. Given both a cursor and the period's start, SQLite may read from the start at every step. */
function after(column: string, ...ids: string[]): RawBuilder<boolean> {
  return sql`${sql.ref(column)} > ${ids.sort().at(-1)}`;
}

export class RecoveryStore extends Subject {
  readonly #running = reusable(() => {
    const { db } = this.q;
    const oldest = db
      .selectFrom("recoveries")
      .select(sql<string>`min(id)`.as("id"))
      .where(is("state", "running"))
      .groupBy("subscriptionId");
    const jobs = db.selectFrom("recoveries as r").selectAll("r").where("r.id", "in", oldest);
    return jobs.select(queuedByAll(sql.ref("r.subscriptionId")).as("queuedByAll"));
  });

  async create(input: { recovery: RecoveryRow; alongside: Statement[] }): Promise<void> {
    await this.q.write(this.q.db.insertInto("recoveries").values(input.recovery), ...input.alongside);
  }

  find(reach: Reach, id: string): Promise<RecoveryRow | undefined> {
    return this.q.one(
      this.q.db.selectFrom("recoveries").selectAll().where("id", "=", id).where(inReach("channel", reach)),
    );
  }

  list(reach: Reach, subscriptionId: string | undefined, range: Range<string>): Promise<RecoveryRow[]> {
    const recoveries = this.q.db.selectFrom("recoveries").selectAll().where(inReach("channel", reach));
    return this.q.scan(
      recoveries
        .where(equals("subscriptionId", subscriptionId))
        .where(below("id", range.before))
        .orderBy("id", "desc")
        .limit(range.limit),
    );
  }

  /** Each subscription's oldest. One at a time, so that the next sees what this one queued. */
  running(): Promise<RunningRecovery[]> {
    return this.q.all(this.#running({}));
  }

  /**
   * For the transaction that queues a step's deliveries. Trips `ADVANCED` unless the job still stands at `from` and no
   * other job of its subscription has queued anything since. Two can be under way where the older one committed later.
   */
  advance(from: RunningRecovery, to: Pick<RecoveryRow, "cursor" | "state" | "scanned" | "queued">): Statement[] {
    const { db, dialect } = this.q;
    const row = db.selectFrom("recoveries").select("id").where("id", "=", from.id);
    const all = db.selectFrom("recoveries").select("id").where("subscriptionId", "=", from.subscriptionId);
    const overtaken = sql<boolean>`${queuedByAll(from.subscriptionId)} <> ${integer(from.queuedByAll)}`;
    return [
      statement(dialect.locking(all.orderBy("id"))),
      guard(
        ADVANCED,
        row.where(({ or, eb }) => or([eb("cursor", "<>", from.cursor), eb("state", "<>", "running"), overtaken])),
      ),
      statement(
        db
          .updateTable("recoveries")
          .set({ ...to, finishedAt: to.state === "running" ? null : this.q.now() })
          .where("id", "=", from.id),
      ),
    ];
  }

  #failed(job: Job) {
    return this.q.db
      .selectFrom("deliveries as d")
      .where("d.subscriptionId", "=", job.subscriptionId)
      .where(sql<boolean>`d.listed = 1 and d.reason is not null and d.state = 'failed'`)
      .where("d.settledAt", ">=", job.since)
      .where("d.id", "<", firstIdAt("dlv", job.until));
  }

  #missed(job: Job) {
    return this.q.db
      .selectFrom("messages as m")
      .where("m.channel", "=", job.channel)
      .where(is("m.listed", 1))
      .where(after("m.id", job.cursor, firstIdAt("msg", job.since)))
      .where("m.id", "<", firstIdAt("msg", job.until));
  }

  /** How many rows the job will look at. */
  async count(job: Job, includeMissed: boolean): Promise<number> {
    const count = sql<number>`count(*)`.as("count");
    const [failed] = await this.q.scanListed(this.#failed(job).select(count));
    const [missed] = includeMissed ? await this.q.scan(this.#missed(job).select(count)) : [];
    return (failed?.count ?? 0) + (missed?.count ?? 0);
  }

  /** Deliveries that were made before the period's end and failed after its start. */
  failed(job: Job, limit: number): Promise<(Candidate & { reason: DeliveryReason | null })[]> {
    const since = sql`exists (
      select 1 from ${sql.table("deliveries")} o
      where o.message_id = d.message_id and o.subscription_id = d.subscription_id
        and (o.state = 'pending' or (o.state = 'delivered' and (o.id > d.id or o.settled_at > d.created_at))
          or (o.id > d.id and o.created_at >= ${job.createdAt})))`;
    const wanted = sql<Flag>`case when p.id is not null and not ${since} then 1 else 0 end`;
    return this.q.scanListed(
      this.#failed(job)
        .innerJoin("messages as m", "m.id", "d.messageId")
        .leftJoin("payloads as p", "p.id", "m.id")
        .select(["d.id", "d.reason", "d.messageId", "m.type", "m.orderingKey", "m.size", wanted.as("wanted")])
        .where("d.id", ">", job.cursor)
        .orderBy("d.id")
        .limit(limit),
    );
  }

  /** The period's messages. Those that the subscription has no delivery of are wanted. */
  missed(job: Job, limit: number): Promise<(Candidate & { deliverAt: number | null })[]> {
    const packed = this.q.db
      .selectFrom(packedDeliveries(this.q))
      .select("messageId")
      .where("subscriptionId", "=", job.subscriptionId);
    const wanted = sql<Flag>`case when p.id is not null and m.id not in ${packed} and not exists (
      select 1 from ${sql.table("deliveries")} o where o.message_id = m.id and o.subscription_id = ${job.subscriptionId}
    ) then 1 else 0 end`;
    return this.q.scanListed(
      this.#missed(job)
        .leftJoin("payloads as p", "p.id", "m.id")
        .select(["m.id", "m.id as messageId", "m.type", "m.deliverAt", "m.orderingKey", "m.size", wanted.as("wanted")])
        .orderBy("m.id")
        .limit(limit),
    );
  }
}
