// The client imports this too, in runtimes that have no Node modules and no `Buffer`.
import { fieldError, messageOf } from "../errors/hookyard-error.js";
import { nestsDeeperThan } from "../input/json.js";
import { limits } from "../input/limits.js";

/** A payload that is already JSON text, and is sent exactly as it is. */
export class RawJson {
  readonly utf8: Uint8Array;
  /** For schemas to check. Its big numbers are rounded; those in `utf8` are not. */
  readonly value: unknown;

  constructor(utf8: Uint8Array, value: unknown) {
    this.utf8 = utf8;
    this.value = value;
  }

  get bytes(): Buffer {
    return Buffer.from(this.utf8.buffer, this.utf8.byteOffset, this.utf8.length);
  }
}

function decode(json: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(json);
  } catch {
    throw fieldError("invalid_payload", "payload", "is not UTF-8");
  }
}

/** Marks JSON text as a payload to send byte for byte, with its spacing, key order and digits. A leading BOM is dropped. */
export function rawJson(json: string | Uint8Array): RawJson {
  const text = typeof json === "string" ? json.replace(/^\uFEFF/, "").toWellFormed() : decode(json);
  try {
    return new RawJson(new TextEncoder().encode(text), JSON.parse(text));
  } catch (error) {
    throw fieldError("invalid_payload", "payload", `is not JSON: ${messageOf(error)}`);
  }
}

/** Inside `for…in`, V8 answers this one at no cost, and not `Object.hasOwn`. */
const isOwn = Object.prototype.hasOwnProperty;
const TOO_DEEP = `nests deeper than ${limits.depth} levels`;

function flawOfInstance(value: object): string | undefined {
  if (value instanceof Date && Number.isNaN(value.getTime())) return "is an invalid date";
  if (ArrayBuffer.isView(value)) return "is binary. Encode it as text, or give JSON bytes as rawJson(bytes)";
  if (value instanceof RawJson) return "is rawJson, which can only be the whole payload";
  const isOpaque = value instanceof Map || value instanceof Set || value instanceof Promise;
  return isOpaque && !("toJSON" in value) ? `is a ${value.constructor.name}, which JSON would turn into {}` : undefined;
}

interface Flaw {
  path: string[];
  message: string;
}

function within(name: string, { path, message }: Flaw): Flaw {
  return { path: [name, ...path], message };
}

/** What `JSON.stringify` would throw on, or silently turn into something else. */
function flawIn(value: unknown, depth: number): Flaw | undefined {
  if (typeof value === "number")
    return Number.isFinite(value) ? undefined : { path: [], message: `is ${value}, which JSON cannot hold` };
  if (typeof value === "bigint")
    return { path: [], message: "is a bigint. Send it as a string, or give the payload as rawJson(text)" };
  if (typeof value !== "object" || value === null) return undefined;
  const isArray = Array.isArray(value);
  const message = isArray || value.constructor === Object ? undefined : flawOfInstance(value);
  if (message) return { path: [], message };
  if (typeof (value as { toJSON?: unknown }).toJSON === "function") return undefined;
  if (depth >= limits.depth) return { path: [], message: `${TOO_DEEP}, or contains itself` };
  if (isArray) {
    for (let index = 0; index < value.length; index++) {
      const flaw = flawIn(value[index], depth + 1);
      if (flaw) return within(String(index), flaw);
    }
    return undefined;
  }
  // Unlike `Object.values`, this makes no array.
  for (const name in value) {
    if (!isOwn.call(value, name)) continue;
    const member = (value as Record<string, unknown>)[name];
    const flaw = typeof member === "string" ? undefined : flawIn(member, depth + 1);
    if (flaw) return within(name, flaw);
  }
  return undefined;
}

export function checkSize(bytes: Buffer, maxBytes: number): Buffer {
  if (bytes.length <= maxBytes) return bytes;
  throw fieldError("payload_too_large", "payload", `has ${bytes.length} bytes, and the limit is ${maxBytes}`);
}

export function checkRaw({ bytes }: RawJson, maxBytes: number): void {
  if (nestsDeeperThan(checkSize(bytes, maxBytes), limits.depth))
    throw fieldError("invalid_payload", "payload", TOO_DEEP);
}

/** Throws `invalid_payload` for what JSON cannot hold. */
export function toJsonText(value: unknown): string {
  const flaw = flawIn(value, 0);
  if (flaw) throw fieldError("invalid_payload", ["payload", ...flaw.path.slice(0, 8)].join("."), flaw.message);
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } catch (error) {
    throw fieldError("invalid_payload", "payload", `cannot be made JSON: ${messageOf(error)}`);
  }
  if (text === undefined)
    throw fieldError("invalid_payload", "payload", "is required, and must be something that JSON can hold");
  return text;
}

/** The one time that a payload is serialised. */
export function serialise(value: unknown, maxBytes: number): Buffer {
  return checkSize(Buffer.from(toJsonText(value)), maxBytes);
}
