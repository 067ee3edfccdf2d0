import { quote } from "../errors/hookyard-error.js";
import { isObject } from "../input/json.js";
import { followed, isSameSchema, outlineOf } from "./same-schema.js";
import { componentRef, freeName, mapSubschemas, pointerOf, resolve, type Schema } from "./subschemas.js";

/** A plain string or number equals many components by chance. */
function isDistinctive({ properties, enum: values, oneOf, anyOf, allOf }: Schema): boolean {
  const parts = [oneOf, anyOf, allOf].flat().filter((part) => isObject(part) && part.type !== "null");
  const isUnion = parts.length > 1 && parts.some((part) => "$ref" in (part as Schema) || isDistinctive(part as Schema));
  return Object.keys(properties ?? {}).length > 0 || (Array.isArray(values) && values.length > 1) || isUnion;
}

/** Without what made it a document of its own, and in the words of draft 2020-12, which OpenAPI 3.1 uses. */
function embeddable(schema: Schema): Schema {
  const { $schema, $id, id, $defs, definitions, additionalItems, dependencies, ...kept } = schema;
  if (Array.isArray(kept.items)) Object.assign(kept, { prefixItems: kept.items, items: additionalItems ?? true });
  for (const [name, needs] of Object.entries(dependencies ?? {})) {
    const keyword = Array.isArray(needs) ? "dependentRequired" : "dependentSchemas";
    kept[keyword] = { ...(kept[keyword] as object), [name]: needs };
  }
  return kept;
}

/** Adds payloads' schemas to a document's components, referring to those that it has already. */
export class Components {
  readonly #document: object;
  readonly #schemas: Record<string, unknown>;
  /** The names of the document's own components, by their outlines. */
  readonly #theirs = new Map<string, string[]>();
  /** The names that we gave, by the name that was asked for. */
  readonly #ours = new Map<string, string[]>();

  /** `schemas` is the document's `components.schemas`, which this changes. */
  constructor(document: object, schemas: Record<string, unknown>) {
    this.#document = document;
    this.#schemas = schemas;
    for (const [name, schema] of Object.entries(schemas)) {
      // An alias would make every match of its target ambiguous.
      if (!isObject(schema) || followed(document, schema) !== schema) continue;
      const outline = outlineOf(schema);
      this.#theirs.getOrInsert(outline, []).push(name);
    }
  }

  /** A reference to the schema, under `fallbackName` unless it has a name. If it throws, it has added nothing. */
  add(root: Schema, fallbackName: string): Schema {
    const names = new Map<unknown, string>();
    const added = new Map<string, { wanted: string; schema?: Schema }>();

    const place = (schema: Schema, given: string): Schema => {
      const wanted = given.replace(/[^\w.-]+/g, "_");
      let name = names.get(schema) ?? this.#find(root, schema, wanted);
      if (name === undefined) {
        name = freeName(wanted, (each) => Object.hasOwn(this.#schemas, each) || added.has(each));
        // Named before it is converted, since it may refer to itself.
        names.set(schema, name);
        added.set(name, { wanted });
        added.set(name, { wanted, schema: convert(schema) });
      }
      names.set(schema, name);
      return componentRef(name);
    };

    const follow = (reference: unknown): Schema => {
      const target = resolve(root, reference);
      if (typeof target === "boolean") return target ? {} : { not: {} };
      if (!isObject(target)) throw new Error(`its $ref ${quote(reference)} is not a pointer to a part of it`);
      const name = pointerOf(reference)?.at(-1);
      // A recursive part with no name is `__schema0` to zod, and `0` to Valibot.
      return place(target, name === undefined ? rootName : /^(__schema)?\d+$/.test(name) ? `${rootName}Part` : name);
    };

    const convert = (schema: Schema): Schema => {
      if ((schema !== root && "$id" in schema) || "$dynamicRef" in schema || "$recursiveRef" in schema)
        throw new Error("it has an $id on one of its parts, or a dynamic reference");
      const converted = mapSubschemas(embeddable(schema), (part) => {
        const name = isDistinctive(part) ? this.#find(root, part) : undefined;
        if (name === undefined) return convert(part);
        return { ...componentRef(name), ...("description" in part && { description: part.description }) };
      });
      const { $ref, ...rest } = converted;
      return $ref === undefined ? converted : { ...follow($ref), ...rest };
    };

    const rootName = typeof root.id === "string" && root.id ? root.id : fallbackName;
    const reference = followed(root, root) === root ? place(root, rootName) : follow(root.$ref);
    for (const [name, { wanted, schema }] of added) {
      Object.defineProperty(this.#schemas, name, {
        value: schema,
        enumerable: true,
        writable: true,
        configurable: true,
      });
      this.#ours.getOrInsert(wanted, []).push(name);
    }
    return reference;
  }

  /** The component that is this schema: the one of its name, or else the only one of the document's own that fits. */
  #find(root: Schema, schema: Schema, name?: string): string | undefined {
    const fits = (candidate: string): boolean =>
      isSameSchema({ root, schema }, { root: this.#document, schema: this.#schemas[candidate] });
    const namesake = name === undefined ? undefined : [name, ...(this.#ours.get(name) ?? [])].find(fits);
    if (namesake !== undefined || !isDistinctive(schema)) return namesake;
    const fitting = (this.#theirs.get(outlineOf(schema)) ?? []).filter(fits);
    const isWordedAlike = (candidate: string): boolean =>
      ["title", "description"].every((word) => (this.#schemas[candidate] as Schema)[word] === schema[word]);
    const best = fitting.length > 1 ? fitting.filter(isWordedAlike) : fitting;
    return best.length === 1 ? best[0] : undefined;
  }
}
