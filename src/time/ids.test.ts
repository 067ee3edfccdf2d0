import * as fc from "fast-check";
import { TypeID } from "typeid-js";
import { expect, test } from "vitest";
import { firstIdAt, newId, timeOfId } from "./ids.js";

test("an id is a TypeID of a version 7 UUID with its time, and lies within that millisecond's range", async () => {
  const holds = fc.property(fc.integer({ min: 0, max: 2 ** 48 - 2 }), (at) => {
    const id = newId("msg", at);
    const uuid = TypeID.fromString(id, "msg").toUUID().replaceAll("-", "");
    expect(uuid).toMatch(new RegExp(`^${at.toString(16).padStart(12, "0")}7...[89ab]`));
    expect(timeOfId(id)).toBe(at);
    expect(firstIdAt("msg", at) < id && id < firstIdAt("msg", at + 1)).toBe(true);
  });
  await fc.assert(holds, { seed: 1 });
});

test("ids of one millisecond sort in the order made, and end in different digits", () => {
  const ids = Array.from({ length: 200_000 }, () => newId("dlv", 1_800_000_000_000));
  expect(ids.every((id, index) => index === 0 || ids[index - 1] < id)).toBe(true);
  expect(new Set(ids.map((id) => id.slice(-9))).size).toBeGreaterThan(199_990);
});
