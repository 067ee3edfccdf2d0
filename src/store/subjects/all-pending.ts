import type { Queries } from "../queries.js";

/** Every pending delivery, packed or not. Counts of them must still work when nothing can be written. */
export function allPending({ db, dialect }: Queries) {
  const queued = db.selectFrom("queue").select(["subscriptionId", "status", "dueAt", "firstDueAt"]);
  return (dialect.packs ? queued.unionAll(dialect.packs.deliveries) : queued).as("q");
}
