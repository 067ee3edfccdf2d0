// The deliveries that one commit hands over are kept in a pack. None of this may depend on whether they still are.
import { expect, test } from "vitest";
import { ALL, CHANNEL, idsOf } from "./fixture.js";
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

test("a delivery reads the same in a pack and out of it, and so does its success", async () => {
  const readings = [];
  for (const unpacks of [true, false]) {
    const { store, leased, deliveries, settle, unpack, packs, time } = await handOver(1);
    const { id, messageId, subscriptionId } = deliveries[0];
    if (unpacks) await unpack();
    const read = async () => {
      const { listed: _, ...found } = (await store.deliveries.find(CHANNEL, id)) as never as Record<string, unknown>;
      expect(await store.deliveries.list(CHANNEL, {}, ALL)).toMatchObject([found]);
      expect(found).toMatchObject({ id, messageId, subscriptionId });
      return { ...found, id: "", messageId: "", subscriptionId: "", attempts: (found.attempts as []).length };
    };
    const pending = await read();
    expect(await packs()).toBe(unpacks ? 0 : 1);
    time.now += 7;
    await settle(leased);
    const delivered = await read();
    expect(delivered).toMatchObject({ state: "delivered", settledAt: time.now, attempts: 1 });
    readings.push([pending, delivered]);
  }
  expect(readings[1]).toEqual(readings[0]);
});

test("lists filter and page them among the rest", async () => {
  const { store, subscriptionId, deliveries, leased, settle, enqueue, time } = await handOver(3);
  await settle([leased[1]]);
  const [first, second, third] = deliveries.map(({ id }) => id);
  const [fourth] = await enqueue(subscriptionId, 1);
  const ids = async (filter, range = {}, reach = CHANNEL) =>
    (await store.deliveries.list(reach, filter, { ...ALL, ...range })).map(({ id }) => id);

  expect(await ids({}, { limit: 2 })).toEqual([fourth, third]);
  expect(await ids({ subscriptionId, type: "invoice.paid" }, { before: third })).toEqual([second, first]);
  expect(await ids({ state: "pending" }, {}, "everywhere")).toEqual([fourth, third, first]);
  expect(await ids({ state: "delivered" })).toEqual([second]);
  expect(await ids({ messageId: leased[0].messageId })).toEqual([first]);
  for (const filter of [{ type: "other" }, { subscriptionId: "sub_b" }, { since: time.now + 1 }, { until: time.now }])
    expect(await ids(filter)).toEqual([]);
  expect(await ids({}, {}, "tenant:other")).toEqual([]);
  expect(await store.deliveries.find("tenant:other", first)).toBeUndefined();
});

test("a revoke and an erasure of a payload find them", async () => {
  const revoked = await handOver(2);
  expect(idsOf(await revoked.store.queue.ofSubscription(revoked.subscriptionId, ALL))).toEqual(
    idsOf(revoked.leased).reverse(),
  );
  const { store, leased } = await handOver(2);
  expect(idsOf(await store.queue.ofMessage(leased[1].messageId, ALL))).toEqual([leased[1].deliveryId]);
});

test("a pack that waits long for a receiver is unpacked, and its lease goes on", async () => {
  const { store, subscribe, enqueue, packs, claim, time } = await handOver(0);
  const subscriptionId = await subscribe();
  const [id] = await enqueue(subscriptionId, 1, { leaseFor: 25_000 });
  const dueAt = time.now + 25_000;
  time.now += 2000;
  await store.queue.poll();
  expect(await packs()).toBe(0);
  expect(await store.deliveries.find(CHANNEL, id)).toMatchObject({ status: "leased", dueAt, attempts: [] });
  expect(await claim(subscriptionId)).toEqual([]);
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
  const { packs, leased, settle, states } = await handOver(3);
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

test("a duplicate keeps no pack from going", async () => {
  const { accept, message, delivery, subscriptionId, settle, packs } = await handOver(0);
  const keyed = () => message({ idempotency: { key: "a", digest: "same" } });
  const handed = (messages) => messages.map(({ id }) => delivery(id, subscriptionId, { leaseFor: LEASE_MS }));
  const messages = [keyed(), keyed()];
  const deliveries = handed(messages);
  await accept({ messages, deliveries });
  const { id: deliveryId, messageId } = deliveries[0];
  await settle([
    { deliveryId, messageId, subscriptionId, attempts: 1, interruptions: 0, orderingKey: null, lease: "handed" },
  ]);
  const repeat = [keyed()];
  await accept({ messages: repeat, deliveries: handed(repeat), lease: "other" });
  expect(await packs()).toBe(0);
});

test("a recovery does not take their messages for missed", async () => {
  const { store, subscriptionId, time } = await handOver(2);
  const job = { subscriptionId, channel: CHANNEL, since: 0, until: time.now + 1, cursor: "", createdAt: time.now };
  expect(await store.recoveries.missed(job, 10)).toMatchObject([{ wanted: 0 }, { wanted: 0 }]);
  const other = { ...job, subscriptionId: "sub_b" };
  expect(await store.recoveries.missed(other, 10)).toMatchObject([{ wanted: 1 }, { wanted: 1 }]);
});
