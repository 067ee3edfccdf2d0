import { fieldError } from "../../errors/hookyard-error.js";
import { nameField } from "../../input/fields.js";
import { elementsOf, isObject, membersOf } from "../../input/json.js";
import { limits } from "../../input/limits.js";
import { parseInput } from "../../input/parse.js";
import { batchInput, type EmitCalls, emitCalls, messageInput } from "../../outbound/messages/emit.js";
import { historyQuery } from "../../outbound/messages/message-calls.js";
import { RawJson } from "../../outbound/payload.js";
import { type TracedCaller, traceOfRequest } from "../../tracing/trace.js";
import type { RouteRequest } from "../request.js";
import { answer, type Call, type Route } from "../route.js";

/** Room in a body for what is not payload, per message. */
const ENVELOPE_BYTES: number = 4 * 1024;

/** Swaps the message's parsed payload for its exact text in `json`. */
function withExactPayload(message: unknown, json: Buffer | undefined): never {
  const bytes = json && membersOf(json).get("payload");
  if (isObject(message) && bytes) message.payload = new RawJson(bytes, message.payload);
  return message as never;
}

/** From the header or the body. The header's value may be quoted, as its draft standard has it. */
function idempotencyKeyOf(request: RouteRequest, inBody: unknown): string | undefined {
  const key = request.header("idempotency-key")?.replace(/^"(.*)"$/, "$1") ?? (inBody as string | undefined);
  if (inBody && inBody !== key)
    throw fieldError("invalid_input", "idempotencyKey", "differs from the Idempotency-Key header");
  return key;
}

/** Calls whose messages carry the request's trace, if it has one. */
function traced({ core, request, principal, calls }: Call<EmitCalls>): EmitCalls {
  const trace = traceOfRequest(request.header);
  if (!trace) return calls;
  const caller: TracedCaller = { ...principal, trace };
  return emitCalls(core.context, core.catalogue, caller);
}

export const messageRoutes: Route[] = [
  {
    method: "POST",
    path: "/messages",
    summary: "Emit a message",
    for: "tenants",
    needs: "emit",
    input: messageInput,
    maxBody: ({ maxPayload }) => maxPayload + ENVELOPE_BYTES,
    handle(call) {
      const { input, body, request } = call;
      const message: Record<string, unknown> = withExactPayload(input, body);
      const { type, payload, ...options } = message;
      options.idempotencyKey = idempotencyKeyOf(request, options.idempotencyKey);
      if (typeof type !== "string" || payload === undefined) parseInput(messageInput, message);
      return answer(traced(call).emit((type as string).trim(), payload, options), 202);
    },
  },
  {
    method: "POST",
    path: "/messages/batch",
    summary: "Emit several messages, all or none",
    for: "tenants",
    needs: "emit",
    input: batchInput.extend({ idempotencyKey: nameField.nullish() }),
    maxBody: ({ maxPayload }) => Math.max(limits.batchBytes, maxPayload) + limits.batch * ENVELOPE_BYTES,
    async handle(call) {
      const { input, body, request } = call;
      let { messages } = input as { messages: never[] };
      if (Array.isArray(messages) && messages.length <= limits.batch) {
        const texts = elementsOf(membersOf(body).get("messages") as Buffer);
        messages = messages.map((message, index) => withExactPayload(message, texts[index]));
      }
      const idempotencyKey = idempotencyKeyOf(request, (input as Record<string, unknown>).idempotencyKey);
      const emitted = await traced(call).emitBatch(messages, { idempotencyKey });
      return answer({ messages: emitted, count: emitted.length }, 202);
    },
  },
  {
    method: "GET",
    path: "/messages",
    summary: "List messages",
    for: "tenants",
    needs: "read",
    input: historyQuery,
    handle: ({ calls, input }) => answer(calls.listMessages(input)),
  },
  {
    method: "GET",
    path: "/messages/{id}",
    summary: "Get a message",
    for: "tenants",
    needs: "read",
    handle: ({ calls, id }) => answer(calls.getMessage(id)),
  },
  {
    method: "GET",
    path: "/messages/{id}/payload",
    summary: "Get a message's exact bytes",
    for: "tenants",
    needs: "read",
    async handle({ calls, id }) {
      // A source's event may be anything, so a browser must never render it as a page.
      const type = (await calls.getMessage(id)).sourceId === null ? "application/json" : "application/octet-stream";
      const headers = { "content-type": type, "x-content-type-options": "nosniff", "cache-control": "no-store" };
      return { status: 200, headers, body: await calls.getPayload(id) };
    },
  },
  {
    method: "DELETE",
    path: "/messages/{id}/payload",
    summary: "Erase a message's payload",
    for: "operator",
    needs: "admin",
    async handle({ calls, id }) {
      await calls.erasePayload(id);
      return { status: 204, headers: {} };
    },
  },
];
