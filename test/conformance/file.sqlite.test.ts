import { spawn } from "node:child_process";
import { once } from "node:events";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { LOG_PAGES } from "../../src/store/sqlite/checkpointer.js";
import { ALL, CHANNEL, newStore } from "./fixture.js";

test("the connection that commits syncs in full, on a SQLite whose WAL reset is sound", async () => {
  const { q } = await newStore();
  const results = await q.write(
    { sql: "PRAGMA synchronous" },
    { sql: "PRAGMA journal_mode" },
    { sql: "SELECT sqlite_version() AS version" },
  );
  const [{ synchronous }, { journalMode }, { version }] = results.map(({ rows }) => rows[0]);
  expect([synchronous, journalMode]).toEqual([2, "wal"]);
  expect(String(version).localeCompare("3.51.3", "en", { numeric: true })).toBeGreaterThanOrEqual(0);
});

test("a write is store_busy while another process holds the lock, and works afterwards", async () => {
  const { store, database, accept, message } = await newStore();
  await store.now();
  const hold = `globalThis.held = require("better-sqlite3")(process.argv[1]).exec("BEGIN IMMEDIATE"); console.log("held"); process.stdin.resume()`;
  const holder = spawn(process.execPath, ["-e", hold, database]);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, "data");
  await expect(accept({ messages: [message()] })).rejects.toMatchObject({ code: "store_busy" });
  holder.kill();
  await once(holder, "close");
  expect(await accept({ messages: [message()] })).toMatchObject({ outcome: "committed" });
});

test("a full database is store_unavailable, keeps what it had, and works once there is room", async () => {
  const { store, q, accept, message } = await newStore();
  await accept({ messages: [message()] });
  const large = { messages: [message({ bytes: Buffer.alloc(1 << 20) })] };
  await q.connection.read({ sql: "PRAGMA max_page_count = 1" });
  await expect(accept(large)).rejects.toMatchObject({
    code: "store_unavailable",
    message: expect.stringContaining("full"),
  });
  await q.connection.read({ sql: "PRAGMA max_page_count = 100000" });
  expect(await store.messages.list("everywhere", {}, ALL)).toHaveLength(1);
  expect(await accept(large)).toMatchObject({ outcome: "committed" });
});

test("the log is copied to the file beside the writer, and still starts again under steady writes", async () => {
  const { q } = await newStore();
  const write = () => q.connection.write([{ sql: "INSERT INTO filler VALUES (zeroblob(400000))" }]);
  const look = async () => (await q.connection.read({ sql: "PRAGMA wal_checkpoint(NOOP)" }))[0];
  await q.connection.write([{ sql: "CREATE TABLE filler (bytes)" }]);
  // Only a write prompts a look at the log, so small ones go on until the copy has been made.
  while ((await look()).log < LOG_PAGES / 2) await write();
  while ((await look()).checkpointed === 0) await q.connection.write([{ sql: "DELETE FROM filler WHERE false" }]);
  let [longest, { log }] = [0, await look()];
  expect(log).toBeLessThan(LOG_PAGES);
  while (log >= longest && log < 8 * LOG_PAGES) {
    longest = log;
    await write();
    ({ log } = await look());
  }
  expect(log).toBeLessThan(longest);
});

test("a host's ANALYZE of small tables leaves our look-ups on their indexes, and its own statistics alone", async () => {
  const { q, database, accept, message } = await newStore();
  await accept({ messages: [message({ idempotency: { key: "k", digest: "same" } })] });
  const host = new Database(database);
  onTestFinished(() => void host.close());
  host.exec("CREATE TABLE orders (id text PRIMARY KEY); INSERT INTO orders VALUES ('a'); ANALYZE");
  // Unlike an EXPLAIN, a query makes a connection load the new schema.
  await q.connection.read({ sql: "SELECT 1 FROM orders" });
  const plan = await q.connection.read({
    sql: `EXPLAIN QUERY PLAN SELECT * FROM hookyard_payloads WHERE id IN (SELECT value FROM json_each('[]'))`,
  });
  expect(plan[0].detail).toMatch(/^SEARCH hookyard_payloads/);
  expect(host.prepare("SELECT tbl FROM sqlite_stat1").pluck().all()).toEqual(["orders"]);
});

test("keys are still known after a backup is restored under a running process", async () => {
  const { database, accept, message } = await newStore();
  const keyed = (key: string) => message({ idempotency: { key, digest: "same" } });
  const copy = async (from: string, to: string) => {
    const source = new Database(from);
    await source.backup(to).finally(() => source.close());
  };
  await accept({ messages: [keyed("a")] });
  await copy(database, `${database}.backup`);
  await accept({ messages: [keyed("b"), keyed("c")] });
  await copy(`${database}.backup`, database);
  const [first, repeat] = [keyed("d"), keyed("d")];
  await accept({ messages: [first] });
  expect((await accept({ messages: [repeat] })).holders.get(repeat.id)?.messageId).toBe(first.id);
});

test("the backlog and a stored delivery can be read while nothing can be written and others are in flight", async () => {
  const { store, database, subscribe, enqueue, time } = await newStore();
  const id = await subscribe();
  const [queued] = await enqueue(id, 1);
  await enqueue(id, 2, { leaseFor: 1000 });
  const host = new Database(database).exec("BEGIN IMMEDIATE");
  onTestFinished(() => void host.close());
  expect(await store.census.pending(time.now)).toMatchObject([
    { state: "due", count: 1 },
    { state: "in_flight", count: 2 },
  ]);
  expect(await store.rollups.waiting()).toMatchObject([{ deliveries: 3 }]);
  expect(await store.deliveries.find(CHANNEL, queued)).toMatchObject({ status: "ready" });
});
