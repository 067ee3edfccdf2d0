import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { z } from "zod";
import { actorField, type Caller, channelFor, tenantOption } from "../../access/caller.js";
import type { Context } from "../../access/context.js";
import { fieldError, fieldErrors, hasCode } from "../../errors/hookyard-error.js";
import { nameField, timeField } from "../../input/fields.js";
import type { Channel } from "../../store/channel.js";
import type { NewMessage } from "../../store/engine.js";
import { newId } from "../../time/ids.js";
import { traceHeaders } from "../../tracing/trace.js";
import type { Catalogue, Rule } from "../catalogue/catalogue.js";
import { checkRaw, RawJson, serialise } from "../payload.js";

export const messageFields = {
  ...tenantOption,
  ...actorField,
  idempotencyKey: nameField.nullish(),
  orderingKey: nameField.nullish(),
  deliverAt: timeField.nullish(),
};

export type MessageOptions = z.output<z.ZodObject<typeof messageFields>>;

function outputBytes(payload: unknown, result: StandardSchemaV1.Result<unknown>, maxBytes: number): Buffer {
  if (result.issues) {
    const fields = result.issues.map(({ path = [], message }) => {
      return {
        field: ["payload", ...path.map((part) => String(typeof part === "object" ? part.key : part))].join("."),
        message,
      };
    });
    throw fieldErrors("invalid_payload", fields);
  }
  // Exact text is kept unless the schema changed the value: what a schema strips must never leave.
  return payload instanceof RawJson && isDeepStrictEqual(result.value, payload.value)
    ? payload.bytes
    : serialise(result.value, maxBytes);
}

/** The bytes to send: the schema's output, serialised once. A promise only where the schema is asynchronous. */
export function payloadBytes({ schema }: Rule, payload: unknown, maxBytes: number): Buffer | Promise<Buffer> {
  if (payload instanceof RawJson) checkRaw(payload, maxBytes);
  const value = payload instanceof RawJson ? payload.value : payload;
  const result = schema ? schema["~standard"].validate(value) : { value };
  return result instanceof Promise
    ? result.then((later) => outputBytes(payload, later, maxBytes))
    : outputBytes(payload, result, maxBytes);
}

async function storedTypeBytes(
  catalogue: Catalogue,
  type: string,
  payload: unknown,
  maxBytes: number,
): Promise<Buffer> {
  if (typeof type !== "string") throw fieldError("invalid_input", "type", "must be an event type's name");
  try {
    return await payloadBytes(await catalogue.storedRule(type), payload, maxBytes);
  } catch (error) {
    if (!hasCode(error, "invalid_payload")) throw error;
    // Another process may have just changed the schema.
    await catalogue.reload();
    return payloadBytes(await catalogue.storedRule(type), payload, maxBytes);
  }
}

/** Checks the type and the payload against the catalogue. */
export function checkedBytes(
  { settings }: Context,
  catalogue: Catalogue,
  type: string,
  payload: unknown,
): Buffer | Promise<Buffer> {
  const declared = catalogue.declared.get(type);
  return declared
    ? payloadBytes(declared, payload, settings.maxPayload)
    : storedTypeBytes(catalogue, type, payload, settings.maxPayload);
}

/**
 * A class, because V8 takes to making a literal's objects in the old heap once many have outlived a collection, as
 * messages waiting for a commit do. There they would keep their payloads until the next full one.
 */
export class Draft implements NewMessage {
  readonly id: string;
  readonly channel: Channel;
  readonly type: string;
  readonly actor: string | null;
  readonly orderingKey: string | null;
  readonly deliverAt: number | null;
  readonly requestId = null;
  readonly createdAt: number;
  readonly bytes: Buffer;
  readonly headers: string | null;
  readonly idempotency: NewMessage["idempotency"];

  /** `salt` is whatever else makes up the content that an idempotency key stands for. */
  constructor(
    { clock }: Context,
    caller: Caller,
    type: string,
    bytes: Buffer,
    options: MessageOptions,
    salt: string = "",
  ) {
    const { idempotencyKey: key, orderingKey = null, deliverAt = null } = options;
    this.createdAt = clock.now();
    this.id = newId("msg", this.createdAt);
    this.channel = channelFor(caller, options.tenant);
    this.type = type;
    this.actor = options.actor ?? (caller.remote ? caller.actor : null);
    this.orderingKey = orderingKey;
    this.deliverAt = deliverAt;
    this.bytes = bytes;
    this.headers = traceHeaders(caller);
    if (!key) return;
    const content = JSON.stringify([type, orderingKey, deliverAt, salt, hash("sha256", bytes, "base64url")]);
    this.idempotency = { key, digest: hash("sha256", content, "base64url").slice(0, 22) };
  }
}
