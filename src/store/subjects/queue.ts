import { type Compilable, sql } from "kysely";
import type { Range } from "../../input/page.js";
import { firstIdAt } from "../../time/ids.js";
import type { Channel } from "../channel.js";
import type { Statement } from "../connection.js";
import { alsoEquals, below, integer, is, reusable, statement } from "../queries.js";
import type { DeliveryRow, QueueRow, QueueStatus, SubscriptionState } from "../tables.js";
import { narrowQueue } from "./narrow-queue.js";
import { Subject } from "./subject.js";

export const BUSY = "busy";
const PROMOTED_AT_ONCE = 5000;

/** A subscription that has deliveries ready. */
export interface Backlog {
  subscriptionId: string;
  /** Both null if the subscription has been erased. */
  channel: Channel | null;
  state: SubscriptionState | null;
  isHandler: 0 | 1;
  /** Of the delivery that is next. */
  size: number;
  dueAt: number;
}

export interface Poll {
  now: number;
  /** Those that a claim could take from, and those whose deliveries are to be cancelled. */
  backlogs: Backlog[];
  /** Milliseconds until a waiting delivery falls due. */
  nextIn: number | undefined;
}

type Times = { now: number } & Record<"waiting" | "leased" | "packed", number | null>;

export type Pending = Pick<
  QueueRow,
  "deliveryId" | "subscriptionId" | "messageId" | "status" | "lease" | "orderingKey" | "attempts"
> &
  Pick<DeliveryRow, "channel" | "type">;

