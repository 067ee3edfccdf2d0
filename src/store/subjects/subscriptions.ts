import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import type { Range } from "../../input/page.js";
import type { Channel, Reach } from "../channel.js";
import type { Statement } from "../connection.js";
import { alsoEquals, below, equals, guard, inReach, is, type Queries, reusable, statement } from "../queries.js";
import type { HealthColumns, SubscriptionRow, SubscriptionState } from "../tables.js";
import { Subject } from "./subject.js";

/** What no SQL looks at. None of it is secret. */
export interface SubscriptionSettings {
  /** Names and patterns. Null wants everything in the channel. */
  eventTypes: string[] | null;
  filter: string | null;
  internal: boolean;
  ordered: boolean;
  retrySchedule: number[] | null;
  /** Of the Ed25519 keys, newest first, with the end of each replaced key's overlap. */
  publicKeys: { publicKey: string; expiresAt: number | null }[];
  rotationEndsAt: number | null;
  headerNames: string[];
  auth: "basic" | "oauth2" | null;
  mtls: boolean;
}

export type SubscriptionRecord = Omit<SubscriptionRow, "settings"> & { settings: SubscriptionSettings };
export type StoredSubscription = SubscriptionRecord & HealthColumns;

/** The subscriptions of a channel that are not revoked, and the version that a commit checks them by. */
export interface Audience {
  version: string;
  subscriptions: StoredSubscription[];
}

export interface SubscriptionFilter {
  state?: SubscriptionState | undefined;
  /** Only those whose last attempt failed. */
  failing?: boolean | undefined;
  /** Part of the URL, label or id, in any case. */
  search?: string | undefined;
}

function parse<Row extends SubscriptionRow>(row: Row): Omit<Row, "settings"> & { settings: SubscriptionSettings } {
  return { ...row, settings: JSON.parse(row.settings) };
}

function toRow(subscription: SubscriptionRecord): SubscriptionRow {
  const { id, channel, url, label, state, pauseReason, timeout, rateLimit, maxConcurrency } = subscription;
  const { secrets, version, createdAt, updatedAt } = subscription;
  const settings = JSON.stringify(subscription.settings);
  return {
    id,
    channel,
    url,
    label,
    state,
    pauseReason,
    timeout,
    rateLimit,
    maxConcurrency,
    settings,
    secrets,
    version,
    createdAt,
    updatedAt,
  };
}

/** Makes every replica's cached audience of the channel stale. The row's lock also puts a channel's changes in line. */
export function touchChannel(q: Queries, name: Channel): Statement {
  const version = randomUUID();
  const insert = q.db.insertInto("channels").values({ name, version });
  return statement(insert.onConflict((conflict) => conflict.column("name").doUpdateSet({ version })));
}

