import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Range } from "../../input/page.js";
import type { Reach } from "../channel.js";
import { alsoEquals, below, equals, inReach, is } from "../queries.js";
import type { AttemptRow, DeliveryRow, DeliveryState, QueueStatus, SubscriptionState, Success } from "../tables.js";
import { isRareType, madeDuring, type Period } from "./messages.js";
import { narrowQueue } from "./narrow-queue.js";
import { packedDeliveries } from "./packed.js";
import { Subject } from "./subject.js";

export interface DeliveryFilter extends Period {
  messageId?: string | undefined;
  subscriptionId?: string | undefined;
  type?: string | undefined;
  state?: DeliveryState | undefined;
}

interface Joined extends DeliveryRow {
  status: QueueStatus | null;
  dueAt: number | null;
  subscriptionState: SubscriptionState | null;
  probeAt: number | null;
}

type Row = Joined & Success;

export interface StoredDelivery extends Joined {
  attempts: AttemptRow[];
}

/** The rest of the row that a delivery in a pack would have. */
const UNTRIED = {
  state: "pending",
  reason: null,
  error: null,
  retryOf: null,
  settledAt: null,
  successNumber: null,
  successAt: null,
  successDuration: null,
  successStatus: null,
  successResponse: null,
} as const;

function successIn(row: Row): AttemptRow[] {
  if (row.successNumber === null) return [];
  return [
    {
      deliveryId: row.id,
      number: row.successNumber,
      at: row.successAt as number,
      duration: row.successDuration as number,
      status: row.successStatus,
      response: row.successResponse,
      errorCode: null,
      error: null,
    },
  ];
}

function historyConditions(
  reach: Reach,
  filter: DeliveryFilter,
  range: Range<string>,
  typeIsRare: boolean,
): RawBuilder<SqlBool> {
  const { messageId, subscriptionId, type, state } = filter;
  const undelivered = state === "failed" || state === "cancelled";
  // Narrowest first. The first that is given picks the index, and the rest only sift.
  const indexed: [column: string, value: string | undefined][] = [
    ["d.messageId", messageId],
    ["d.type", typeIsRare ? type : undefined],
    ["d.subscriptionId", subscriptionId],
    ["d.channel", reach === "everywhere" ? undefined : reach],
  ];
  const given = indexed.filter(([, value]) => value !== undefined);
  const conditions = [
    ...given.map(([column, value], index) => (index === 0 ? equals : alsoEquals)(column, value)),
    (given.length === 0 && !undelivered ? equals : alsoEquals)("d.type", typeIsRare ? undefined : type),
    ...(messageId === undefined ? [is("d.listed", 1)] : []),
    ...(undelivered ? [sql`d.reason is not null`] : []),
    equals("d.state", state),
    madeDuring("d.id", "dlv", filter),
    below("d.id", range.before),
  ];
  return sql`${sql.join(conditions, sql` and `)}`;
}

function packedConditions(filter: DeliveryFilter, range: Range<string>): RawBuilder<SqlBool> {
  const conditions = [
    equals("d.messageId", filter.messageId),
    equals("d.subscriptionId", filter.subscriptionId),
    equals("d.type", filter.type),
    madeDuring("d.id", "dlv", filter),
    below("d.id", range.before),
  ];
  return sql`${sql.join(conditions, sql` and `)}`;
}