export class QueueStore extends Subject {
  readonly #timers = reusable(() => {
    const { db } = this.q;
    const earliest = (status: string) =>
      db.selectFrom("queue").select(sql<number | null>`min(due_at)`.as("at")).where(is("status", status));
    return db.selectNoFrom([
      this.q.now().as("now"),
      earliest("waiting").as("waiting"),
      earliest("leased").as("leased"),
      this.q.dialect.packs.earliestDue.as("packed"),
    ]);
  });
  readonly #backlogs = reusable(({ now }: { now: number }) => this.#backlogsAt(now));

  /** Makes ready what has fallen due or lost its lease, and tells who has work. With nothing to do it only reads. */
  async poll(): Promise<Poll> {
    let times = await this.#times();
    if ([times.waiting, times.leased, times.packed].some((at) => at !== null && at <= times.now)) {
      await this.#promote(times.now);
      times = await this.#times();
    }
    const { now, waiting } = times;
    return {
      now,
      backlogs: await this.q.all(this.#backlogs({ now })),
      nextIn: waiting === null ? undefined : Math.max(waiting - now, 0),
    };
  }

  async #times(): Promise<Times> {
    return (await this.q.one(this.#timers({}))) as Times;
  }

  async #promote(now: number): Promise<void> {
    const { db, dialect } = this.q;
    const due = (status: string) => db.selectFrom("queue").where(is("status", status)).where("dueAt", "<=", now);
    const ids = (status: string) =>
      dialect.locking(due(status).select("deliveryId").orderBy("dueAt").limit(PROMOTED_AT_ONCE), "skip");
    const interrupted = due("leased").select([
      "deliveryId",
      "attempts",
      "dueAt",
      sql.lit(0).as("duration"),
      sql.lit("interrupted").as("errorCode"),
      sql.lit("The worker stopped or lost the database before it recorded an outcome").as("error"),
    ]);
    await this.q.write(
      ...dialect.packs.unpackDue(now),
      db
        .insertInto("attempts")
        .columns(["deliveryId", "number", "at", "duration", "errorCode", "error"])
        .expression(dialect.locking(interrupted, "skip"))
        .onConflict((conflict) => conflict.doNothing()),
      db
        .updateTable("queue")
        .set({ status: "ready", interruptions: sql`interruptions + 1` })
        .where(this.q.amongSelected("deliveryId", ids("leased"))),
      db
        .updateTable("queue")
        .set({ status: "ready" })
        .where(this.q.amongSelected("deliveryId", ids("waiting"))),
    );
  }

  /** Steps from one subscription to the next in the index, so the cost does not grow with anyone's backlog. */
  #backlogsAt(now: number): Compilable<Backlog> {
    const [queue, subscriptions] = [sql.table("queue"), sql.table("subscriptions")];
    const next = (after: unknown) => sql`(
      select subscription_id from ${queue} where status = 'ready' and subscription_id > ${after} order by subscription_id limit 1)`;
    // Not a join, which statistics from when the queue was empty would turn into a walk over all of it.
    const head = (column: string) => sql`coalesce((
      select ${sql.raw(column)} from ${queue} where status = 'ready' and subscription_id = b.id
      order by attempts desc, delivery_id limit 1), 0)`;
    const query = sql<Backlog>`
      with recursive busy (id) as (
        select ${next(sql`''`)}
        union all
        select ${next(sql`busy.id`)} from busy where busy.id is not null
      )
      select b.id as subscription_id, s.channel, s.state, ${head("size")} as size, ${head("due_at")} as due_at,
        case when s.url is null then 1 else 0 end as is_handler
      from busy b left join ${subscriptions} s on s.id = b.id
      where b.id is not null
        and (s.id is null or s.state = 'revoked' or (s.state = 'active' and coalesce(s.probe_at, 0) <= ${integer(now)}))`;
    return { compile: () => query.compile(this.q.db) };
  }

  /** Makes a lease last `by` from now, if it is still held. */
  async extend(input: { deliveryId: string; lease: string; by: number }): Promise<void> {
    await this.q.write(
      ...this.q.dialect.packs.unpackHolding(input.deliveryId),
      this.q.db
        .updateTable("queue")
        .set({ status: "leased", dueAt: sql`${this.q.now()} + ${integer(input.by)}` })
        .where("deliveryId", "=", input.deliveryId)
        .where("lease", "=", input.lease),
    );
  }

  /** Trips `BUSY` unless the delivery is pending with one of these statuses, and keeps it so until the commit. */
  requireIdle(deliveryId: string, statuses: QueueStatus[]): Statement[] {
    const row = this.q.db.selectFrom("queue").select("deliveryId").where("deliveryId", "=", deliveryId);
    return [statement(this.q.dialect.locking(row)), this.q.guardUnless(BUSY, row.where("status", "in", statuses))];
  }

  /** Ends a delivery's wait. False if it is being attempted, is behind its ordering key or has ended. */
  makeDue({ deliveryId, alongside }: { deliveryId: string; alongside: Statement[] }): Promise<boolean> {
    return this.q.writeUnless(
      BUSY,
      ...alongside,
      ...this.requireIdle(deliveryId, ["waiting", "ready"]),
      this.q.db.updateTable("queue").set({ status: "ready", dueAt: this.q.now() }).where("deliveryId", "=", deliveryId),
    );
  }

  #pending() {
    return this.q.db
      .selectFrom("queue as q")
      .innerJoin("deliveries as d", "d.id", "q.deliveryId")
      .select(["q.deliveryId", "q.subscriptionId", "q.messageId", "q.status", "q.lease", "q.orderingKey", "q.attempts"])
      .select(["d.channel", "d.type"]);
  }

  /** Undefined also for one that is in a pack, and so is being attempted. */
  find(deliveryId: string): Promise<Pending | undefined> {
    return this.q.one(this.#pending().where("d.id", "=", deliveryId));
  }

  /** Newest first, so that cancelling them never makes an ordering key's next delivery due. */
  async ofSubscription(subscriptionId: string, range: Range<string>): Promise<Pending[]> {
    await this.q.write(...this.q.dialect.packs.unpackHolding(subscriptionId));
    const narrowed = await narrowQueue(this.q, "q.deliveryId", { reach: "everywhere", subscriptionId });
    const pending = this.#pending().where(narrowed).where(alsoEquals("q.subscriptionId", subscriptionId));
    return this.q.scan(
      pending.where(below("q.deliveryId", range.before)).orderBy("q.deliveryId", "desc").limit(range.limit),
    );
  }

  async ofMessage(messageId: string, range: Range<string>): Promise<Pending[]> {
    await this.q.write(...this.q.dialect.packs.unpackHolding(messageId));
    const pending = this.#pending().where("d.messageId", "=", messageId).where(below("d.id", range.before));
    return this.q.all(pending.orderBy("d.id", "desc").limit(range.limit));
  }

  /** Those not being attempted that first fell due before `cutoff`. */
  overdue(cutoff: number, limit: number): Promise<Pending[]> {
    return this.q.scan(
      this.#pending()
        .where("q.deliveryId", "<", firstIdAt("dlv", cutoff))
        .where("q.firstDueAt", "<", cutoff)
        .where("q.status", "<>", "leased")
        .orderBy("q.deliveryId", "desc")
        .limit(limit),
    );
  }
}
