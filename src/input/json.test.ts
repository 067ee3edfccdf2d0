import * as fc from "fast-check";
import { expect, test } from "vitest";
import { elementsOf, membersOf, nestsDeeperThan, textOf } from "./json.js";

const blank = fc.constantFrom("", " ", "\r\n\t");
const written = fc
  .tuple(fc.jsonValue({ stringUnit: "binary" }), fc.nat(2))
  .map(([value, indent]) => JSON.stringify(value, null, indent));
const value = fc.oneof(
  written,
  fc.constantFrom("9007199254740993", "-1.10E+400", '"\\\\"', '"\\"]}"', '{"a":1,"a":2}'),
);
const padded = fc.tuple(blank, value, blank);
const bom = fc.constantFrom("", "\uFEFF");

function depthOf(parsed: unknown): number {
  return typeof parsed === "object" && parsed !== null ? 1 + Math.max(0, ...Object.values(parsed).map(depthOf)) : 0;
}

test("elements and members are the exact text that was written", async () => {
  const holds = fc.property(
    bom,
    blank,
    fc.array(fc.tuple(fc.string({ unit: "binary" }), padded)),
    (start, space, members) => {
      const array = `${start}${space}[${members.map(([, parts]) => parts.join("")).join(",")}${space}]${space}`;
      const object = `${start}${space}{${members.map(([name, parts]) => `${space}${JSON.stringify(name)}${space}:${parts.join("")}`).join(",")}}`;
      expect(elementsOf(Buffer.from(array)).map(String)).toEqual(members.map(([, [, text]]) => text));
      const found = [...membersOf(Buffer.from(object))].map(([name, bytes]) => [name, String(bytes)]);
      expect(found).toEqual([...new Map(members.map(([name, [, text]]) => [name, text]))]);
    },
  );
  await fc.assert(holds, { seed: 1 });
});

test("depth counts arrays and objects, not brackets in strings", async () => {
  const holds = fc.property(
    value,
    fc.nat(4),
    (text, limit) => nestsDeeperThan(Buffer.from(text), limit) === depthOf(JSON.parse(text)) > limit,
  );
  await fc.assert(holds, { seed: 1 });
});

test("text is a string's value or a number's own digits", () => {
  const texts = ['"\\u00e9"', "12345678901234567890123", "1.10", "true", "null", "[1]"].map((json) =>
    textOf(Buffer.from(json)),
  );
  expect(texts).toEqual(["é", "12345678901234567890123", "1.10", undefined, undefined, undefined]);
});
