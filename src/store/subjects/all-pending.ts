import type { Queries } from "../queries.js";

/** Every pending delivery, packed or not. Counts of them must still work when nothing can be written. */
export function allPending({ db, dialect }: Queries) {
  const queued = db.selectFrom("queue").select(["subscriptionId", "messageId", "status", "dueAt", "firstDueAt"]);
  return queued.unionAll(dialect.packs.deliveries).as("q");
}
