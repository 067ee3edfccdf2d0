import { isDeepStrictEqual } from "node:util";
import { isObject } from "../input/json.js";
import { hasSubschemas, resolve, type Schema, subschemasOf } from "./subschemas.js";

/** Keywords that say nothing of which values are valid. */
const ANNOTATION =
  /^(\$(schema|id|defs|comment)|definitions|id|title|description|default|examples?|deprecated|(read|write)Only|discriminator|externalDocs|xml|x-.*)$/;

/** One spelling for what generators write in several ways. */
function constraintsOf(schema: Schema): Schema {
  const { const: only, ...kept } = Object.fromEntries(Object.entries(schema).filter(([key]) => !ANNOTATION.test(key)));
  if (only !== undefined) kept.enum = [only];
  for (const keyword of ["type", "required", "enum"]) {
    const values = [kept[keyword] ?? []].flat().map((value) => JSON.stringify(value));
    if (values.length > 0) kept[keyword] = values.sort();
    else delete kept[keyword];
  }
  if (kept.minimum === Number.MIN_SAFE_INTEGER) delete kept.minimum;
  if (kept.maximum === Number.MAX_SAFE_INTEGER) delete kept.maximum;
  return kept;
}

/** `anyOf: [string, null]` as `type: ["string", "null"]`. */
function withNullInType(schema: Schema): Schema {
  const { anyOf, ...rest } = schema;
  const [value, nothing, ...more] = Array.isArray(anyOf) ? anyOf : [];
  const isNullable = typeof value?.type === "string" && nothing?.type === "null" && more.length === 0;
  if (!isNullable || "enum" in value || "const" in value || "type" in rest) return schema;
  return { ...rest, ...value, type: [value.type, "null"] };
}

/** What a schema that is only a reference leads to. */
export function followed(root: unknown, schema: unknown): unknown {
  const passed = new Set<unknown>();
  let at = schema;
  while (isObject(at) && "$ref" in at && Object.keys(constraintsOf(at)).length === 1 && !passed.has(at)) {
    passed.add(at);
    at = resolve(root, at.$ref);
  }
  return at;
}

/** Equal for schemas that `isSameSchema` could match, so that few need comparing. */
export function outlineOf(schema: Schema): string {
  const { properties, enum: values, type } = constraintsOf(withNullInType(schema));
  return JSON.stringify([type, values, Object.keys(properties ?? {}).sort()]);
}

export interface Placed {
  schema: unknown;
  /** What its references point into. */
  root: unknown;
}

/**
 * Whether a component describes the same values as a payload's schema, wherever either puts its references. The
 * component may lack two things that only some generators write: `additionalProperties: false`, and a format's pattern.
 */
export function isSameSchema(payload: Placed, component: Placed): boolean {
  // A pair that is met again is taken to be the same, which is what ends the walk through recursive schemas.
  const met = new Map<object, Set<object>>();

  function sameKeyword(keyword: string, ours: unknown, theirs: unknown): boolean {
    if (keyword === "$ref") return same({ $ref: ours }, { $ref: theirs });
    if (!hasSubschemas(keyword)) return isDeepStrictEqual(ours, theirs);
    return sameMembers(subschemasOf(keyword, ours), subschemasOf(keyword, theirs), (_, a, b) => same(a, b));
  }

  function same(ourSchema: unknown, theirSchema: unknown): boolean {
    const [a, b] = [followed(payload.root, ourSchema), followed(component.root, theirSchema)];
    if (!isObject(a) || !isObject(b)) return typeof a === "boolean" && a === b;
    if (met.get(a)?.has(b)) return true;
    met.getOrInsert(a, new Set()).add(b);
    const [ours, theirs] = [constraintsOf(withNullInType(a)), constraintsOf(withNullInType(b))];
    if (ours.additionalProperties === false && !("additionalProperties" in theirs)) delete ours.additionalProperties;
    if ("format" in ours && !("pattern" in theirs)) delete ours.pattern;
    return sameMembers(ours, theirs, sameKeyword);
  }

  return same(payload.schema, component.schema);
}

function sameMembers(a: Schema, b: Schema, same: (name: string, a: unknown, b: unknown) => boolean): boolean {
  const names = Object.keys(a);
  return (
    names.length === Object.keys(b).length &&
    names.every((name) => Object.hasOwn(b, name) && same(name, a[name], b[name]))
  );
}
