import { describe, expect, onTestFinished, test } from "vitest";
import { retentionTask } from "../../src/dispatch/retention.js";
import { assemble } from "../../src/hookyard.js";
import type { HookyardOptions } from "../../src/index.js";
import { systemClock } from "../../src/time/clock.js";
import { DAY } from "../../src/time/duration.js";
import { newId } from "../../src/time/ids.js";
import { newDatabase } from "../support/database.js";
import { newHooks, SECRET_KEY } from "../support/hooks.js";
import { startReceiver } from "../support/receiver.js";
import { sqlOn } from "../transaction/sql.js";

const HISTORY = ["messages", "payloads", "deliveries", "attempts", "queue"];
const ago = (days: number) => Date.now() - days * DAY;

/** A process whose passes the test runs itself. */
function newPurger(database: string, options: HookyardOptions = {}) {
  const { hooks, core } = assemble({ database, secretKey: SECRET_KEY, ...options });
  onTestFinished(() => hooks.stop());
  const task = retentionTask(core.context);
  const pass = async (afterStep = async () => {}) => {
    while ((await task.step()) !== undefined) await afterStep();
  };
  return { hooks, context: core.context, pass };
}

/** `past` lives `days` ago. `settled` and `due` move those times of every delivery to so many days ago. */
async function setUp(days = 40) {
  const database = await newDatabase();
  const { hooks } = await newHooks({ database });
  const { hooks: past } = await newHooks({ database, clock: { ...systemClock, now: () => ago(days) } });
  const { url, received } = await startReceiver();
  const { subscription } = await past.subscribe({ url });
  const { query, count } = sqlOn(database);
  return {
    ...{ database, hooks, past, subscription, url, received, query, count },
    purge: (options?: HookyardOptions) => newPurger(database, options).pass(),
    history: async () => (await Promise.all(HISTORY.map(count))).join(),
    settled: (when: number) =>
      query(`update hookyard_deliveries set settled_at = ${ago(when)} where state <> 'pending'`),
    due: (when: number) => query(`update hookyard_queue set first_due_at = ${ago(when)}`),
  };
}

describe("history", () => {
  test("ages from when it settled, and then goes whole", async () => {
    const { hooks, past, purge, history, settled } = await setUp();
    await past.subscribe({ url: (await startReceiver(() => 500)).url, retrySchedule: [] });
    const { id } = await past.emit("invoice.paid", 1);
    await past.drain();
    await settled(29);
    await purge();
    expect(await history()).toBe("1,1,2,1,0");
    await settled(31);
    await purge();
    expect(await history()).toBe("0,0,0,0,0");
    await expect(hooks.getMessage(id)).rejects.toMatchObject({ code: "not_found" });
  });

  test("of a message that nobody wanted ages from its emit", async () => {
    const { hooks, past, purge } = await setUp();
    await past.emit("invoice.paid", 1, { tenant: "nobody" });
    const { id } = await hooks.emit("invoice.paid", 2, { tenant: "nobody" });
    await purge();
    expect((await hooks.listMessages()).messages).toMatchObject([{ id }]);
  });

  test("that was erased leaves nothing after its retention", async () => {
    const { hooks, past, purge, history } = await setUp();
    await hooks.erasePayload((await past.emit("invoice.paid", 1, { tenant: "nobody" })).id);
    await purge();
    expect(await history()).toBe("0,0,0,0,0");
  });

  test("stays for a delivery that is scheduled or has been resent", async () => {
    const { hooks, past, purge, history, settled, received } = await setUp();
    await past.emit("invoice.paid", "resent");
    await past.drain();
    await settled(39);
    await hooks.retry((await hooks.listDeliveries()).deliveries[0].id);
    await past.emit("invoice.paid", "scheduled", { deliverAt: new Date(ago(-1)) });
    await purge();
    expect(await history()).toBe("2,2,3,0,2");
    await hooks.drain();
    await purge();
    expect(await history()).toBe("2,2,3,0,1");
    expect(received.items.map(({ body }) => String(body))).toEqual(['"resent"', '"resent"']);
  });

  test("is never split by a retry that races its purge", async () => {
    const { database, hooks, past, settled, count } = await setUp();
    await past.emitBatch(Array.from({ length: 40 }, (_, payload) => ({ type: "invoice.paid", payload })));
    await past.drain();
    await settled(39);
    const { deliveries } = await hooks.listDeliveries();
    const purger = newPurger(database);
    await purger.hooks.listMessages();
    let retried = 0;
    const retryAll = async (some: typeof deliveries) => {
      for (const { id } of some)
        await hooks.retry(id).then(
          () => retried++,
          (error) => expect(error.code).toBe("not_found"),
        );
    };
    await Promise.all([purger.pass(), retryAll(deliveries.slice(0, 20)), retryAll(deliveries.slice(20))]);
    const counts = await Promise.all(["messages", "payloads", "deliveries", "queue"].map(count));
    expect(counts).toEqual([retried, retried, 2 * retried, retried]);
  });

  test("is purged by a started instance, and by a drain", async () => {
    const { database, hooks, past, count } = await setUp();
    await past.emit("invoice.paid", 1, { tenant: "nobody" });
    // A clock that stands still gives the drain's purge all the time that it needs.
    await (await newHooks({ database, clock: { ...systemClock, elapsed: () => 0 } })).hooks.drain();
    expect(await count("messages")).toBe(0);
    await past.emit("invoice.paid", 2, { tenant: "nobody" });
    await hooks.start();
    await expect.poll(() => count("messages"), { timeout: 50_000 }).toBe(0);
  });

  test("that had to stay is come back to by the same process", async () => {
    const { database, past, settled, count } = await setUp();
    await past.emit("invoice.paid", 1);
    await past.drain();
    await settled(-1);
    const { pass } = newPurger(database, { retention: "1s" });
    await pass();
    expect(await count("messages")).toBe(1);
    await settled(1);
    await expect.poll(() => pass().then(() => count("messages")), { timeout: 50_000 }).toBe(0);
  });

  test("goes in small steps from two processes at once, while messages are accepted and pending ones stay", async () => {
    const { database, hooks, past, url, query, count, due } = await setUp();
    for (let more = 0; more < 9; more++) await past.subscribe({ url });
    const items = Array.from({ length: 750 }, (_, n) => ({ type: "invoice.paid", payload: n, actor: `${n % 50}` }));
    for (let batch = 0; batch < 2; batch++) await past.emitBatch(items);
    const others = "message_id not in (select id from hookyard_messages where actor = '0')";
    await query(`delete from hookyard_queue where ${others}`);
    await query(`update hookyard_deliveries set state = 'delivered', settled_at = ${ago(39)} where ${others}`);
    await due(1);

    const left = [await count("deliveries")];
    let accepted = 0;
    const afterStep = async () => {
      left.push(await count("deliveries"));
      await hooks.emit("invoice.paid", accepted++, { tenant: "live" });
    };
    await Promise.all([newPurger(database).pass(afterStep), newPurger(database).pass(afterStep)]);
    const steps = left.slice(1).map((now, index) => left[index] - now);
    expect(Math.max(...steps)).toBeLessThanOrEqual(2 * 2010);
    const counts = await Promise.all(["messages", "payloads", "deliveries", "queue"].map(count));
    expect(counts).toEqual([30 + accepted, 30 + accepted, 300, 300]);
  });
});

