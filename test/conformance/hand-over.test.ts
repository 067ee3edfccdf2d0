// SQLite keeps the deliveries that one commit hands over in a pack. None of this may depend on whether it still does.
import { expect, test } from "vitest";
import { ALL, CHANNEL, idsOf, newStore } from "./fixture.js";

const LEASE_MS = 1000;

/** One commit's deliveries, as the worker that they were handed to knows them. */
async function handOver(count: number) {
  const fixture = await newStore();
  const subscriptionId = await fixture.subscribe();
  // A process's first commit leaves nothing packed.
  await fixture.accept({});
  const messages = Array.from({ length: count }, () => fixture.message());
  const deliveries = messages.map(({ id }) => fixture.delivery(id, subscriptionId, { leaseFor: LEASE_MS }));
  await fixture.accept({ messages, deliveries });
  const leased = deliveries.map(({ id, messageId }) => {
    return {
      deliveryId: id,
      messageId,
      subscriptionId,
      attempts: 1,
      interruptions: 0,
      orderingKey: null,
      lease: "handed",
    };
  });
  const states = async () =>
    (await fixture.store.deliveries.list(CHANNEL, {}, ALL)).reverse().map(({ state, status }) => status ?? state);
  return { ...fixture, subscriptionId, deliveries, leased, states };
}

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
