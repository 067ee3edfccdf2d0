// The deliveries that one commit hands over are kept in a pack. None of this may depend on whether they still are.
import { expect, test } from "vitest";
import { RecoveryStore } from "../../src/store/subjects/recoveries.js";
import { CHANNEL, idsOf } from "./fixture.js";
import { handOver, LEASE_MS } from "./handed-over.js";

test("another replica sees them at once, and their outcomes still count", async () => {
  const { replica, leased, settle, states, time } = await handOver(2);
  const { store } = replica();
  expect(await store.census.pending(time.now)).toMatchObject([{ state: "in_flight", count: 2 }]);
  expect(await store.rollups.waiting()).toMatchObject([{ deliveries: 2, since: time.now }]);
  expect(await store.deliveries.find(CHANNEL, leased[1].deliveryId)).toMatchObject({ status: "leased" });
  expect(await settle([leased[0]])).toEqual([true]);
  expect(await states()).toEqual(["delivered", "leased"]);
});

test("a success is stored the same whether or not anyone looked before it", async () => {
  const rows = [];
  for (const looks of [true, false]) {
    const { store, leased, deliveries, settle, time } = await handOver(1);
    const { id, messageId, subscriptionId } = deliveries[0];
    if (looks) await store.deliveries.find(CHANNEL, id);
    time.now += 7;
    await settle(leased);
    const row = await store.deliveries.find(CHANNEL, id);
    expect(row).toMatchObject({ id, messageId, subscriptionId, state: "delivered", settledAt: time.now });
    rows.push(JSON.stringify(row).replaceAll(/_\w{26}/g, ""));
  }
  expect(rows[1]).toBe(rows[0]);
});

test("only those without an outcome are taken up when their lease ends", async () => {
  const { store, subscriptionId, leased, settle, claim, time } = await handOver(4);
  expect(await settle([leased[2]])).toEqual([true]);
  expect(await settle([leased[0]])).toEqual([true]);
  time.now += LEASE_MS - 1;
  expect((await store.queue.poll()).backlogs).toEqual([]);
  time.now += 1;
  await store.queue.poll();
  expect(await claim(subscriptionId)).toMatchObject(
    [leased[1], leased[3]].map(({ deliveryId }) => ({ deliveryId, attempts: 2, interruptions: 1 })),
  );
});

test("a success may be repeated", async () => {
  const { store, leased, settle, states } = await handOver(2);
  expect([await settle([leased[0]]), await settle([leased[0]])]).toEqual([[true], [false]]);
  expect(await states()).toEqual(["delivered", "leased"]);
  expect((await store.deliveries.find(CHANNEL, leased[0].deliveryId)).attempts).toHaveLength(1);
});

test("one batch may hold their successes and failures", async () => {
  const { store, leased, states } = await handOver(4);
  const nexts = [
    { state: "pending", wait: 10, refund: false },
    { state: "delivered" },
    { state: "failed", reason: "exhausted" },
  ] as const;
  const settlements = nexts.map((next, index) => ({ ...leased[index], next }));
  expect(await store.settle({ before: [], settlements })).toEqual([true, true, true]);
  expect(await states()).toEqual(["waiting", "delivered", "failed", "leased"]);
});

test("a success counts when a change to the queue overtakes it", async () => {
  const { store, leased, settle, states } = await handOver(3);
  const settling = settle(leased.slice(0, 2));
  await store.queue.extend({ deliveryId: leased[2].deliveryId, lease: "handed", by: 5000 });
  expect(await settling).toEqual([true, true]);
  expect(await states()).toEqual(["delivered", "delivered", "leased"]);
});

test("a purge leaves their messages, however old", async () => {
  const { store, subscriptionId, leased, claim, time } = await handOver(2);
  time.now += 10 * LEASE_MS;
  await store.purge.messages({ cutoff: time.now, after: "" });
  await store.queue.poll();
  expect(idsOf(await claim(subscriptionId))).toEqual(idsOf(leased));
});

test("an outcome that comes after their erasure brings nothing back", async () => {
  const { store, leased, settle, states } = await handOver(2);
  expect(await store.purge.channelMessages(CHANNEL, leased[1].messageId)).toBe(2);
  expect(await settle(leased)).toEqual([false, false]);
  expect(await states()).toEqual([]);
});

test("a pack goes with its last success, and no sooner for one that is told twice", async () => {
  const { q, leased, settle, states } = await handOver(3);
  const packs = async () => (await q.connection.read(q.dialect.packs.any)).length;
  await settle([leased[0]]);
  expect(await packs()).toBe(1);
  await settle([leased[1], leased[2]]);
  expect(await packs()).toBe(0);
  expect(await states()).toEqual(["delivered", "delivered", "delivered"]);

  const twice = await handOver(2);
  await twice.settle([twice.leased[0], twice.leased[0]]);
  expect(await twice.states()).toEqual(["delivered", "leased"]);
});

test("a duplicate's delivery never comes to be", async () => {
  const { store, accept, message, delivery, subscriptionId, claim, time } = await handOver(0);
  const messages = [0, 1].map(() => message({ idempotency: { key: "a", digest: "same" } }));
  const deliveries = messages.map(({ id }) => delivery(id, subscriptionId, { leaseFor: LEASE_MS }));
  await accept({ messages, deliveries });
  expect(await store.census.pending(time.now)).toMatchObject([{ state: "in_flight", count: 1 }]);
  time.now += LEASE_MS;
  await store.queue.poll();
  expect(idsOf(await claim(subscriptionId))).toEqual([deliveries[0].id]);
});

test("a recovery does not take a message that is committed as it looks for missed", async () => {
  const { q, subscriptionId, time } = await handOver(2);
  const job = { subscriptionId, channel: CHANNEL, since: 0, until: time.now + 1, cursor: "", createdAt: time.now };
  // These queries unpack nothing, as if the commit had come just after the unpacking.
  const recoveries = new RecoveryStore(q);
  expect(await recoveries.missed(job, 10)).toMatchObject([{ wanted: 0 }, { wanted: 0 }]);
  expect(await recoveries.missed({ ...job, subscriptionId: "sub_b" }, 10)).toMatchObject([
    { wanted: 1 },
    { wanted: 1 },
  ]);
});
