import { sql } from "kysely";
import { firstIdAt } from "../../time/ids.js";
import type { Channel, Reach } from "../channel.js";
import type { Statement } from "../connection.js";
import { integer, statement } from "../queries.js";
import { allPending } from "./packed.js";
import { Subject } from "./subject.js";

export interface Counts {
  messages: number;
  rejections: number;
  attempts: number;
  delivered: number;
  /** Of all the attempts together, and of the longest one. */
  duration: number;
  slowest: number;
}

/** One hour of a subscription, of a whole channel (its `subscriptionId` is empty), or of everything. */
export interface RollupRow extends Counts {
  channel: Reach;
  subscriptionId: string;
  hour: number;
}

export interface Waiting {
  channel: Channel;
  subscriptionId: string;
  deliveries: number;
  /** When the one that has waited longest first fell due. */
  since: number;
}

const SUMS = ["messages", "rejections", "attempts", "delivered", "duration"] as const;
const COLUMNS = ["channel", "subscriptionId", "hour", ...SUMS, "slowest"] as const;
const PURGED_AT_ONCE = 2000;

/** Counts by the hour, so that no chart reads history. */
export class RollupStore extends Subject {
  get #db() {
    return this.q.db.withTables<{ rollups: RollupRow }>();
  }

  /**
   * Adds to the stored counts. Every process must give rows in the same order, or two could deadlock. A tenant that was
   * erased after `gatheredSince` is not brought back by what this process still held of it.
   */
  async add(input: { rows: RollupRow[]; gatheredSince: number }): Promise<void> {
    const [first] = input.rows;
    if (!first) return;
    const valuesOf = (row: RollupRow): unknown[] => COLUMNS.map((column) => row[column]);
    const both = (column: string) => [sql.ref(`rollups.${column}`), sql.ref(`excluded.${column}`)];
    const [stored, added] = both("slowest");
    const upsert = this.#db
      .insertInto("rollups")
      .columns(COLUMNS)
      .expression(sql`values (${sql.join(valuesOf(first))})`)
      .onConflict((conflict) =>
        conflict.columns(["channel", "subscriptionId", "hour"]).doUpdateSet({
          ...Object.fromEntries(SUMS.map((column) => [column, sql.join(both(column), sql` + `)])),
          slowest: sql`case when ${added} > ${stored} then ${added} else ${stored} end`,
        }),
      );
    const erased = this.#db
      .selectFrom("audit")
      .select(sql<Channel>`'tenant:' || tenant`.as("channel"))
      .where("id", ">=", firstIdAt("aud", input.gatheredSince))
      .where("action", "=", "tenant.erased");
    await this.q.write(
      { sql: statement(upsert).sql, each: input.rows.map(valuesOf), frequent: true },
      this.#db.deleteFrom("rollups").where("channel", "in", erased),
    );
  }

  /** The counts of these channels' subscriptions, added up in steps of `step` from `since`. */
  series(input: { channels: Reach[]; subscriptionIds: string[]; since: number; step: number }) {
    const { channels, subscriptionIds, since, step } = input;
    const rows = this.#db
      .selectFrom("rollups")
      .selectAll()
      .select(sql<number>`(hour - ${integer(since)}) / ${integer(step)}`.as("place"))
      .where(this.q.among("channel", channels))
      .where(this.q.among("subscriptionId", subscriptionIds))
      .where("hour", ">=", since);
    return this.q.scan(
      this.#db
        .selectFrom(rows.as("r"))
        .select(["channel", "subscriptionId", "place", sql<number>`max(slowest)`.as("slowest")])
        .select(SUMS.map((column) => sql<number>`cast(sum(${sql.ref(column)}) as bigint)`.as(column)))
        .groupBy(["channel", "subscriptionId", "place"]),
    );
  }

  /** Each subscription that has pending deliveries. It reads the whole queue, and none of the history. */
  waiting(): Promise<Waiting[]> {
    const counts = this.#db
      .selectFrom(allPending(this.q))
      .select(["subscriptionId", sql<number>`count(*)`.as("deliveries"), sql<number>`min(first_due_at)`.as("since")])
      .groupBy("subscriptionId");
    return this.q.scan(
      this.#db
        .selectFrom(counts.as("w"))
        .innerJoin("subscriptions as s", "s.id", "w.subscriptionId")
        .select(["s.channel", "w.subscriptionId", "w.deliveries", "w.since"]),
    );
  }

  /** Deletes some hours from before `cutoff`. True while there may be more. */
  async purge(cutoff: number): Promise<boolean> {
    const old = this.#db
      .selectFrom("rollups")
      .select(["channel", "subscriptionId", "hour"])
      .where(sql<boolean>`hour + 0 < ${cutoff}`);
    if (!(await this.q.scan(old.limit(1))).length) return false;
    const locked = this.q.dialect.locking(old.limit(PURGED_AT_ONCE), "skip");
    const [result] = await this.q.write(
      this.#db.deleteFrom("rollups").where(sql<boolean>`(channel, subscription_id, hour) in ${locked}`),
    );
    return result?.changes[0] === PURGED_AT_ONCE;
  }

  eraseChannel(channel: Channel): Statement {
    return statement(this.#db.deleteFrom("rollups").where("channel", "=", channel));
  }
}
