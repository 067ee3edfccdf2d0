import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Range } from "../../input/page.js";
import { firstIdAt, type IdPrefix } from "../../time/ids.js";
import type { Reach } from "../channel.js";
import { alsoEquals, below, equals, inReach, is, type Queries, reusable } from "../queries.js";
import type { Flag, MessageRow } from "../tables.js";
import { Subject } from "./subject.js";

/** `since` is in the period and `until` is not. */
export interface Period {
  since?: number | undefined;
  until?: number | undefined;
}

export interface MessageFilter extends Period {
  type?: string | undefined;
}

export type StoredMessage = MessageRow & { hasPayload: Flag };

/** What a delivery sends. */
export interface Content {
  id: string;
  type: string;
  bytes: Buffer;
  headers: string | null;
}

/** An id holds the time that its row was made, so the id's index serves for time too. */
export function madeDuring(column: string, prefix: IdPrefix, { since, until }: Period): RawBuilder<SqlBool> {
  const from = since === undefined ? sql`true` : sql`${sql.ref(column)} >= ${firstIdAt(prefix, since)}`;
  return sql`${from} and ${below(column, until === undefined ? undefined : firstIdAt(prefix, until))}`;
}

const RARE_BELOW = 10_000;

/**
 * No index has both an owner and a type, since every accept would pay for it. An owner's rows soon yield a page of a
 * common type; for a rare one they would all be read, so its own index is used instead.
 */
export async function isRareType(
  q: Queries,
  table: "messages" | "deliveries",
  type: string | undefined,
): Promise<boolean> {
  if (type === undefined) return false;
  const ofType = q.db.selectFrom(table).select("id").where("type", "=", type).where(is("listed", 1));
  return (await q.scanListed(ofType.limit(1).offset(RARE_BELOW))).length === 0;
}

export class MessageStore extends Subject {
  readonly #contents = reusable(({ ids }: { ids: string[] }) =>
    this.q.db.selectFrom("payloads").selectAll().$narrowType<{ type: string }>().where(this.q.among("id", ids)),
  );

  #messages(reach: Reach) {
    return this.q.db
      .selectFrom("messages as m")
      .leftJoin("payloads as p", "p.id", "m.id")
      .selectAll("m")
      .select(sql<Flag>`case when p.id is null then 0 else 1 end`.as("hasPayload"))
      .where(inReach("m.channel", reach));
  }

  find(reach: Reach, id: string): Promise<StoredMessage | undefined> {
    return this.q.one(this.#messages(reach).where("m.id", "=", id));
  }

  async list(reach: Reach, filter: MessageFilter, range: Range<string>): Promise<StoredMessage[]> {
    const byType = reach === "everywhere" || (await isRareType(this.q, "messages", filter.type));
    return this.q.scanListed(
      this.#messages("everywhere")
        .where((byType ? alsoEquals : equals)("m.channel", reach === "everywhere" ? undefined : reach))
        .where(is("m.listed", 1))
        .where((byType ? equals : alsoEquals)("m.type", filter.type))
        .where(madeDuring("m.id", "msg", filter))
        .where(below("m.id", range.before))
        .orderBy("m.id", "desc")
        .limit(range.limit),
    );
  }

  /** Gives each once, however often it is named, and leaves out those whose payload is erased. */
  contents(ids: string[]): Promise<Content[]> {
    return this.q.all(this.#contents({ ids }));
  }
}
