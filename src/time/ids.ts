import { randomFillSync } from "node:crypto";

export type IdPrefix = "msg" | "sub" | "dlv" | "req" | "aud" | "rec" | "key";

/**
 * Ids are TypeIDs: a prefix, and a version 7 UUID in 26 digits of base 32. They are written digit by digit, since two
 * are made for every message and going through a UUID's bytes cost ten times as much.
 */
const DIGITS = "0123456789abcdefghjkmnpqrstvwxyz";
const CODES: Buffer = Buffer.from(DIGITS);
const LAST_TIME: number = 2 ** 48 - 1;
const RANDOM_DIGITS = 9;

const text: Buffer = Buffer.from("xxx_".padEnd(30, "0"));
const random: Buffer = Buffer.alloc(RANDOM_DIGITS * 512);
let randomUsed: number = random.length;
let sequence = 0;
let sequenceTime = -1;

function writeDigits(value: number, from: number, count: number): void {
  for (let at = from + count - 1, rest = value; at >= from; at--) {
    // On numbers this large, `%` is a slow call.
    const higher = Math.floor(rest / 32);
    text[at] = CODES[rest - higher * 32] as number;
    rest = higher;
  }
}

function writeStart(prefix: IdPrefix, at: number): void {
  for (let index = 0; index < 3; index++) text[index] = prefix.charCodeAt(index);
  writeDigits(Math.floor(at), 4, 10);
}

/** An id for the given time. Ids of one process and millisecond sort in the order that they were made. */
export function newId(prefix: IdPrefix, at: number): string {
  writeStart(prefix, at);
  // Starting again in a later millisecond keeps the count far from its end.
  if (at > sequenceTime) [sequence, sequenceTime] = [0, at];
  sequence = (sequence + 1) % 2 ** 29;
  // The UUID's version, 12 bits of the count, its variant, and 17 more.
  writeDigits(((7 * 2 ** 12 + (sequence >>> 17)) * 4 + 2) * 2 ** 17 + (sequence % 2 ** 17), 14, 7);
  if (randomUsed === random.length) {
    randomFillSync(random);
    randomUsed = 0;
  }
  for (let index = 21; index < 30; index++) text[index] = CODES[(random[randomUsed++] as number) % 32] as number;
  return text.toString("latin1");
}

/** Sorts after every id made before `at` and before every other, so a time range is an id range. */
export function firstIdAt(prefix: IdPrefix, at: number): string {
  writeStart(prefix, Math.min(Math.max(at, 0), LAST_TIME));
  return text.fill("0", 14).toString("latin1");
}

/** The time that an id was made for. */
export function timeOfId(id: string): number {
  let time = 0;
  for (let at = 4; at < 14; at++) time = time * 32 + DIGITS.indexOf(id.charAt(at));
  return time;
}

export function isId(prefix: IdPrefix, id: unknown): id is string {
  return typeof id === "string" && id.startsWith(prefix) && /^[a-z]{3}_[0-9a-z]{26}$/.test(id);
}
