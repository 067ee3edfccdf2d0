import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import type { Statement } from "../../src/store/connection.js";
import { CHANNEL, idsOf, newStore } from "../conformance/fixture.js";
import { handOver } from "../conformance/handed-over.js";
import { query } from "../support/postgres.js";

/** Stops `first` just before its commit, and lets it go on only when `second` has ended or is waiting for it. */
async function interleave(
  database: string,
  first: (halt: Statement[]) => Promise<unknown>,
  second: () => Promise<unknown>,
) {
  const client = new pg.Client(database).on("error", () => {});
  onTestFinished(() => client.end());
  await client.connect();
  const blocked = async () => {
    const sql = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    return (await client.query(sql)).rowCount;
  };
  await client.query("SELECT pg_advisory_lock(1)");
  const halted = first([{ sql: "SELECT pg_advisory_xact_lock(1)" }]);
  while ((await blocked()) < 1);
  let hasEnded = false;
  const rival = second().finally(() => {
    hasEnded = true;
  });
  while (!hasEnded && (await blocked()) < 2);
  await client.query("SELECT pg_advisory_unlock(1)");
  return Promise.all([halted, rival]);
}

test("a delivery that joins an ordering key while its head ends is not stranded", async () => {
  const { database, subscribe, enqueue, accept, claim, settle, message, delivery } = await newStore();
  const id = await subscribe();
  await enqueue(id, 1, { orderingKey: "a" });
  const head = await claim(id);
  const next = message();
  const joining = delivery(next.id, id, { orderingKey: "a" });
  await interleave(
    database,
    (after) => accept({ messages: [next], deliveries: [joining], after }),
    () => settle(head),
  );
  expect(idsOf(await claim(id))).toEqual([joining.id]);
});

test("an unpacking that waited for a success does not queue that delivery", async () => {
  const { database, store, leased, unpack, states } = await handOver(2);
  const settlements = [{ ...leased[0], next: { state: "delivered" } as const }];
  await interleave(database, (before) => store.settle({ settlements, before }), unpack);
  expect(await states()).toEqual(["delivered", "leased"]);
});

test("a success that waited for an unpacking counts", async () => {
  const { database, q, subscriptionId, leased, settle, states } = await handOver(2);
  const [, applied] = await interleave(
    database,
    (halt) => q.write(...q.dialect.packs.unpackHolding(subscriptionId), ...halt),
    () => settle([leased[0]]),
  );
  expect(applied).toEqual([true]);
  expect(await states()).toEqual(["delivered", "leased"]);
});

test("a pack that is locked holds up no reader", async () => {
  const { database, store, leased, states } = await handOver(2);
  const client = new pg.Client(database).on("error", () => {});
  onTestFinished(() => client.end());
  await client.connect();
  expect((await client.query("BEGIN; SELECT FROM hookyard.packs FOR UPDATE"))[1].rowCount).toBe(1);
  expect(await states()).toEqual(["leased", "leased"]);
  expect(await store.deliveries.find(CHANNEL, leased[0].deliveryId)).toMatchObject({ status: "leased" });
  expect(await store.queue.overdue(0, 10)).toEqual([]);
});

test("a concurrency limit counts what was handed over while it was being saved", async () => {
  const { database, store, subscribe, enqueue, claim } = await newStore();
  const id = await subscribe();
  await enqueue(id, 1);
  const subscription = { ...(await store.subscriptions.find(CHANNEL, id)), maxConcurrency: 1, version: 2 };
  await interleave(
    database,
    (alongside) => store.subscriptions.replace({ subscription, resetHealth: false, alongside }),
    () => enqueue(id, 1, { leaseFor: 1000 }),
  );
  expect(await claim(id)).toEqual([]);
});

test("a purge leaves a message whose retry is being committed", async () => {
  const { database, store, accept, message, delivery, time } = await newStore();
  const old = message();
  await accept({ messages: [old] });
  time.now += 10;
  await interleave(
    database,
    (after) => accept({ deliveries: [delivery(old.id, "sub_a")], after }),
    () => store.purge.messages({ cutoff: time.now, after: "" }),
  );
  expect(await store.messages.contents([old.id])).toHaveLength(1);
});

test("two purges that share a batch's messages leave no body behind", async () => {
  const { database, store, accept, message, time } = await newStore();
  const first = message({ requestId: "req_a" });
  time.now += 10;
  const second = message({ requestId: "req_a" });
  await accept({ messages: [first, second], requests: [{ id: "req_a", bytes: Buffer.from("[{},{}]") }] });
  await query(
    database,
    `CREATE FUNCTION halt() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
     CREATE CONSTRAINT TRIGGER halt AFTER DELETE ON hookyard.messages INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION halt()`,
  );
  await interleave(
    database,
    () => store.purge.messages({ cutoff: time.now, after: "" }),
    () => store.purge.messages({ cutoff: time.now + 10, after: first.id }),
  );
  expect(await query(database, "SELECT id FROM hookyard.payloads")).toEqual([]);
});

const rekeying = { from: "old", to: "new", reseal: (_, { secrets }) => `new ${secrets}`, alongside: [] };

test("a change that was prepared before a rekey cannot bring the old secrets back", async () => {
  const { database, store, subscribe } = await newStore();
  const id = await subscribe({ secrets: "secret" });
  const subscription = { ...(await store.subscriptions.find(CHANNEL, id)), label: "changed", version: 2 };
  const outcomes = await interleave(
    database,
    (alongside) => store.fingerprint.replace({ ...rekeying, alongside }),
    () => store.subscriptions.replace({ subscription, resetHealth: false, alongside: [] }),
  );
  expect(outcomes).toEqual([true, false]);
  expect(await store.subscriptions.find(CHANNEL, id)).toMatchObject({ secrets: "new secret" });
});

test("a rekey includes a secret that is written while it reads", async () => {
  const { database, store, subscribe } = await newStore();
  const model = await store.subscriptions.find(CHANNEL, await subscribe());
  const subscription = { ...model, id: "sub_late", secrets: "late" };
  await interleave(
    database,
    (halt) =>
      store.subscriptions.create({
        subscription,
        max: undefined,
        alongside: [...store.fingerprint.require("old"), ...halt],
      }),
    () => store.fingerprint.replace(rekeying),
  );
  expect(await store.subscriptions.find(CHANNEL, "sub_late")).toMatchObject({ secrets: "new late" });
});

test("an erasure takes the session that its tenant's link is just becoming", async () => {
  const { database, store, time } = await newStore();
  const pass = (kind) => ({ hash: kind, kind, tenant: "acme", sealed: "", expiresAt: time.now + 1 });
  await store.passes.create({ pass: pass("link"), now: time.now, alongside: [] });
  const [opened] = await interleave(
    database,
    (alongside) => store.passes.replace({ hash: "link", pass: pass("session"), alongside }),
    () => store.purge.tenantSettings({ tenant: "acme", alongside: [store.passes.eraseTenant("acme")] }),
  );
  expect([opened, await store.passes.find("session")]).toEqual([true, undefined]);
});
