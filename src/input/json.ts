/**
 * Looks inside JSON without rewriting it. `JSON.parse` rounds big numbers and forgets spacing and key order, so values
 * that must stay exact are cut from the original bytes. The walkers take bytes that `parseJson` has accepted.
 */

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const SPACE = 0x20;

const decoder = new TextDecoder();

/** Skips a leading BOM. Throws a `SyntaxError`. */
export function parseJson(bytes: Uint8Array): unknown {
  return JSON.parse(decoder.decode(bytes));
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Outside strings, valid JSON has no byte above 0x7f but those of a BOM. */
function skipBlanks(json: Buffer, from: number): number {
  let at = from;
  while (at < json.length && ((json[at] as number) <= SPACE || (json[at] as number) > 0x7f)) at++;
  return at;
}

function endOfString(json: Buffer, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== QUOTE) at += json[at] === BACKSLASH ? 2 : 1;
  return at + 1;
}

/** Where the value at `start` ends, or -1 if it nests deeper than `maxDepth`. */
function endOfValue(json: Buffer, start: number, maxDepth: number = Number.POSITIVE_INFINITY): number {
  let depth = 0;
  let at = start;
  while (at < json.length) {
    const byte = json[at] as number;
    if (byte === QUOTE) {
      at = endOfString(json, at);
      continue;
    }
    const closes = byte === CLOSE_ARRAY || byte === CLOSE_OBJECT;
    if (depth === 0 && (closes || byte === COMMA || byte <= SPACE)) break;
    if (closes) depth--;
    else if ((byte === OPEN_ARRAY || byte === OPEN_OBJECT) && ++depth > maxDepth) return -1;
    at++;
  }
  return at;
}

/** Counting brackets is much quicker than a walk, and most JSON has too few to be too deep. */
function opensMoreThan(json: Buffer, most: number): boolean {
  let count = 0;
  for (const bracket of [OPEN_OBJECT, OPEN_ARRAY]) {
    for (let at = json.indexOf(bracket); at !== -1; at = json.indexOf(bracket, at + 1)) if (++count > most) return true;
  }
  return false;
}

export function nestsDeeperThan(json: Buffer, depth: number): boolean {
  return opensMoreThan(json, depth) && endOfValue(json, skipBlanks(json, 0), depth) === -1;
}

/** The exact bytes of each member. Of two with one name the last counts, as in `JSON.parse`. Empty if it is no object. */
export function membersOf(json: Buffer): Map<string, Buffer> {
  const members = new Map<string, Buffer>();
  let at = skipBlanks(json, 0);
  if (json[at] !== OPEN_OBJECT) return members;
  at = skipBlanks(json, at + 1);
  while (json[at] === QUOTE) {
    const nameEnd = endOfString(json, at);
    const start = skipBlanks(json, skipBlanks(json, nameEnd) + 1);
    const end = endOfValue(json, start);
    const name = json.toString("utf8", at + 1, nameEnd - 1);
    members.set(name.includes("\\") ? JSON.parse(`"${name}"`) : name, json.subarray(start, end));
    at = skipBlanks(json, skipBlanks(json, end) + 1);
  }
  return members;
}

/** The exact bytes of each element. Empty if it is no array. */
export function elementsOf(json: Buffer): Buffer[] {
  const elements: Buffer[] = [];
  let at = skipBlanks(json, 0);
  if (json[at] !== OPEN_ARRAY) return elements;
  at = skipBlanks(json, at + 1);
  while (at < json.length && json[at] !== CLOSE_ARRAY) {
    const end = endOfValue(json, at);
    elements.push(json.subarray(at, end));
    at = skipBlanks(json, skipBlanks(json, end) + 1);
  }
  return elements;
}

/** A string's text, or a number's digits as they were written. Undefined for any other value. */
export function textOf(json: Buffer | undefined): string | undefined {
  const text = json?.toString();
  if (text?.startsWith('"')) return JSON.parse(text);
  return text !== undefined && /^-?\d/.test(text) ? text : undefined;
}
