import { z } from "zod";
import { type Caller, reachOf, tenantOption } from "../../access/caller.js";
import { type Context, showOutbox } from "../../access/context.js";
import { findOwned } from "../../access/find.js";
import { HookyardError } from "../../errors/hookyard-error.js";
import { idField, serialField, timeField } from "../../input/fields.js";
import { idRange, type Page, type PageOptions, pageFields, toPage } from "../../input/page.js";
import { parseInput } from "../../input/parse.js";
import type { StoredMessage } from "../../store/subjects/messages.js";
import { type Message, toMessage } from "./message.js";

export interface HistoryOptions extends PageOptions {
  tenant?: string;
  sourceId?: number;
  type?: string;
  /** Made at or after this time. */
  since?: Date | string;
  /** Made before this time. */
  until?: Date | string;
}

export interface ListedMessage extends Message {
  /** Its payload has been erased on request. */
  erased: boolean;
}

export interface MessageCalls {
  listMessages(options?: HistoryOptions): Promise<Page<"messages", ListedMessage>>;
  getMessage(id: string): Promise<ListedMessage>;
  /** The stored bytes, which are what every attempt sends. */
  getPayload(messageId: string): Promise<Buffer>;
}

export const historyQuery = z.strictObject({
  ...pageFields,
  ...tenantOption,
  sourceId: serialField.optional(),
  type: idField.optional(),
  since: timeField.optional(),
  until: timeField.optional(),
});

export async function findMessage(context: Context, caller: Caller, id: string): Promise<StoredMessage> {
  await showOutbox(context);
  return findOwned(caller, "msg", id, context.store.messages);
}

export function payloadErased(messageId: string): HookyardError {
  return new HookyardError("payload_erased", `The payload of ${messageId} has been erased`);
}

export function messageCalls(context: Context, caller: Caller): MessageCalls {
  const { store } = context;
  // An actor may be one of the operator's people, as for a ping, and nothing stored tells whose it is.
  const hidesActor = caller.remote && caller.role === "tenant";
  const toListed = (message: StoredMessage): ListedMessage => ({
    ...toMessage(message),
    actor: hidesActor ? null : message.actor,
    erased: !message.hasPayload,
  });
  return {
    async listMessages(options = {}) {
      const query = parseInput(historyQuery, options);
      await showOutbox(context);
      return toPage(
        "messages",
        (await store.messages.list(reachOf(caller, query), query, idRange("msg", query))).map(toListed),
        query,
      );
    },

    getMessage: async (id) => toListed(await findMessage(context, caller, id)),

    async getPayload(messageId) {
      const { id } = await findMessage(context, caller, messageId);
      const [content] = await store.messages.contents([id]);
      if (!content) throw payloadErased(id);
      return content.bytes;
    },
  };
}
