import type { SourceEvent } from "../../inbound/event-calls.js";
import type { Connection } from "./connect.js";
import type { Feed } from "./follower.js";

export type EventHead = Omit<SourceEvent, "payload">;

export function eventFeed({ client, now }: Connection, sourceId: number, signal: AbortSignal): Feed<EventHead> {
  return {
    async page(place) {
      const { events, nextCursor } = await client.listEvents(sourceId, { ...place, signal });
      // Without payloads, a long backlog fits in memory.
      return { items: events.map(({ payload: _, ...head }) => head), nextCursor };
    },
    idOf: ({ id }) => id,
    timeOf: ({ receivedAt }) => receivedAt.getTime(),
    now,
  };
}