test("a delivery pending for a whole retention fails as expired, is announced, and frees its ordering key", async () => {
  const { database, hooks, past, subscription, url, received, due } = await setUp();
  await past.revoke(subscription.id);
  await past.subscribe({ url, ordered: true });
  const { id: messageId } = await past.emit("invoice.paid", "old", { orderingKey: "k" });
  const purger = newPurger(database);
  const failures = [];
  purger.hooks.on("hookyard.delivery.failed", (failure) => failures.push(failure));
  await due(29);
  await purger.pass();
  expect(failures).toEqual([]);

  await due(31);
  await hooks.emit("invoice.paid", "new", { orderingKey: "k" });
  await purger.pass();
  expect(failures).toMatchObject([{ messageId, reason: "expired" }]);
  expect((await hooks.listDeliveries({ messageId })).deliveries).toMatchObject([
    { state: "failed", reason: "expired" },
  ]);
  await hooks.drain();
  expect(received.items.map(({ body }) => String(body))).toEqual(['"new"']);
});

test.each([
  [89, "30d", true],
  [91, "30d", false],
  [91, "100d", true],
])("after %i days with a retention of %s, a repeat is known: %s", async (days, retention, known) => {
  const { database, hooks, past, purge, count } = await setUp(days);
  const emit = (by: typeof hooks) => by.emit("invoice.paid", 1, { tenant: "nobody", idempotencyKey: "k" });
  const { acceptor } = newPurger(database).context;
  const receive = async (at: number) => (await acceptor.submit({ messages: [event("e", at)] }))[0];
  await Promise.all([emit(past), receive(ago(days))]);
  await purge({ retention });
  expect(await count("messages")).toBe(retention === "30d" ? 0 : 2);
  expect([(await emit(hooks)).duplicate, (await receive(ago(0))).duplicate]).toEqual([known, known]);
});

function event(eventId: string, createdAt: number, requestId: string | null = null) {
  return {
    ...{ id: newId("msg", createdAt), channel: "source:1" as const, type: "made", bytes: Buffer.from("{}"), createdAt },
    ...{ actor: null, orderingKey: null, deliverAt: null, headers: null, requestId, event: { sourceId: 1, eventId } },
  };
}

test("a batch request's body goes with the last of its events", async () => {
  const { database, purge, query } = await setUp();
  const request = { id: newId("req", ago(40)), bytes: Buffer.from("[{},{}]") };
  const messages = [event("a", ago(40), request.id), event("b", ago(20), request.id)];
  await newPurger(database).context.acceptor.submit({ messages, request });
  const payloads = async () => (await query("select id from hookyard_payloads order by id")).map(({ id }) => id);
  await purge();
  expect(await payloads()).toEqual([messages[1].id, request.id]);
  await purge({ retention: "10d" });
  expect(await payloads()).toEqual([]);
});

test.each([
  [364, 1],
  [366, 0],
])("of an audit line %i days old, %i is left", async (days, left) => {
  const { purge, count } = await setUp(days);
  await purge();
  expect(await count("audit")).toBe(left);
});

test("outbox rows go only if they were set aside, a retention ago", async () => {
  const { purge, query } = await setUp();
  const row = (id: string, days: number, error: string) => `('${id}', 'tenant:a', 't', ${ago(days)}, ${error}, '')`;
  const rows = [row("old", 31, "'bad'"), row("recent", 29, "'bad'"), row("unsent", 31, "null")];
  await query(`insert into hookyard_outbox (id, channel, type, created_at, error, bytes) values ${rows}`);
  await purge();
  expect(await query("select id from hookyard_outbox order by id")).toEqual([{ id: "recent" }, { id: "unsent" }]);
});
