import { fieldError, fieldErrors, HookyardError } from "../errors/hookyard-error.js";
import { limits } from "../input/limits.js";
import type { EventType } from "../outbound/catalogue/catalogue.js";
import type { Declarations, EventTypeName, PayloadOf } from "../outbound/catalogue/declaration.js";
import type { EventTypeChanges } from "../outbound/catalogue/event-type-calls.js";
import type { BatchItem, EmitOptions, Emitted } from "../outbound/messages/emit.js";
import type { HistoryOptions, ListedMessage } from "../outbound/messages/message-calls.js";
import { RawJson, toJsonText } from "../outbound/payload.js";
import { type Abortable, type Api, type Listing, type Remote, readJson } from "./api.js";
import type { Answer } from "./send.js";
import { encode, path } from "./wire.js";

export interface MessageClient<Declared extends Declarations> {
  /** Resolves once the message is on the server's disk. Without an `idempotencyKey` it makes one for its own retries. */
  emit<Name extends EventTypeName<Declared>>(
    type: Name,
    payload: PayloadOf<Declared, Name>,
    options?: Omit<EmitOptions, "transaction"> & Abortable,
  ): Promise<Emitted>;
  /** Stores all of the messages or none. `idempotencyKey` stands for the whole batch. */
  emitBatch(
    messages: readonly BatchItem<Declared>[],
    options?: Pick<EmitOptions, "idempotencyKey"> & Abortable,
  ): Promise<Emitted[]>;
  listMessages(options?: Remote<HistoryOptions>): Listing<"messages", ListedMessage>;
  getMessage(id: string, options?: Abortable): Promise<ListedMessage>;
  /** The stored bytes, which are what every attempt sends. */
  getPayload(messageId: string, options?: Abortable): Promise<Uint8Array>;
  erasePayload(messageId: string, options?: Abortable): Promise<void>;
  /** The whole catalogue, by name. */
  eventTypes(options?: Abortable): Promise<EventType[]>;
  createEventType(input: Remote<EventTypeChanges> & { name: string }): Promise<EventType>;
  updateEventType(name: string, changes: Remote<EventTypeChanges>): Promise<EventType>;
}

/** An object's JSON, with one more member that is JSON text already. */
function withMember(fields: object, name: string, json: string): string {
  const others = JSON.stringify(encode(fields)).slice(1);
  return `{"${name}":${json}${others === "}" ? "" : ","}${others}`;
}

function messageText({ payload, ...fields }: { payload: unknown }): string {
  const text = payload instanceof RawJson ? new TextDecoder().decode(payload.utf8) : toJsonText(payload);
  return withMember(fields, "payload", text);
}

function itemText(item: { payload: unknown }, index: number): string {
  try {
    return messageText(item);
  } catch (error) {
    if (!(error instanceof HookyardError)) throw error;
    const fields = error.fields.map(({ field, message }) => ({ field: `messages.${index}.${field}`, message }));
    throw fieldErrors(error.code, fields);
  }
}

/** Under a key that we made, a duplicate is only our own earlier try. */
function asEmitted(emitted: Emitted, callersKey: string | null | undefined): Emitted {
  return callersKey ? emitted : { ...emitted, duplicate: false };
}

/** Another service's 200, where `url` is wrong, must not pass for a message that was stored. */
function readAccepted<Value>(answer: Answer): Value {
  if (answer.status !== 202) throw new Error("Not accepted");
  return readJson(answer);
}

export function messageClient(api: Api): MessageClient<Record<string, null>> {
  const post = <Value>(to: string, body: string, signal: AbortSignal | undefined): Promise<Value> =>
    api.request("repeatable", { method: "POST", path: to, body, signal, read: readAccepted<Value> });

  return {
    async emit(type, payload, { signal, ...options } = {}) {
      // In the body, since a header could not hold every key.
      const message = { ...options, type, payload, idempotencyKey: options.idempotencyKey ?? crypto.randomUUID() };
      return asEmitted(await post("/messages", messageText(message), signal), options.idempotencyKey);
    },

    async emitBatch(items, { signal, ...options } = {}) {
      if (!Array.isArray(items)) throw fieldError("invalid_input", "messages", "must be an array");
      const fields = { ...options, idempotencyKey: options.idempotencyKey ?? crypto.randomUUID() };
      const body = withMember(fields, "messages", `[${items.map(itemText).join(",")}]`);
      const { messages } = await post<{ messages: Emitted[] }>("/messages/batch", body, signal);
      return messages.map((each, index) => asEmitted(each, items[index]?.idempotencyKey ?? options.idempotencyKey));
    },

    listMessages: (options) => api.list("messages", "/messages", options),
    getMessage: async (id, options) => api.get(path`/messages/${id}`, options),
    getPayload: async (id, options) => api.bytes(path`/messages/${id}/payload`, options),
    erasePayload: async (id, options) => api.send("repeatable", "DELETE", path`/messages/${id}/payload`, options),

    async eventTypes(options) {
      const catalogue: EventType[] = [];
      const query = { ...options, limit: limits.page };
      for await (const type of api.list<"eventTypes", EventType>("eventTypes", "/event-types", query))
        catalogue.push(type);
      return catalogue;
    },
    createEventType: (input) => api.send("once", "POST", "/event-types", input),
    updateEventType: async (name, changes) => api.send("repeatable", "PATCH", path`/event-types/${name}`, changes),
  };
}
