import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { postEvent } from "../conformance/events.js";
import { CHANNEL, newStore } from "../conformance/fixture.js";
import { newSqliteFile } from "../support/database.js";
import { newHooks } from "../support/hooks.js";
import { newPostgresDatabase, query } from "../support/postgres.js";
import { startReceiver } from "../support/receiver.js";
import { spawnCli } from "../support/server.js";

const copy = (from: string, to: string) => spawnCli(["copy", "--database", from, to]).exited;

async function usedFile() {
  const used = await newHooks({ database: newSqliteFile() });
  const { hooks, api } = used;
  const receiver = await startReceiver((_, response) => void response.end(Buffer.from([0, 255, 92])));
  await hooks.subscribe({ url: receiver.url, ordered: true, rateLimit: 900, label: 'a "label", \\ {NULL} 🎉' });
  await hooks.emit("invoice.paid", { n: 0 });
  await hooks.drain();
  for (const n of [1, 2, 3]) await hooks.emit("invoice.paid", { n }, { orderingKey: "k", idempotencyKey: `key ${n}` });
  const source = await hooks.createSource({ name: "shop", secret: "s" });
  await postEvent(api, source.id, "s", "evt_1");
  return { ...used, ...receiver, source };
}

test("copy moves every row, and work goes on where it stood", async () => {
  const { hooks: before, database: file, received, source } = await usedFile();
  const listed = (hooks) =>
    Promise.all([hooks.listSubscriptions(), hooks.listDeliveries(), hooks.listEvents(source.id)]);
  const lists = await listed(before);
  // Not yet in SQLite's list indexes.
  const last = await before.emit("user.created", {}, { tenant: "quiet" });
  await before.stop();
  const sqlite = new Sqlite(file);
  sqlite.exec("UPDATE sqlite_sequence SET seq = 40 WHERE name = 'hookyard_sources'");
  const count = (table) => sqlite.prepare(`SELECT count(*) FROM ${table}`).pluck().get();
  const tables = sqlite
    .prepare(
      `SELECT name FROM sqlite_schema WHERE type = 'table' AND name LIKE 'hookyard%'
       AND name NOT GLOB 'hookyard_key*' AND name <> 'hookyard_packs'`,
    )
    .pluck()
    .all();
  const counts = tables.map(count);
  sqlite.close();

  const database = await newPostgresDatabase();
  expect(await copy(file, database)).toMatchObject({ code: 0, stderr: expect.stringContaining("100%") });
  const counted = tables.map((table) => `(SELECT count(*)::int FROM ${table.replace("_", ".")})`);
  expect(await query(database, `SELECT ARRAY[${counted}] AS counts`)).toEqual([{ counts }]);

  const { hooks, api } = await newHooks({ database });
  expect(await listed(hooks)).toEqual(lists);
  expect((await hooks.listMessages({ tenant: "quiet" })).messages).toMatchObject([{ id: last.id }]);
  for (const n of [1, 3])
    expect(await hooks.emit("invoice.paid", { n }, { orderingKey: "k", idempotencyKey: `key ${n}` })).toMatchObject({
      duplicate: true,
    });
  expect((await postEvent(api, source.id, "s", "evt_1")).status).toBe(200);
  expect((await postEvent(api, source.id, "s", "evt_2")).status).toBe(201);
  expect((await hooks.createSource({ name: "next", secret: "s" })).id).toBe(41);
  await hooks.start();
  expect((await received.first(4)).map(({ body }) => JSON.parse(body.toString()).n)).toEqual([0, 1, 2, 3]);
});

test("copy refuses a file in use and a target with data, and one that fails part-way leaves nothing", async () => {
  const { hooks, database: file } = await usedFile();
  const database = await newPostgresDatabase();
  expect(await copy(file, database)).toMatchObject({ code: 1, stderr: expect.stringMatching(/Stop it first/) });
  await hooks.stop();

  await spawnCli(["migrate", "--database", database]).exited;
  await query(
    database,
    `CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
     CREATE TRIGGER die AFTER INSERT ON hookyard.deliveries EXECUTE FUNCTION die()`,
  );
  expect(await copy(file, database)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/%.*PostgreSQL cannot be used/s),
  });
  expect(await query(database, "SELECT id FROM hookyard.messages")).toEqual([]);

  await query(database, "DROP FUNCTION die CASCADE");
  expect(await copy(file, database)).toMatchObject({ code: 0 });
  expect(await copy(file, database)).toMatchObject({ code: 1, stderr: expect.stringMatching(/already has/) });
});

test("copy takes nothing of an erased payload", async () => {
  const { hooks, database: file } = await newHooks({ database: newSqliteFile() });
  const [erased, kept] = [await hooks.emit("invoice.paid", {}), await hooks.emit("invoice.paid", {})];
  await hooks.erasePayload(erased.id);
  await hooks.stop();
  const database = await newPostgresDatabase();
  expect(await copy(file, database)).toMatchObject({ code: 0, stderr: expect.stringContaining("100%") });
  expect(await query(database, "SELECT id FROM hookyard.payloads")).toEqual([{ id: kept.id }]);
});

test("copy takes the deliveries that were in flight when their process died", async () => {
  const { store, database: file, subscribe, enqueue } = await newStore(newSqliteFile());
  const [id] = await enqueue(await subscribe(), 1, { leaseFor: 1000 });
  await store.close();
  const database = await newPostgresDatabase();
  expect(await copy(file, database)).toMatchObject({ code: 0 });
  expect(await (await newStore(database)).store.deliveries.find(CHANNEL, id)).toMatchObject({ status: "leased" });
});
