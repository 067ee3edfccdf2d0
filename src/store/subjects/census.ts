import { sql } from "kysely";
import { integer } from "../queries.js";
import { allPending } from "./packed.js";
import { Subject } from "./subject.js";

/** What a pending delivery waits for. One that is `due` waits for nothing but a worker. */
export const PENDING_STATES = ["due", "in_flight", "scheduled", "paused", "breaker", "order", "limited"] as const;

export interface PendingCount {
  target: "url" | "on_event";
  state: (typeof PENDING_STATES)[number];
  count: number;
  /** The earliest time that one of them fell due. */
  dueAt: number;
}

export class CensusStore extends Subject {
  /** Reads the whole queue. It goes by times as well as statuses, which stand still when no worker runs. */
  pending(now: number): Promise<PendingCount[]> {
    const { db } = this.q;
    const isLater = sql`q.due_at > ${integer(now)}`;
    const state = sql<PendingCount["state"]>`case
      when q.status = 'leased' and ${isLater} then 'in_flight'
      when s.state = 'paused' then 'paused'
      when q.status = 'held' then 'order'
      when q.status = 'waiting' and ${isLater} then 'scheduled'
      when s.probe_at is not null then 'breaker'
      when coalesce(s.rate_limit, s.max_concurrency) is not null then 'limited'
      else 'due' end`;
    const target = sql<PendingCount["target"]>`case when s.url is null then 'on_event' else 'url' end`;
    const rows = db
      .selectFrom(allPending(this.q))
      .innerJoin("subscriptions as s", "s.id", "q.subscriptionId")
      .select([target.as("target"), state.as("state"), "q.dueAt"]);
    return this.q.scan(
      db
        .selectFrom(rows.as("p"))
        .select(["p.target", "p.state", sql<number>`count(*)`.as("count"), sql<number>`min(p.due_at)`.as("dueAt")])
        .groupBy(["p.target", "p.state"]),
    );
  }
}
