import * as fc from "fast-check";
import { test } from "vitest";
import { finderOf } from "./finder.js";

test("finds the item with an id, and nothing for any other id", async () => {
  const id = fc.string({ maxLength: 2 });
  const holds = fc.property(fc.uniqueArray(id), fc.array(id), (ids, others) => {
    const items = ids.map((each) => ({ id: each }));
    const find = finderOf(items);
    return [...ids, ...others].every((asked) => find(asked) === items.find((item) => item.id === asked));
  });
  await fc.assert(holds, { seed: 1 });
});
