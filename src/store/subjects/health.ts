import { type RawBuilder, sql } from "kysely";
import type { Channel } from "../channel.js";
import type { Statement } from "../connection.js";
import { equals, guard, integer, reusable, statement } from "../queries.js";
import type { PauseReason } from "../tables.js";
import { Subject } from "./subject.js";
import { touchChannel } from "./subscriptions.js";

/** A subscription's latest attempts, where the last one failed. */
export interface Failing {
  subscriptionId: string;
  /** An attempt before them succeeded, so failure counts from now. */
  succeeded: boolean;
  /** An attempt before them was no outage, so the run of outages starts again. */
  answered: boolean;
  /** Outages in a row at the end. */
  outages: number;
  lastError: string;
}

export interface Breaker {
  /** Outages in a row that open it. */
  threshold: number;
  /** A probe waits half as long as the subscription has been failing, within these bounds. */
  minWait: number;
  maxWait: number;
}

export interface HealthChange {
  /** Were down, and have just succeeded. */
  recovered: string[];
  /** For how long each failing one has done nothing else. */
  failing: { id: string; failingFor: number }[];
}

export class HealthStore extends Subject {
  readonly #anyCleared = reusable(({ succeeded }: { succeeded: string[] }) =>
    this.q.db.selectFrom("subscriptions").select("id").where(this.#cleared(succeeded)).limit(1),
  );

  /** Those of them that were unwell. */
  #cleared(succeeded: string[]): RawBuilder<boolean> {
    return sql`(${this.q.among("id", succeeded)} and (failing_since is not null or was_down = 1))`;
  }

  async record(input: { succeeded: string[]; failing: Failing[]; breaker: Breaker }): Promise<HealthChange> {
    const { succeeded, failing, breaker } = input;
    const { db, dialect } = this.q;
    // Nearly always all is well, and a read is all that it costs.
    if (failing.length === 0 && !(await this.q.one(this.#anyCleared({ succeeded }))))
      return { recovered: [], failing: [] };

    const cleared = this.#cleared(succeeded);
    const failingIds = failing.map((each) => each.subscriptionId);
    const affected = db
      .selectFrom("subscriptions")
      .select("id")
      .where(sql<boolean>`(${cleared} or ${this.q.among("id", failingIds)})`);
    const [, successes, ...failures] = await this.q.write(
      dialect.locking(affected.orderBy("id")),
      db
        .updateTable("subscriptions")
        .set({ outages: 0, failingSince: null, lastError: null, probeAt: null })
        .where(cleared)
        .returning(["id", "channel", "wasDown"]),
      ...failing.map((each) => this.#recordFailing(each, breaker)),
    );
    const recovered = (successes?.rows ?? []).filter((row) => row.wasDown);
    const opened = failing.flatMap(({ outages: added }, index) =>
      (failures[index]?.rows ?? []).filter(
        ({ outages }) => Number(outages) >= breaker.threshold && Number(outages) - added < breaker.threshold,
      ),
    );
    // Replicas hand deliveries over by their cached copy of a subscription, so they must hear of its breaker.
    // Apart from the write above, since everyone else locks a channel before its subscriptions.
    for (const channel of new Set([...opened, ...recovered].map((row) => row.channel as Channel)))
      await this.q.write(touchChannel(this.q, channel));
    return {
      recovered: recovered.map((row) => row.id as string),
      failing: failures.flatMap(({ rows }) => rows as HealthChange["failing"]),
    };
  }

  #recordFailing(failing: Failing, { threshold, minWait, maxWait }: Breaker): Statement {
    const now = this.q.now();
    const outages = sql<number>`(${failing.answered ? sql`0` : sql`outages`} + ${integer(failing.outages)})`;
    const since: RawBuilder<number> = failing.succeeded ? now : sql`coalesce(failing_since, ${now})`;
    const half = sql`((${now} - ${since}) / 2)`;
    const [min, max] = [integer(minWait), integer(maxWait)];
    const wait = sql`case when ${half} < ${min} then ${min} when ${half} > ${max} then ${max} else ${half} end`;
    const opens = sql`${outages} >= ${integer(threshold)}`;
    return statement(
      this.q.db
        .updateTable("subscriptions")
        .set({
          outages,
          failingSince: since,
          lastError: failing.lastError,
          probeAt: sql`case when ${opens} then ${now} + ${wait} end`,
          wasDown: sql`case when ${opens} then 1 else was_down end`,
        })
        .where("id", "=", failing.subscriptionId)
        .returning(["id", "channel", "outages", sql`${now} - failing_since`.as("failingFor")]),
    );
  }

  /** False if it was not active, or has left the `url` that was to blame. */
  pause(input: {
    id: string;
    channel: Channel;
    url?: string | null;
    reason: PauseReason;
    alongside: Statement[];
  }): Promise<boolean> {
    const { db } = this.q;
    const active = db.selectFrom("subscriptions").select("id").where("id", "=", input.id).where("state", "=", "active");
    return this.q.writeUnless(
      "inactive",
      touchChannel(this.q, input.channel),
      this.q.guardUnless("inactive", active.where(equals("url", input.url ?? undefined))),
      db
        .updateTable("subscriptions")
        .set({
          state: "paused",
          pauseReason: input.reason,
          wasDown: 1,
          version: sql`version + 1`,
          updatedAt: this.q.now(),
        })
        .where("id", "=", input.id),
      ...input.alongside,
    );
  }

  /** False if another worker has already noted the recovery. */
  markHealthy(input: { id: string; alongside: Statement[] }): Promise<boolean> {
    const { db, dialect } = this.q;
    const row = db.selectFrom("subscriptions").select("id").where("id", "=", input.id);
    return this.q.writeUnless(
      "noted",
      dialect.locking(row),
      guard("noted", row.where("wasDown", "=", 0)),
      db.updateTable("subscriptions").set({ wasDown: 0 }).where("id", "=", input.id),
      ...input.alongside,
    );
  }

  /** Lets an open breaker probe at once, for someone who asks for an attempt by hand. */
  probeNow(id: string): Statement {
    const open = this.q.db.updateTable("subscriptions").where("id", "=", id).where("probeAt", "is not", null);
    return statement(open.set({ probeAt: this.q.now() }));
  }
}
