import { expect, test } from "vitest";
import { ALL, newStore } from "./fixture.js";

test("a rejection, which holds its sender's address, ages out with the rest of history", async () => {
  const { store, time } = await newStore();
  const rejection = {
    sourceId: 1,
    reason: "bad_signature",
    detail: "",
    count: 1,
    address: "192.0.2.1",
    userAgent: null,
  };
  for (const at of [time.now - 1, time.now])
    await store.rejections.add({ rejections: [{ ...rejection, at }], keep: 20 });
  while (await store.purge.leftovers(time.now));
  expect(await store.rejections.list(1, ALL)).toMatchObject([{ at: time.now }]);
});
