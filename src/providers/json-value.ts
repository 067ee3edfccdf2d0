import { elementsOf, isObject, membersOf, parseJson } from "../input/json.js";

/** A place in a JSON body. It is parsed once, and its exact bytes are only looked for where they are needed. */
export class JsonValue {
  /** Undefined where there is nothing, or the body is not JSON. */
  readonly value: unknown;
  readonly #locate: () => Buffer;
  #members: Map<string, Buffer> | undefined;
  #elements: Buffer[] | undefined;

  private constructor(value: unknown, locate: () => Buffer) {
    this.value = value;
    this.#locate = locate;
  }

  static of(bytes: Buffer): JsonValue {
    try {
      return new JsonValue(parseJson(bytes), () => bytes);
    } catch {
      return NOTHING;
    }
  }

  static nothing(): JsonValue {
    return new JsonValue(undefined, () => Buffer.alloc(0));
  }

  get bytes(): Buffer {
    return this.#locate();
  }

  get exists(): boolean {
    return this.value !== undefined;
  }

  /** A string's text, or a number's digits as they were written. */
  get text(): string | undefined {
    if (typeof this.value === "string") return this.value;
    return typeof this.value === "number" ? this.bytes.toString() : undefined;
  }

  /** The exact bytes of each member. Empty if it is no object. */
  get members(): Map<string, Buffer> {
    this.#members ??= membersOf(this.bytes);
    return this.#members;
  }

  /** Empty if it is no array. */
  get items(): JsonValue[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.#item(index)) : [];
  }

  /** What is at a dotted path, such as `data.items.0.id`. */
  at(path: string): JsonValue {
    if (!path.includes(".")) return this.#child(path);
    return path.split(".").reduce<JsonValue>((parent, name) => parent.#child(name), this);
  }

  /** The members other than these, as `"name":value` in their exact bytes. */
  membersExcept(...names: string[]): Buffer[] {
    return [...this.members].filter(([name]) => !names.includes(name)).map(([name, bytes]) => member(name, bytes));
  }

  #child(name: string): JsonValue {
    if (Array.isArray(this.value)) return /^\d+$/.test(name) ? this.#item(Number(name)) : NOTHING;
    if (!isObject(this.value) || !Object.hasOwn(this.value, name)) return NOTHING;
    return new JsonValue(this.value[name], () => this.members.get(name) as Buffer);
  }

  #item(index: number): JsonValue {
    const value = (this.value as unknown[])[index];
    if (value === undefined) return NOTHING;
    return new JsonValue(value, () => {
      this.#elements ??= elementsOf(this.bytes);
      return this.#elements[index] as Buffer;
    });
  }
}

const NOTHING: JsonValue = JsonValue.nothing();
const COMMA: Buffer = Buffer.from(",");

function enclose(open: string, parts: Buffer[], close: string): Buffer {
  const pieces: Buffer[] = [Buffer.from(open)];
  for (const part of parts) {
    if (pieces.length > 1) pieces.push(COMMA);
    pieces.push(part);
  }
  pieces.push(Buffer.from(close));
  return Buffer.concat(pieces);
}

export function member(name: string, value: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(name)}:`), value]);
}

export function objectOf(members: Buffer[]): Buffer {
  return enclose("{", members, "}");
}

export function arrayOf(items: Buffer[]): Buffer {
  return enclose("[", items, "]");
}
