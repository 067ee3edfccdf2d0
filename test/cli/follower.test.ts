import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Follower, LATE } from "../../src/cli/remote/follower.js";

const row = fc.record({
  gap: fc.nat(LATE),
  late: fc.nat(LATE - 1),
  waited: fc.oneof(fc.constant(0), fc.nat(10 * LATE)),
  restart: fc.boolean(),
  takes: fc.nat(3),
});

test("late commits and restarts lose nothing and repeat nothing, and the place stays small", async () => {
  await fc.assert(
    fc.property(fc.array(row, { maxLength: 60, size: "max" }), async (plan) => {
      const rows = [];
      let now = 0;
      const feed = {
        async page({ limit, cursor }) {
          const all = rows.filter(({ id, committedAt }) => committedAt <= now && (!cursor || id < +cursor)).reverse();
          return { items: all.slice(0, limit), nextCursor: all.length > limit ? String(all[limit - 1].id) : null };
        },
        idOf: ({ id }) => id,
        timeOf: ({ at }) => at,
        now: () => now,
      };
      let follower = await Follower.start(feed);
      const got = [];
      async function take(count: number) {
        for await (const item of follower.unseen()) {
          if (count-- === 0) break;
          got.push(item.id);
          follower.see(item);
        }
      }
      for (const [id, { gap, late, waited, restart, takes }] of plan.entries()) {
        now += gap;
        // It may have waited any time to be numbered.
        rows.push({ id, at: Math.max(now - waited, 0), committedAt: now + late });
        if (restart) follower = new Follower(feed, JSON.parse(JSON.stringify(follower.place)));
        await take(takes);
      }
      for (const _ of [1, 2]) {
        now += 2 * LATE;
        follower = new Follower(feed, follower.place);
        await take(Number.POSITIVE_INFINITY);
      }
      expect(got.sort((a, b) => a - b)).toEqual([...plan.keys()]);
      expect(follower.place.seen.length).toBeLessThan(2);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a backlog that takes long is not all remembered at once", async () => {
  let now = 0;
  const items = Array.from({ length: 100 }, (_, id) => id).reverse();
  const page = async () => ({ items, nextCursor: null });
  const follower = await Follower.start({ page, idOf: (id) => id, timeOf: () => 0, now: () => now }, 0);
  const got = [];
  while (got.length < items.length) {
    for await (const id of follower.unseen()) {
      got.unshift(id);
      follower.see(id);
      now += LATE / 10;
      expect(follower.place.seen.length).toBeLessThan(30);
    }
  }
  expect(got).toEqual(items);
});
