import { isObject } from "./json.js";

/** Fields whose values are users' own data, where names stay as they were written. */
export const VERBATIM_FIELDS: ReadonlySet<string> = new Set(["payload", "schema", "example", "headers"]);

export function toSnakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

export function toCamelCase(name: string): string {
  return name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

/** Renames the parts of a dotted path, up to where it enters users' own data. */
export function renameField(field: string, rename: (name: string) => string): string {
  const parts = field.split(".");
  const verbatimFrom = parts.findIndex((part) => VERBATIM_FIELDS.has(part));
  return parts.map((part, index) => (verbatimFrom !== -1 && index > verbatimFrom ? part : rename(part))).join(".");
}

const MAX_WIRE_NAMES = 1000;
const wireNames = new Map<string, string>();

/** Every answer has the same few names, and renaming them afresh took longer than writing its JSON. */
function wireName(name: string): string {
  const known = wireNames.get(name);
  if (known !== undefined) return known;
  if (wireNames.size < MAX_WIRE_NAMES) wireNames.set(name, toSnakeCase(name));
  return toSnakeCase(name);
}

/** A library value as it looks in JSON on the wire. */
export function toWire(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toWire);
  // A `toJSON` anywhere takes `JSON.stringify` off its fast path.
  if (value instanceof Date) return value.toJSON();
  if (!isObject(value) || "toJSON" in value) return value;
  const wire: Record<string, unknown> = {};
  for (const name of Object.keys(value))
    wire[wireName(name)] = VERBATIM_FIELDS.has(name) ? value[name] : toWire(value[name]);
  return wire;
}
