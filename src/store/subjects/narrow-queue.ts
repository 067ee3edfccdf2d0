import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Reach } from "../channel.js";
import { equals, inReach, is, type Queries } from "../queries.js";

export interface Owner {
  reach: Reach;
  subscriptionId?: string | undefined;
}

const FEW = 5000;

/** Rows that are ready or ordered have an index by subscription. The others are taken whoever they are for. */
function byStatus(q: Queries, { reach, subscriptionId }: Owner) {
  const queue = q.db.selectFrom("queue").select("deliveryId as id");
  const subscriptions = q.db.selectFrom("subscriptions").select("id").where(inReach("channel", reach));
  const own = queue.where(
    subscriptionId === undefined
      ? q.amongSelected("subscriptionId", subscriptions)
      : equals("subscriptionId", subscriptionId),
  );
  return own
    .where(is("status", "ready"))
    .unionAll(own.where("orderingKey", "is not", null))
    .unionAll(queue.where(is("status", "waiting")))
    .unionAll(queue.where(is("status", "leased")));
}

/** All of the owner's deliveries since the oldest that is pending for anyone. */
function byHistory({ db }: Queries, { reach, subscriptionId }: Owner) {
  return db
    .selectFrom("deliveries")
    .select("id")
    .where(subscriptionId === undefined ? inReach("channel", reach) : equals("subscriptionId", subscriptionId))
    .where(is("listed", 1))
    .where("id", ">=", db.selectFrom("queue").select("deliveryId").orderBy("deliveryId").limit(1));
}

/**
 * A condition on a queue's delivery id that all of an owner's rows meet, and a few others. No index has the whole queue
 * by subscription, since every accept would pay for it. A walk soon yields a page of a large backlog, but for a small
 * one it would read everyone's, so the first short list that other indexes can give is used instead.
 */
export async function narrowQueue(q: Queries, column: string, owner: Owner): Promise<RawBuilder<SqlBool>> {
  if (owner.reach === "everywhere" && owner.subscriptionId === undefined) return sql`true`;
  const queued = byStatus(q, owner);
  if ((await q.scan(queued.limit(1).offset(FEW))).length === 0) return q.amongSelected(column, queued);
  const recent = byHistory(q, owner);
  if ((await q.scanListed(recent.limit(1).offset(FEW))).length === 0) return q.amongSelected(column, recent);
  return sql`true`;
}
