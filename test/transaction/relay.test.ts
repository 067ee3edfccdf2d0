import { expect, test } from "vitest";
import { type Clock, systemClock } from "../../src/time/clock.js";
import { newHooks } from "../support/hooks.js";
import { startReceiver } from "../support/receiver.js";
import { withKysely } from "./libraries.js";
import { onPostgres, sqlOn } from "./sql.js";

const paid = (payload: unknown, more = {}) => ({ type: "invoice.paid", payload, ...more });

test("by default, another process's commit is delivered with no wait of more than 250 ms", async () => {
  // A longer timer never fires, however long the test waits.
  const clock: Clock = {
    ...systemClock,
    elapsed: () => 0,
    after: (ms, callback) => (ms <= 250 ? systemClock.after(ms, callback) : () => {}),
  };
  const { hooks, database } = await newHooks({ clock });
  const emitter = await newHooks({ database });
  const { url, received } = await startReceiver();
  await hooks.subscribe({ url });
  await hooks.start();
  const transact = withKysely(database);
  // The first may be found by the look that starting takes.
  for (const n of [1, 2]) {
    await transact(({ transaction }) => emitter.hooks.emit("invoice.paid", n, { transaction }));
    await received.first(n);
  }
  expect(received.items.map(({ body }) => String(body))).toEqual(["1", "2"]);
});

test("order holds across transactions, batches, plain emits and processes", async () => {
  const { hooks, database } = await newHooks();
  const other = await newHooks({ database });
  const { url, received } = await startReceiver();
  await hooks.subscribe({ url, ordered: true });
  const transact = withKysely(database);
  const orderingKey = "in_1";
  for (let n = 0; n < 25;) {
    await transact(({ transaction }) => hooks.emit("invoice.paid", n++, { orderingKey, transaction }));
    await transact(({ transaction }) =>
      hooks.emitBatch([paid(n++, { orderingKey }), paid(n++, { orderingKey })], { transaction }),
    );
    await other.hooks.emit("invoice.paid", n++, { orderingKey });
    await transact(({ transaction }) => other.hooks.emit("invoice.paid", n++, { orderingKey, transaction }));
  }
  await hooks.drain();
  expect(received.items.map(({ body }) => Number(body))).toEqual([...Array(25).keys()]);
});

test.runIf(onPostgres)("a row that commits after a later one has been relayed is not skipped", async () => {
  const { hooks, database } = await newHooks();
  const transact = withKysely(database);
  await transact(async ({ transaction }) => {
    await hooks.emit("invoice.paid", "slow", { transaction });
    await transact((inner) => hooks.emit("invoice.paid", "quick", { transaction: inner.transaction }));
    expect((await hooks.listMessages()).count).toBe(1);
  });
  expect((await hooks.listMessages()).count).toBe(2);
});

test("relays that race never double a row, or take one for bad", async () => {
  const first = await newHooks();
  const { database } = first;
  const replicas = [first, await newHooks({ database }), await newHooks({ database })];
  await first.hooks.subscribe({ url: (await startReceiver()).url });
  await Promise.all(replicas.map(({ hooks }) => hooks.listMessages()));
  const items = Array.from({ length: 600 }, (_, n) => paid(n));
  const transact = withKysely(database);
  for (let round = 0; round < 3; round++) {
    await transact(({ transaction }) => first.hooks.emitBatch(items, { transaction }));
    await Promise.all(replicas.map(({ hooks }) => hooks.listMessages()));
  }
  const { count } = sqlOn(database);
  expect([await count("messages"), await count("deliveries"), await count("outbox")]).toEqual([1800, 1800, 0]);
  expect(replicas.flatMap(({ logs }) => logs.items)).toEqual([]);
});

test("a row that cannot be stored is set aside once, in the log and the audit trail, and holds up no other", async () => {
  const { hooks, database, logs } = await newHooks();
  const other = await newHooks({ database });
  const { url, received } = await startReceiver();
  await hooks.subscribe({ url });
  const taken = await hooks.emit("invoice.paid", 0);
  const [, bad] = await withKysely(database)(({ transaction }) =>
    hooks.emitBatch([paid(1), paid(2), paid(3), paid(4)], { transaction }),
  );
  const { query } = sqlOn(database);
  await query(`update hookyard_outbox set id = '${taken.id}' where id = '${bad.id}'`);

  await Promise.all([hooks.drain(), other.hooks.drain()]);
  await hooks.drain();
  expect(received.items.map(({ body }) => Number(body)).sort()).toEqual([0, 1, 3, 4]);
  expect([...logs.items, ...other.logs.items]).toMatchObject([{ level: "error", fields: { messageId: taken.id } }]);
  expect((await hooks.listAudit({ subject: taken.id })).audit).toMatchObject([{ action: "message.set_aside" }]);
  expect(await query("select bytes, error from hookyard_outbox")).toEqual([
    { bytes: Buffer.from("2"), error: expect.stringMatching(/unique/i) },
  ]);
});
