import { describe, expect, test } from "vitest";
import { ALL, CHANNEL, idsOf, LEASE, newStore } from "./fixture.js";

const LEASE_MS = LEASE.timeout + LEASE.margin;

describe("a claim", () => {
  test("takes no more than its limit: retries first, then the oldest", async () => {
    const { subscribe, enqueue, claim, settle } = await newStore();
    const id = await subscribe({ timeout: 7000 });
    const ids = await enqueue(id, 5);
    const first = await claim(id, 2);
    expect(first).toMatchObject(ids.slice(0, 2).map((deliveryId) => ({ deliveryId, attempts: 1, leaseFor: 7500 })));
    await settle([first[0]], { state: "pending", wait: 0, refund: true });
    await settle([first[1]], { state: "pending", wait: 0, refund: false });
    expect(await claim(id, 1)).toMatchObject([{ deliveryId: ids[1], attempts: 2 }]);
    expect(await claim(id, 1)).toMatchObject([{ deliveryId: ids[0], attempts: 1 }]);
  });

  test("leaves what is paused, handed over, failed by its filter or not yet due", async () => {
    const { subscribe, enqueue, claim, time } = await newStore();
    const [paused, id] = [await subscribe({ state: "paused" }), await subscribe()];
    await enqueue(paused, 1);
    for (const parts of [{ leaseFor: 100 }, { filterError: "no such key" }, { dueAt: time.now + 1 }])
      await enqueue(id, 1, parts);
    expect([await claim(paused), await claim(id)]).toEqual([[], []]);
  });

  test.each([
    ["each delivery once", {}, 60],
    ["no more than maxConcurrency", { maxConcurrency: 7 }, 7],
    ["no more than the rate limit's burst", { rateLimit: 100 }, 5],
  ])("among racing replicas gives out %s", async (_, limits, expected) => {
    const { subscribe, enqueue, replica } = await newStore();
    const replicas = [replica(), replica(), replica()];
    for (let round = 0; round < 5; round++) {
      const id = await subscribe(limits);
      await enqueue(id, 60);
      const taken = idsOf((await Promise.all([...replicas, ...replicas].map(({ claim }) => claim(id, 10)))).flat());
      expect([taken.length, new Set(taken).size]).toEqual([expected, expected]);
    }
  });

  test("keeps every second within the rate limit", async () => {
    const { subscribe, enqueue, claim, time } = await newStore();
    const id = await subscribe({ rateLimit: 20 });
    await enqueue(id, 100);
    const counts = [];
    for (let step = 0; step < 60; step++, time.now += 40) counts.push((await claim(id)).length);
    const seconds = counts.slice(25).map((_, from) => counts.slice(from, from + 25).reduce((a, b) => a + b));
    expect(Math.max(...seconds)).toBeLessThanOrEqual(20);
    expect(Math.min(...seconds)).toBeGreaterThanOrEqual(18);
  });

  test("behind an open breaker is one probe, with the newest delivery, when its time has come", async () => {
    const { store, subscribe, enqueue, claim, replica, time } = await newStore();
    const id = await subscribe();
    const ids = await enqueue(id, 5);
    await store.health.record({
      succeeded: [],
      failing: [{ subscriptionId: id, succeeded: false, answered: false, outages: 3, lastError: "down" }],
      breaker: { threshold: 3, minWait: 100, maxWait: 1000 },
    });
    expect(await claim(id)).toEqual([]);
    time.now += 100;
    expect(idsOf((await Promise.all([claim(id), claim(id), replica().claim(id)])).flat())).toEqual([ids[4]]);
  });
});

