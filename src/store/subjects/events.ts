import { sql } from "kysely";
import type { Range } from "../../input/page.js";
import type { Statement } from "../connection.js";
import type { NewMessage } from "../engine.js";
import { below, reusable } from "../queries.js";
import { Subject } from "./subject.js";

export interface StoredEvent {
  id: number;
  sourceId: number;
  /** The key that repeats are recognised by. It begins with the provider's id. */
  eventId: string | null;
  messageId: string;
  type: string;
  size: number;
  requestId: string | null;
  receivedAt: number;
}

/** An event's row outlives its message, to recognise repeats. Without its message it is not shown. */
export class EventStore extends Subject {
  readonly #ofMessage = reusable(({ messageId }: { messageId: string }) =>
    this.#events()
      .leftJoin("payloads as p", "p.id", "m.requestId")
      .select(sql<number | null>`length(p.bytes)`.as("requestSize"))
      .where("e.messageId", "=", messageId),
  );

  /**
   * Ties a signature's nonce to an event, new or repeated, and makes `accept` a conflict if it is tied to another. It
   * is kept, and purged, as an idempotency key of the source's channel.
   */
  spendNonce(key: string, { id, channel, event, createdAt }: NewMessage): Statement[] {
    return this.q.dialect.tieKey({ channel, key, digest: event?.eventId ?? "", messageId: id, createdAt });
  }

  #events() {
    return this.q.db
      .selectFrom("events as e")
      .innerJoin("messages as m", "m.id", "e.messageId")
      .selectAll("e")
      .select(["m.type", "m.size", "m.requestId"]);
  }

  find(id: number): Promise<StoredEvent | undefined> {
    return this.q.one(this.#events().where("e.id", "=", id));
  }

  /** The newest, in any source, whose key is this id, or this id and then a control character, which begins a digest. */
  named(eventId: string): Promise<StoredEvent | undefined> {
    const { db } = this.q;
    // Source by source, which is how the unique index is ordered. The sum keeps planners off the index of ids.
    const newestOfSource = db
      .selectFrom("events as n")
      .select(sql<number>`max(n.id + 0)`.as("id"))
      .where("n.sourceId", "=", sql.ref<number>("s.id"))
      .where("n.eventId", ">=", eventId)
      .where("n.eventId", "<", `${eventId} `);
    const ids = db.selectFrom("sources as s").select(newestOfSource.as("id"));
    return this.q.one(this.#events().where(this.q.amongSelected("e.id", ids)).orderBy("e.id", "desc").limit(1));
  }

  /** `requestSize` is that of the batch that it came in, while that is stored. */
  ofMessage(messageId: string): Promise<(StoredEvent & { requestSize: number | null }) | undefined> {
    return this.q.one(this.#ofMessage({ messageId }));
  }

  /** A batch's whole body. */
  async request(requestId: string): Promise<Buffer | undefined> {
    return (await this.q.one(this.q.db.selectFrom("payloads").select("bytes").where("id", "=", requestId)))?.bytes;
  }

  list(sourceId: number, range: Range<number>): Promise<StoredEvent[]> {
    return this.q.scan(
      this.#events()
        .where("e.sourceId", "=", sourceId)
        .where(below("e.id", range.before))
        .orderBy("e.id", "desc")
        .limit(range.limit),
    );
  }
}
