import { describe, expect, onTestFinished, test } from "vitest";
import { storeFor } from "../../src/core/open-store.js";
import { ADVANCED } from "../../src/store/subjects/recoveries.js";
import { systemClock } from "../../src/time/clock.js";
import { DAY } from "../../src/time/duration.js";
import { newHooks } from "../support/hooks.js";
import { boundary, newReplicas, numberOf, sorted, startEndpoint, upTo } from "./setting.js";

const EVER = { since: new Date(0) };

async function failing(replicas = 1, input = {}) {
  const cluster = await newReplicas(replicas, { retrySchedule: [] });
  const endpoint = await startEndpoint(500);
  const id = await cluster.subscribe({ url: endpoint.url, ...input });
  return {
    ...cluster,
    endpoint,
    id,
    async fail(numbers: number[], each = {}) {
      await cluster.emit(numbers, each);
      await cluster.drain();
    },
    /** What the endpoint gets because of this recovery. */
    async recovered(options) {
      const before = endpoint.received.items.length;
      await cluster.hooks.recover(id, options);
      await cluster.drain();
      return endpoint.numbers().slice(before);
    },
  };
}

/** A worker that takes one step of a recovery and stops: its drain's time runs out during that step. */
async function takeOneStep(database: string) {
  let timeOut = () => {};
  const after = (ms: number, callback: () => void) => {
    if (ms === DAY) timeOut = callback;
    return systemClock.after(ms, callback);
  };
  const store = storeFor(database, { clock: systemClock, migrate: false });
  const advance = store.recoveries.advance.bind(store.recoveries);
  store.recoveries.advance = (from, to) => {
    timeOut();
    return advance(from, to);
  };
  const { hooks } = await newHooks({ database, store, clock: { ...systemClock, after } });
  await hooks.drain({ timeout: DAY });
  await hooks.stop();
}

