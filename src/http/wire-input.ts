import { isUtf8 } from "node:buffer";
import type { z } from "zod";
import { fieldError, HookyardError, messageOf } from "../errors/hookyard-error.js";
import { toSnakeCase } from "../input/case.js";
import { isObject, nestsDeeperThan, parseJson } from "../input/json.js";
import { limits } from "../input/limits.js";

/** Room for a payload at its deepest, inside a batch. */
const MAX_DEPTH: number = limits.depth + 4;

/** The JSON API takes JSON whatever the content type says, since `curl -d` and `fetch` both get it wrong. */
export function parseBody(body: Buffer): Record<string, unknown> {
  if (body.length === 0) return {};
  if (!isUtf8(body))
    throw new HookyardError("invalid_json", "The body is not UTF-8 text. Save it as UTF-8, and do not compress it");
  let value: unknown;
  try {
    value = parseJson(body);
  } catch (error) {
    throw new HookyardError("invalid_json", `The body is not JSON: ${messageOf(error)}`);
  }
  if (!isObject(value)) throw new HookyardError("invalid_input", "The body must be a JSON object");
  return value;
}

/** For bodies whose values are serialised again, which deep nesting would overflow the stack with. */
export function checkDepth(body: Buffer): void {
  if (nestsDeeperThan(body, MAX_DEPTH))
    throw new HookyardError("invalid_input", `The body nests deeper than ${limits.depth} levels`);
}

/** An empty value counts as left out, as from a form. An empty tenant does not: that must never mean all. */
export function parseQuery(search: string): Record<string, unknown> {
  if (search === "") return {};
  const query = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(search)) {
    if (value === "" && name !== "tenant") continue;
    if (query.has(name) && query.get(name) !== value) throw fieldError("invalid_input", name, "is given twice");
    query.set(name, value);
  }
  return Object.fromEntries(query);
}

const wireNames = new WeakMap<z.ZodObject, Map<string, string>>();

/** A schema's fields by their names on the wire. The actor is not one of them: it is whoever holds the credential. */
export function wireFieldsOf(schema: z.ZodObject): Map<string, string> {
  let names = wireNames.get(schema);
  if (!names) {
    const isMessage = "payload" in schema.shape;
    names = new Map(
      Object.keys(schema.shape).flatMap((name) =>
        name === "actor" && !isMessage ? [] : [[toSnakeCase(name), name] as const],
      ),
    );
    wireNames.set(schema, names);
  }
  return names;
}

/** Renames the fields that the schema knows to camelCase, and refuses any other, so that a typo changes nothing. */
export function fromWire(schema: z.core.$ZodType, value: unknown, path: string = ""): unknown {
  if (typeof value !== "object") return value;
  // Zod's `instanceof` is too slow for every emit.
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "optional" || def.type === "nullable") return fromWire(def.innerType, value, path);
  if (def.type === "array" && Array.isArray(value))
    return value.map((item, index) => fromWire(def.element, item, `${path}${index}.`));
  if (def.type !== "object" || !isObject(value)) return value;
  const { shape } = schema as z.ZodObject;
  const names = wireFieldsOf(schema as z.ZodObject);
  const renamed: Record<string, unknown> = {};
  for (const wireName of Object.keys(value)) {
    const name = names.get(wireName);
    if (name === undefined) {
      const known = names.size === 0 ? "This route takes none" : `These are: ${[...names.keys()].join(", ")}`;
      throw fieldError("invalid_input", path + wireName.slice(0, 100), `is not a known field. ${known}`);
    }
    renamed[name] = fromWire(shape[name], value[wireName], `${path}${wireName}.`);
  }
  return renamed;
}
