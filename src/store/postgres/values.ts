/** Values on their way to and from the server. None of pg's conversions is used: the host may have changed them. */

const BOOLEAN = 16;
const BYTES = 17;
const BIGINT = 20;
const DOUBLE = 701;
const BYTES_ARRAY = 1001;
/** Leaves the type to the server. */
const INFERRED = 0;
const NUMBERS = new Set([BIGINT, 21, 23, 700, DOUBLE, 1700]);

export interface Parameter {
  type: number;
  /** A Buffer is sent in binary. */
  value: string | Buffer | null;
}

/** PostgreSQL's text cannot hold NUL. Looking for text that has one should find nothing, not fail. */
function text(value: string): string {
  return value.includes("\0") ? value.replaceAll("\0", "\uFFFD") : value;
}

function element(value: unknown): string {
  if (value === null || value === undefined) return "NULL";
  return typeof value === "number" ? String(Math.round(value)) : `"${String(value).replace(/["\\]/g, "\\$&")}"`;
}

/** Without escapes or fractions, an array's JSON is its text but for the brackets, and far quicker to make. */
function textArray(values: unknown[]): string {
  const json = JSON.stringify(values);
  const isPlain = !json.includes("\\") && values.every((value) => typeof value !== "number" || Number.isInteger(value));
  return isPlain ? `{${json.slice(1, -1)}}` : text(`{${values.map(element).join(",")}}`);
}

/** As text, bytes would take twice the room and have to be parsed. */
function bytesArray(items: (Uint8Array | null | undefined)[]): Buffer {
  const header = [1, 1, BYTES, items.length, 1];
  const size = items.reduce((sum, item) => sum + 4 + (item?.length ?? 0), 4 * header.length);
  const array = Buffer.allocUnsafe(size);
  let offset = 0;
  for (const word of header) offset = array.writeInt32BE(word, offset);
  for (const item of items) {
    offset = array.writeInt32BE(item?.length ?? -1, offset);
    if (item) array.set(item, offset);
    offset += item?.length ?? 0;
  }
  return array;
}

/** An array holds text, integers or bytes, and its statement casts it. */
export function toParameter(value: unknown): Parameter {
  if (value === null || value === undefined) return { type: INFERRED, value: null };
  if (typeof value === "number") return { type: Number.isSafeInteger(value) ? BIGINT : DOUBLE, value: String(value) };
  if (value instanceof Uint8Array)
    return { type: BYTES, value: Buffer.from(value.buffer, value.byteOffset, value.length) };
  if (!Array.isArray(value)) return { type: INFERRED, value: text(String(value)) };
  if (value.find((item) => item !== null && item !== undefined) instanceof Uint8Array)
    return { type: BYTES_ARRAY, value: bytesArray(value) };
  return { type: INFERRED, value: textArray(value) };
}

export function parserOf(type: number): (value: string) => unknown {
  if (NUMBERS.has(type)) return Number;
  if (type === BYTES) return (value) => Buffer.from(value.slice(2), "hex");
  if (type === BOOLEAN) return (value) => (value === "t" ? 1 : 0);
  return String;
}