export class DeliveryStore extends Subject {
  #deliveries() {
    return this.q.db
      .selectFrom("deliveries as d")
      .leftJoin("queue as q", "q.deliveryId", "d.id")
      .leftJoin("subscriptions as s", "s.id", "d.subscriptionId")
      .selectAll("d")
      .select(["q.status", "q.dueAt", "s.state as subscriptionState", "s.probeAt"]);
  }

  async #withAttempts(rows: Row[]): Promise<StoredDelivery[]> {
    if (rows.length === 0) return [];
    const ids = rows.map(({ id }) => id);
    const attempts = await this.q.scan(
      this.q.db.selectFrom("attempts").selectAll().where(this.q.among("deliveryId", ids)),
    );
    const byDelivery = Map.groupBy(attempts, ({ deliveryId }) => deliveryId);
    return rows.map((row) => {
      const others = byDelivery.get(row.id)?.filter(({ number }) => number !== row.successNumber) ?? [];
      return { ...row, attempts: [...others, ...successIn(row)].sort((a, b) => a.number - b.number) };
    });
  }

  /** Read these before the rows: a delivery may leave its pack between the two, but never goes back. */
  async #packed(reach: Reach, condition: RawBuilder<SqlBool>, limit: number): Promise<Row[]> {
    const rows = await this.q.scan(
      this.q.db
        .selectFrom(packedDeliveries(this.q))
        .leftJoin("subscriptions as s", "s.id", "d.subscriptionId")
        .select([
          "d.id",
          "d.messageId",
          "d.subscriptionId",
          "d.channel",
          "d.type",
          "d.createdAt",
          "d.status",
          "d.dueAt",
        ])
        .select(["s.state as subscriptionState", "s.probeAt"])
        .where(inReach("d.channel", reach))
        .where(condition)
        .orderBy("d.id", "desc")
        .limit(limit),
    );
    return rows.map((row) => ({ ...row, ...UNTRIED }));
  }

  async find(reach: Reach, id: string): Promise<StoredDelivery | undefined> {
    const query = this.#deliveries().where("d.id", "=", id).where(inReach("d.channel", reach));
    // Most have their rows, so that is tried first too.
    let rows: Row[] = await this.q.scan(query);
    if (rows.length === 0) rows = await this.#packed(reach, equals("d.id", id), 1);
    if (rows.length === 0) rows = await this.q.scan(query);
    return (await this.#withAttempts(rows))[0];
  }

  async list(reach: Reach, filter: DeliveryFilter, range: Range<string>): Promise<StoredDelivery[]> {
    const wantsPending = filter.state === undefined || filter.state === "pending";
    const packed = wantsPending ? await this.#packed(reach, packedConditions(filter, range), range.limit) : [];
    const byId = new Map([...packed, ...(await this.#rows(reach, filter, range))].map((row) => [row.id, row]));
    return this.#withAttempts([...byId.values()].sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, range.limit));
  }

  async #rows(reach: Reach, filter: DeliveryFilter, range: Range<string>): Promise<Row[]> {
    const query = this.#deliveries().orderBy("d.id", "desc").limit(range.limit);
    if (filter.state !== "pending" || filter.messageId !== undefined) {
      const conditions = historyConditions(reach, filter, range, await isRareType(this.q, "deliveries", filter.type));
      return this.q.scanListed(query.where(conditions));
    }
    const narrowed = await narrowQueue(this.q, "p.deliveryId", { reach, subscriptionId: filter.subscriptionId });
    return this.q.scan(query.where("d.id", "in", this.#pendingIds(reach, filter, range).where(narrowed)));
  }

  #pendingIds(reach: Reach, filter: DeliveryFilter, range: Range<string>) {
    const { db } = this.q;
    const subscriptions = db.selectFrom("subscriptions").select("id").where(inReach("channel", reach));
    const ofType = sql<boolean>`exists (select 1 from ${sql.table("messages")} m where m.id = p.message_id and m.type = ${filter.type})`;
    return db
      .selectFrom("queue as p")
      .select("p.deliveryId")
      .where(alsoEquals("p.subscriptionId", filter.subscriptionId))
      .$if(reach !== "everywhere", (each) => each.where(sql`p.subscription_id || ''`, "in", subscriptions))
      .$if(filter.type !== undefined, (each) => each.where(ofType))
      .where(madeDuring("p.deliveryId", "dlv", filter))
      .where(below("p.deliveryId", range.before))
      .orderBy("p.deliveryId", "desc")
      .limit(range.limit);
  }
}