describe("a settlement", () => {
  test("with a stale lease changes nothing, but its attempt is kept", async () => {
    const { store, subscribe, enqueue, claim, settle, time } = await newStore();
    const id = await subscribe();
    const [deliveryId] = await enqueue(id, 1);
    const stale = await claim(id);
    time.now += LEASE_MS;
    await store.queue.poll();
    const current = await claim(id);
    expect(current).toMatchObject([{ attempts: 2, interruptions: 1 }]);
    expect((await store.deliveries.find(CHANNEL, deliveryId)).attempts).toMatchObject([{ errorCode: "interrupted" }]);

    expect(await settle(stale, { state: "failed", reason: "exhausted" }, 500)).toEqual([false]);
    expect(await settle(stale, { state: "pending", wait: 0, refund: false }, 500)).toEqual([false]);
    expect(await store.deliveries.find(CHANNEL, deliveryId)).toMatchObject({ state: "pending", status: "leased" });
    expect(await settle([...stale, ...current])).toEqual([false, true]);
    expect(await settle(current)).toEqual([false]);
    expect(await store.deliveries.find(CHANNEL, deliveryId)).toMatchObject({
      state: "delivered",
      status: null,
      attempts: [
        { number: 1, errorCode: null },
        { number: 2, status: 200 },
      ],
    });
  });

  test("that is late counts if nobody has claimed the delivery since", async () => {
    const { store, subscribe, enqueue, claim, settle, time } = await newStore();
    const id = await subscribe();
    const [deliveryId] = await enqueue(id, 1);
    const late = await claim(id);
    time.now += LEASE_MS;
    await store.queue.poll();
    expect([await settle(late), await claim(id)]).toEqual([[true], []]);
    expect((await store.deliveries.find(CHANNEL, deliveryId)).attempts).toMatchObject([{ number: 1, errorCode: null }]);
  });

  test("gives each delivery its own attempt, and keeps a success that came after the delivery had ended", async () => {
    const { store, subscribe, enqueue, claim, time } = await newStore();
    const id = await subscribe();
    const ids = await enqueue(id, 71);
    const leased = [...(await claim(id, 3)), ...(await claim(id))];
    const cancel = { state: "cancelled", reason: "revoked" } as const;
    await store.settle({ before: [], settlements: [{ ...leased[5], next: cancel }] });
    const attempts = ids.map((_, index) => ({
      number: 1,
      at: time.now + index,
      duration: index,
      status: index % 3 ? 200 + index : null,
      response: index % 2 ? Buffer.alloc(2 * index, Buffer.from([0, 255, index])) : null,
      errorCode: null,
      error: null,
    }));
    const next = { state: "delivered" } as const;
    const settlements = leased.map((each, index) => ({ ...each, next, attempt: attempts[index] }));

    expect(await store.settle({ before: [], settlements })).toEqual(ids.map((_, index) => index !== 5));
    expect((await store.deliveries.list(CHANNEL, {}, ALL)).reverse()).toMatchObject(
      attempts.map((attempt, index) => ({ state: index === 5 ? "cancelled" : "delivered", attempts: [attempt] })),
    );
  });

  test("may mix every kind of outcome, and cancels only what is not leased", async () => {
    const { store, subscribe, enqueue, claim } = await newStore();
    const id = await subscribe();
    const ids = await enqueue(id, 5);
    const [a, b, c, d] = await claim(id, 4);
    const cancel = { state: "cancelled", reason: "cancelled" } as const;
    const matched = await store.settle({
      before: [],
      settlements: [
        { ...a, next: { state: "pending", wait: 10.5, refund: false } },
        { ...b, next: { state: "failed", reason: "exhausted" } },
        { ...c, next: { state: "delivered" } },
        { ...d, lease: null, next: cancel },
        { ...d, deliveryId: ids[4], lease: null, next: cancel },
      ],
    });
    expect(matched).toEqual([true, true, true, false, true]);
    const stored = await Promise.all(ids.map((each) => store.deliveries.find(CHANNEL, each)));
    expect(stored.map(({ state, status }) => status ?? state)).toEqual([
      "waiting",
      "failed",
      "delivered",
      "leased",
      "cancelled",
    ]);
  });
});

test("a poll tells who has work, and when more falls due", async () => {
  const { store, subscribe, enqueue, time } = await newStore();
  const [busy, later, paused] = [await subscribe(), await subscribe(), await subscribe({ state: "paused" })];
  await enqueue(busy, 3);
  await enqueue(paused, 1);
  await enqueue(later, 1, { dueAt: time.now + 300 });
  expect(await store.queue.poll()).toMatchObject({ nextIn: 300, backlogs: [{ subscriptionId: busy, size: 2 }] });
  time.now += 300;
  expect(await store.queue.poll()).toMatchObject({
    nextIn: undefined,
    backlogs: [{ subscriptionId: busy }, { subscriptionId: later }],
  });
});

describe("an ordering key", () => {
  test("lets only its head go, through retries, and holds up no other key", async () => {
    const { subscribe, enqueue, claim, settle } = await newStore();
    const id = await subscribe();
    const a = [...(await enqueue(id, 2, { orderingKey: "a" })), ...(await enqueue(id, 1, { orderingKey: "a" }))];
    const [b] = await enqueue(id, 2, { orderingKey: "b" });
    const heads = await claim(id);
    expect(idsOf(heads)).toEqual([a[0], b]);
    await settle([heads[0]], { state: "pending", wait: 0, refund: false });
    for (const expected of a) {
      const leased = await claim(id);
      expect(idsOf(leased)).toEqual([expected]);
      await settle(leased);
    }
  });
});

test("an owner's pending deliveries are all found, whatever else is queued and however many they are", async () => {
  const { store, subscribe, enqueue, accept, message, delivery, time } = await newStore();
  const [id, other] = [await subscribe(), await subscribe({ channel: "tenant:other" })];
  const later = { dueAt: time.now + 1000 };
  const own: string[] = [];
  async function expectAllFound() {
    const newest = own.toReversed();
    expect(idsOf(await store.queue.ofSubscription(id, ALL))).toEqual(newest);
    const page = await store.deliveries.list(CHANNEL, { state: "pending" }, { before: newest[0], limit: 10 });
    expect(page.map((each) => each.id)).toEqual(newest.slice(1, 11));
    expect(await store.deliveries.list("tenant:other", { state: "pending", subscriptionId: id }, ALL)).toEqual([]);
  }
  for (const parts of [{}, later, { leaseFor: 100 }, { orderingKey: "a" }]) {
    own.push(...(await enqueue(id, 2, parts)));
    time.now++;
  }
  await expectAllFound();
  // Too many to be listed by their status, and then too many to be listed by history.
  const messages = Array.from({ length: 5001 }, () => message({ channel: "tenant:other" }));
  await accept({ messages, deliveries: messages.map((each) => delivery(each.id, other, later)) });
  await expectAllFound();
  time.now++;
  own.push(...(await enqueue(id, 5001)));
  await expectAllFound();
});
