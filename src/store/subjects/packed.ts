import { sql } from "kysely";
import type { PackedDelivery } from "../packs.js";
import type { Queries } from "../queries.js";

/** The deliveries that are in packs, as a table. */
export function packedDeliveries({ dialect }: Queries) {
  return sql<PackedDelivery>`(${dialect.packs.deliveries})`.as("d");
}

/** Every pending delivery, packed or not. */
export function allPending(q: Queries) {
  const columns = ["subscriptionId", "status", "dueAt", "firstDueAt"] as const;
  const packed = q.db.selectFrom(packedDeliveries(q)).select(columns);
  return q.db.selectFrom("queue").select(columns).unionAll(packed).as("q");
}