describe("a recovery", () => {
  test("resends the period's failures only, and its progress counts only those", async () => {
    const { api, drain, endpoint, id, fail, deliveries } = await failing();
    await fail([0, 1]);
    const since = await boundary();
    await fail([2, 3]);
    const until = await boundary();
    await fail([4]);
    endpoint.status = 200;

    const started = await api("POST", `/subscriptions/${id}/recover`, { since, until });
    expect(started).toMatchObject({ status: 202, json: { state: "running", total: 2, scanned: 0, queued: 0 } });
    await drain();
    expect(sorted(endpoint.numbers().slice(5))).toEqual([2, 3]);
    const { json } = await api("GET", `/recoveries?subscription_id=${id}`);
    expect(json.recoveries).toMatchObject([{ id: started.json.id, state: "done", total: 2, scanned: 2, queued: 2 }]);
    const all = await deliveries(id);
    expect(all.slice(5)).toMatchObject([2, 3].map((index) => ({ retryOf: all[index].id, state: "delivered" })));
  });

  test("takes a delivery that began in the period and failed for good after it", async () => {
    const { emit, drain, recovered } = await failing();
    const since = await boundary();
    await emit([0]);
    const until = await boundary();
    await drain();
    expect(await recovered({ since, until })).toEqual([0]);
  });

  test("leaves out pings and what is delivered since, pending or cancelled, and sends the rest once", async () => {
    const { hooks, emit, drain, endpoint, id, fail, deliveries } = await failing();
    endpoint.status = (n) => (n === 0 ? 200 : 500);
    await fail([0, 1, 2, 3]);
    await hooks.ping(id);
    const [deliveredFirst, deliveredSince, failedTwice, queuedAgain] = await deliveries(id);
    await boundary();
    endpoint.status = (n) => (n === 1 ? 200 : 500);
    for (const each of [deliveredFirst, deliveredSince, failedTwice]) await hooks.retry(each.id);
    await drain();
    await hooks.pause(id);
    await hooks.retry(queuedAgain.id);
    await emit([4]);
    await hooks.cancel((await deliveries(id)).at(-1).id);

    const before = (await deliveries(id)).length;
    await hooks.recover(id, EVER);
    await drain();
    const queued = (await deliveries(id)).slice(before).map(({ messageId }) => messageId);
    expect(queued.sort()).toEqual([deliveredFirst.messageId, failedTwice.messageId]);
  });

  test("can be repeated after it failed too, and finds nothing once it has succeeded", async () => {
    const { endpoint, fail, recovered } = await failing();
    await fail([0]);
    expect(await recovered(EVER)).toEqual([0]);
    await boundary();
    endpoint.status = 200;
    expect(await recovered(EVER)).toEqual([0]);
    expect(await recovered(EVER)).toEqual([]);
  });

  test.each([200, 500])("started on three replicas at once sends each message once, to a %i", async (status) => {
    const { at, drain, endpoint, id, fail } = await failing(3);
    await fail(upTo(30));
    endpoint.status = status;
    await Promise.all(upTo(3).map((index) => at(index).hooks.recover(id, EVER)));
    await drain();
    expect(sorted(endpoint.numbers().slice(30))).toEqual(upTo(30));
  });

  test("cannot commit a step that it read before an older job, stored later, queued the same messages", async () => {
    const { hooks, database, id, fail } = await failing();
    await fail([0]);
    const now = (await boundary()).getTime();
    await boundary();
    const slow = await newHooks({ database, clock: { ...systemClock, now: () => now } });
    const store = storeFor(database, { clock: systemClock, migrate: false });
    onTestFinished(() => store.close());
    await hooks.pause(id);
    await hooks.recover(id, EVER);
    const [read] = await store.recoveries.running();

    const older = await slow.hooks.recover(id, EVER);
    await takeOneStep(database);
    expect(await hooks.getRecovery(older.id)).toMatchObject({ state: "done", queued: 1 });
    expect(await hooks.getRecovery(read.id)).toMatchObject({ state: "running" });
    const before = store.recoveries.advance(read, { cursor: read.cursor, state: "done", scanned: 1, queued: 1 });
    await expect(store.settle({ settlements: [], before })).rejects.toMatchObject({ guard: ADVANCED });
  });

  test("goes on in other processes when the one that began it stops", async () => {
    const { hooks, database, at, emit, subscribe } = await newReplicas(2);
    for (const _ of upTo(3)) await emit(upTo(900));
    const id = await subscribe({ url: (await startEndpoint()).url });
    await hooks.pause(id);
    const job = await hooks.recover(id, { ...EVER, includeMissed: true });
    await takeOneStep(database);
    const midway = await at(1).hooks.getRecovery(job.id);
    expect(midway).toMatchObject({ state: "running", total: 2700 });
    expect(midway.queued).toBeGreaterThan(0);

    await Promise.all([hooks.drain(), at(1).hooks.drain()]);
    expect(await hooks.getRecovery(job.id)).toMatchObject({ state: "done", scanned: 2700, queued: 2700 });
    const messages = [];
    for (let page = { nextCursor: undefined }; page.nextCursor !== null;) {
      page = await hooks.listDeliveries({ subscriptionId: id, limit: 250, cursor: page.nextCursor });
      messages.push(...page.deliveries.map(({ messageId }) => messageId));
    }
    expect([messages.length, new Set(messages).size]).toEqual([2700, 2700]);
  });

  test("keeps a key's order", async () => {
    const { endpoint, fail, recovered } = await failing(2, { ordered: true });
    await fail(upTo(12), { orderingKey: "a" });
    endpoint.status = 200;
    expect(await recovered(EVER)).toEqual(upTo(12));
  });

  test("asks a filter that failed again, and sends what it now wants", async () => {
    const { hooks, id, fail, recovered, deliveries } = await failing(1, { filter: "payload.number > 0" });
    await fail([0, 1]);
    expect(await recovered(EVER)).toEqual([]);
    expect(await deliveries(id)).toHaveLength(2);
    await hooks.updateSubscription(id, { filter: "payload.n > 0" });
    expect(await recovered(EVER)).toEqual([1]);
  });

  test("is cancelled with its subscription, and refuses a period that cannot hold anything", async () => {
    const { hooks, api, drain, id, fail } = await failing();
    await fail([0]);
    const recover = (body: object) => api("POST", `/subscriptions/${id}/recover`, body);
    for (const period of [
      {},
      { since: "yesterday" },
      { since: "2999-01-01T00:00:00Z" },
      { ...EVER, until: EVER.since },
    ])
      expect(await recover(period)).toMatchObject({ status: 422, json: { errors: [{ field: "since" }] } });
    const job = await hooks.recover(id, EVER);
    await hooks.revoke(id);
    await drain();
    expect(await hooks.getRecovery(job.id)).toMatchObject({ state: "cancelled", queued: 0 });
    expect((await recover(EVER)).status).toBe(409);
  });
});

describe("includeMissed", () => {
  test("sends, once, the period's messages of the tenant that the subscription wants and never got", async () => {
    const { hooks, api, emit, drain, subscribe } = await newReplicas(2);
    const { url, received, numbers } = await startEndpoint();
    await emit([1]);
    const since = await boundary();
    await emit([0, 2, 3]);
    await emit([4], { tenant: "other" });
    await emit([5], { type: "user.created" });
    await emit([6], { deliverAt: "2999-01-01T00:00:00Z" });
    const id = await subscribe({ url, eventTypes: ["invoice.*"], filter: "payload.n > 0" });
    await emit([7]);
    await hooks.recover(id, { since });
    await drain();
    expect(numbers()).toEqual([7]);

    for (const _ of upTo(2)) await api("POST", `/subscriptions/${id}/recover`, { since, include_missed: true });
    await drain();
    expect(sorted(received.items.map(numberOf))).toEqual([2, 3, 7]);
    expect((await hooks.listDeliveries({ state: "pending" })).count).toBe(1);
  });

  test("covers a message emitted while the subscription's name was being looked up", async () => {
    const { hooks, emit, drain, subscribe, deliveries } = await newReplicas(1, {
      async resolver() {
        await boundary();
        await emit([0]);
        return ["127.0.0.1"];
      },
    });
    const id = await subscribe({ url: `http://slow.example:${(await startEndpoint()).port}/` });
    await hooks.pause(id);
    await hooks.recover(id, { ...EVER, includeMissed: true });
    await drain();
    expect(await deliveries(id)).toHaveLength(1);
  });
});