export class SubscriptionStore extends Subject {
  readonly #versions = reusable(({ channels }: { channels: Channel[] }) =>
    this.q.db.selectFrom("channels").selectAll().where(this.q.among("name", channels)),
  );
  readonly #live = reusable(({ channels }: { channels: Channel[] }) =>
    this.q.db
      .selectFrom("subscriptions")
      .selectAll()
      .where(this.q.among("channel", channels))
      .where("state", "<>", "revoked"),
  );
  readonly #withRateWait = reusable(({ ids }: { ids: string[] }) => {
    const rateWait = sql<number>`rate_at - ${this.q.now()}`.as("rateWait");
    return this.q.db.selectFrom("subscriptions").selectAll().select(rateWait).where(this.q.among("id", ids));
  });

  /** False, with nothing stored, if the channel would have more than `max` that are not revoked. */
  create(input: {
    subscription: SubscriptionRecord;
    max: number | undefined;
    alongside: Statement[];
  }): Promise<boolean> {
    const { subscription, max, alongside } = input;
    const { db } = this.q;
    const live = db
      .selectFrom("subscriptions")
      .where("channel", "=", subscription.channel)
      .where("state", "<>", "revoked");
    return this.q.writeUnless(
      "full",
      ...alongside,
      touchChannel(this.q, subscription.channel),
      ...(max === undefined
        ? []
        : [
            guard(
              "full",
              live
                .select("id")
                .limit(1)
                .offset(max - 1),
            ),
          ]),
      db.insertInto("subscriptions").values(toRow(subscription)),
    );
  }

  /** Saves `subscription` over the version before its own. False if another change came first. */
  replace(input: { subscription: SubscriptionRecord; resetHealth: boolean; alongside: Statement[] }): Promise<boolean> {
    const { subscription, resetHealth, alongside } = input;
    const { db } = this.q;
    const { id, channel, version } = subscription;
    const unchanged = db
      .selectFrom("subscriptions")
      .select("id")
      .where("id", "=", id)
      .where("version", "=", version - 1);
    const health = resetHealth ? { outages: 0, failingSince: null, lastError: null, probeAt: null } : {};
    // Attempts that began without a limit count towards one that is set while they are in flight.
    const ungated = db
      .selectFrom("queue")
      .select("deliveryId")
      .where(is("status", "leased"))
      .where(is("gated", 0))
      .where(alsoEquals("subscriptionId", id));
    const gate = db
      .updateTable("queue")
      .set({ gated: 1 })
      .where(this.q.amongSelected("deliveryId", this.q.dialect.locking(ungated, "skip")));
    return this.q.writeUnless(
      "changed",
      ...alongside,
      touchChannel(this.q, channel),
      // A rekey changes the row without the channel's lock.
      this.q.guardUnless("changed", this.q.dialect.locking(unchanged)),
      db
        .updateTable("subscriptions")
        .set({ ...toRow(subscription), ...health })
        .where("id", "=", id),
      ...(subscription.maxConcurrency === null ? [] : [...this.q.dialect.packs.unpackHolding(id), gate]),
    );
  }

  async find(reach: Reach, id: string): Promise<StoredSubscription | undefined> {
    const row = await this.q.one(
      this.q.db.selectFrom("subscriptions").selectAll().where("id", "=", id).where(inReach("channel", reach)),
    );
    return row && parse(row);
  }

  /** `rateWait` is how long the rate limit allows no attempt for. */
  async findMany(ids: string[]): Promise<(StoredSubscription & { rateWait: number })[]> {
    return (await this.q.all(this.#withRateWait({ ids }))).map(parse);
  }

  async list(reach: Reach, filter: SubscriptionFilter, range: Range<string>): Promise<StoredSubscription[]> {
    const pattern = `%${filter.search?.replace(/[!%_]/g, "!$&")}%`;
    const searched = sql`id || ' ' || coalesce(url, '') || ' ' || coalesce(label, '')`;
    const query = this.q.db
      .selectFrom("subscriptions")
      .selectAll()
      .where(inReach("channel", reach))
      .where(equals("state", filter.state))
      .$if(filter.failing !== undefined, (each) => each.where("failingSince", filter.failing ? "is not" : "is", null))
      .$if(filter.search !== undefined, (each) =>
        each.where(sql<boolean>`lower(${searched}) like lower(${pattern}) escape '!'`),
      )
      .where(below("id", range.before))
      .orderBy("id", "desc")
      .limit(range.limit);
    return (await this.q.scan(query)).map(parse);
  }

  async audiences(channels: Channel[]): Promise<Map<Channel, Audience>> {
    const audiences = new Map(
      channels.map((channel): [Channel, Audience] => [channel, { version: "", subscriptions: [] }]),
    );
    // Versions first: a change between the two reads then makes the audience stale, never wrongly current.
    for (const { name, version } of await this.q.all(this.#versions({ channels }))) {
      (audiences.get(name) as Audience).version = version;
    }
    for (const row of await this.q.all(this.#live({ channels })))
      audiences.get(row.channel)?.subscriptions.push(parse(row));
    return audiences;
  }
}
