import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Roster } from "./roster.js";

test("it holds what a Set would, through any adding and deleting", async () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(5)), { maxLength: 40 });
  const property = fc.property(steps, (changes) => {
    const candidates = Array.from({ length: 6 }, (_, name) => ({ name, place: 0 }));
    const [roster, set] = [new Roster(), new Set()];
    for (const [adds, index] of changes) {
      const member = candidates[index];
      if (!adds) expect(roster.delete(member)).toBe(set.delete(member));
      else if (!set.has(member)) {
        roster.add(member);
        set.add(member);
      }
      expect(new Set(roster.members)).toEqual(set);
    }
  });
  await fc.assert(property, { seed: 1 });
});
