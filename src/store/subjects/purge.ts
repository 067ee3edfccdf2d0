import { type Compilable, type RawBuilder, type SqlBool, sql } from "kysely";
import { firstIdAt } from "../../time/ids.js";
import { type Channel, tenantChannel } from "../channel.js";
import type { Statement } from "../connection.js";
import { is } from "../queries.js";
import type { MessageRow } from "../tables.js";
import { blankId, blankPayloads, scrub } from "./scrub.js";
import { Subject } from "./subject.js";

const MESSAGES_AT_ONCE = 500;
const ROWS_AT_ONCE = 2000;
/** Few, as each is as large as its payload was. */
const BLANKS_AT_ONCE = 50;
const BYTES_AT_ONCE: number = 4 * 1024 * 1024;

/** The offset keeps it a look-up for each row. As a join, PostgreSQL may walk the whole table to reach those few. */
function none(table: string, condition: RawBuilder<unknown>): RawBuilder<SqlBool> {
  return sql`not exists (select 1 from ${sql.table(table)} o where ${condition} limit 1 offset 0)`;
}

type Candidate = Pick<MessageRow, "id" | "size" | "requestId">;

function idsOf(messages: { id: string }[]): string[] {
  return messages.map(({ id }) => id);
}

/** Deletes history. Each call is one small transaction, so that traffic gets its turns in between. */
export class PurgeStore extends Subject {
  #candidates() {
    const messages = this.q.db.selectFrom("messages as m").select(["m.id", "m.size", "m.requestId"]);
    return messages.orderBy("m.id").limit(MESSAGES_AT_ONCE);
  }

  /** The first messages that together, with their deliveries and attempts, make a small transaction. */
  async #smallBatch(candidates: Candidate[]): Promise<Candidate[]> {
    let [count, bytes] = [0, 0];
    while (count < candidates.length && bytes < BYTES_AT_ONCE) bytes += (candidates[count++] as Candidate).size;
    const fitting = candidates.slice(0, count);
    if (count < 2) return fitting;
    const [last] = await this.q.scan(
      this.q.db
        .selectFrom("deliveries as d")
        .leftJoin("attempts as a", "a.deliveryId", "d.id")
        .select("d.messageId")
        .where(this.q.among("d.messageId", idsOf(fitting)))
        .orderBy("d.messageId")
        .limit(1)
        .offset(ROWS_AT_ONCE),
    );
    return last ? fitting.filter(({ id }) => id <= last.messageId) : fitting;
  }

  /** Deletes those of the messages, in order of id, that meet `condition` once locked, with all that hangs from them. */
  async #deleteMessages(messages: Candidate[], condition: RawBuilder<SqlBool>, first: Statement[] = []): Promise<void> {
    if (messages.length === 0) return;
    const { db, dialect } = this.q;
    const ids = idsOf(messages);
    const requestIds = [...new Set(messages.flatMap(({ requestId }) => requestId ?? []))];
    const orphaned = (column: string) =>
      sql<boolean>`${this.q.among(column, ids)} and ${none("messages", sql`o.id = ${sql.ref(column)}`)}`;
    const deliveries = db.selectFrom("deliveries as d").select("d.id").where(orphaned("d.messageId"));
    const unused = none("messages", sql`o.request_id = p.id`);
    await this.q.write(
      ...dialect.packs.unpackMessagesUpTo(ids.at(-1) as string),
      ...first,
      dialect.locking(db.selectFrom("messages").select("id").where(this.q.among("id", ids)).orderBy("id")),
      db.deleteFrom("messages as m").where(this.q.among("m.id", ids)).where(condition),
      db.deleteFrom("queue").where(this.q.amongSelected("deliveryId", deliveries)),
      db.deleteFrom("attempts").where(this.q.amongSelected("deliveryId", deliveries)),
      db.deleteFrom("deliveries as d").where(orphaned("d.messageId")),
      db.deleteFrom("payloads as p").where(orphaned("p.id")),
      // Two purges that each took some of a request's messages would otherwise both leave its body to the other.
      dialect.locking(db.selectFrom("payloads").select("id").where(this.q.among("id", requestIds)).orderBy("id")),
      db.deleteFrom("payloads as p").where(this.q.among("p.id", requestIds)).where(unused),
    );
  }

  /**
   * Deletes messages from before `cutoff` whose deliveries all settled before it. Returns the `after` to go on with,
   * or undefined at the end.
   */
  async messages(input: { cutoff: number; after: string }): Promise<string | undefined> {
    const old = this.#candidates().where("m.id", ">", input.after).where("m.id", "<", firstIdAt("msg", input.cutoff));
    const batch = await this.#smallBatch(await this.q.scan(old));
    if (batch.length === 0) return undefined;
    const settled = none(
      "deliveries",
      sql`o.message_id = m.id and (o.settled_at is null or o.settled_at >= ${input.cutoff})`,
    );
    // Read first, so that passing over messages that must stay locks and writes nothing.
    const due = await this.q.scan(
      this.#candidates()
        .where(this.q.among("m.id", idsOf(batch)))
        .where(settled),
    );
    await this.#deleteMessages(due, settled);
    return batch.at(-1)?.id;
  }

  async #deletes(...queries: Compilable[]): Promise<boolean> {
    return (await this.q.write(...queries)).some(({ changes }) => (changes[0] ?? 0) > 0);
  }

  /** Idempotency keys and event ids from before `cutoff` whose messages are gone. True while there may be more. */
  async dedupKeys(cutoff: number): Promise<boolean> {
    const { db, dialect, connection } = this.q;
    const old = db
      .selectFrom("events as e")
      .select("e.messageId")
      .where("e.messageId", "<", firstIdAt("msg", cutoff))
      .where(none("messages", sql`o.id = e.message_id`))
      .orderBy("e.messageId")
      .limit(MESSAGES_AT_ONCE);
    const hasKeys = await dialect.purgeKeys(connection, { before: cutoff, limit: MESSAGES_AT_ONCE });
    // Skipping what another purge holds keeps the two from waiting for each other.
    const events = db.deleteFrom("events").where(this.q.amongSelected("messageId", dialect.locking(old, "skip")));
    return (await this.#deletes(events)) || hasKeys;
  }

  /** Finished recoveries, rejections, and outbox rows that were set aside. True while there may be more. */
  leftovers(cutoff: number): Promise<boolean> {
    const { db } = this.q;
    const recoveries = db
      .selectFrom("recoveries")
      .select("id")
      .where("id", "<", firstIdAt("rec", cutoff))
      .where("finishedAt", "<", cutoff);
    const outbox = db
      .selectFrom("outbox")
      .select("position")
      .where("error", "is not", null)
      .where("createdAt", "<", cutoff);
    const rejections = db.selectFrom("rejections").select("id").where("at", "<", cutoff);
    return this.#deletes(
      db.deleteFrom("rejections").where(this.q.amongSelected("id", rejections.limit(ROWS_AT_ONCE))),
      db.deleteFrom("recoveries").where(this.q.amongSelected("id", recoveries.limit(ROWS_AT_ONCE))),
      db.deleteFrom("outbox").where(this.q.amongSelected("position", outbox.limit(MESSAGES_AT_ONCE))),
    );
  }

  /** True while there may be more. */
  audit(cutoff: number): Promise<boolean> {
    const { db } = this.q;
    const old = db
      .selectFrom("audit")
      .select("id")
      .where("id", "<", firstIdAt("aud", cutoff))
      .orderBy("id")
      .limit(ROWS_AT_ONCE);
    return this.#deletes(db.deleteFrom("audit").where(this.q.amongSelected("id", this.q.dialect.locking(old, "skip"))));
  }

  /** Frees the locks of replicas that have been frozen for `silentFor`. Returns how many transactions it ended. */
  async stalledTransactions(silentFor: number): Promise<number> {
    const ending = this.q.dialect.endStalled?.(silentFor);
    return ending ? (await this.q.connection.scan(ending)).length : 0;
  }

  /** The rows that erased payloads left on SQLite. True while there may be more. */
  async blanks(cutoff: number): Promise<boolean> {
    if (this.q.dialect.file === undefined) return false;
    const old = this.q.db
      .selectFrom("payloads")
      .select("id")
      .where("id", "<", blankId(firstIdAt("msg", cutoff)));
    return this.#deletes(this.q.db.deleteFrom("payloads").where(this.q.amongSelected("id", old.limit(BLANKS_AT_ONCE))));
  }

  /** The batch request that the message came in goes too, since it holds a copy. */
  async payload(input: { message: MessageRow; alongside: Statement[] }): Promise<void> {
    const { id, requestId } = input.message;
    const ids = [id, requestId ?? id];
    await this.q.write(
      ...blankPayloads(this.q, ids),
      this.q.db.deleteFrom("payloads").where(this.q.among("id", ids)),
      ...input.alongside,
    );
  }

  /** The last step of an erasure: removes the copies that the database itself has kept. */
  scrub(): Promise<void> {
    return scrub(this.q);
  }

  /** Cuts a tenant off: its subscriptions, keys and unsent work go. */
  async tenantSettings(input: { tenant: string; alongside: Statement[] }): Promise<void> {
    const { db } = this.q;
    const { tenant, alongside } = input;
    const channel = tenantChannel(tenant);
    await this.q.write(
      db.deleteFrom("outbox").where("channel", "=", channel),
      db.deleteFrom("channels").where("name", "=", channel),
      db.deleteFrom("subscriptions").where("channel", "=", channel),
      db.deleteFrom("recoveries").where("channel", "=", channel),
      // The lines about its keys are the operator's, yet name it.
      db
        .deleteFrom("audit")
        .where("tenant", "is", null)
        .where(this.q.amongSelected("subject", db.selectFrom("apiKeys").select("id").where("tenant", "=", tenant))),
      db.deleteFrom("apiKeys").where("tenant", "=", tenant),
      ...alongside,
    );
  }

  /** The id of a channel's newest message. */
  async newestOf(channel: Channel): Promise<string | undefined> {
    const messages = this.q.db.selectFrom("messages").select("id").where("channel", "=", channel);
    return (await this.q.scanListed(messages.where(is("listed", 1)).orderBy("id", "desc").limit(1)))[0]?.id;
  }

  /** Deletes some of a channel's messages up to the id `until`, whatever their age or state. Returns how many. */
  async channelMessages(channel: Channel, until: string): Promise<number> {
    const messages = this.#candidates().where("m.channel", "=", channel).where(is("m.listed", 1));
    const batch = await this.#smallBatch(await this.q.scanListed(messages.where("m.id", "<=", until)));
    await this.#deleteMessages(batch, sql`true`, blankPayloads(this.q, idsOf(batch)));
    return batch.length;
  }

  /** A channel's idempotency keys whose messages are gone. True while there may be more. */
  channelKeys(channel: Channel): Promise<boolean> {
    return this.q.dialect.purgeKeys(this.q.connection, { channel, limit: MESSAGES_AT_ONCE });
  }

  /** A tenant's audit lines, but for those with the action `keep`. True while there may be more. */
  tenantAudit(tenant: string, keep: string): Promise<boolean> {
    const { db } = this.q;
    const lines = db.selectFrom("audit").select("id").where("tenant", "=", tenant).where("action", "<>", keep);
    return this.#deletes(db.deleteFrom("audit").where(this.q.amongSelected("id", lines.limit(ROWS_AT_ONCE))));
  }
}
