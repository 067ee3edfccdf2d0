import { drizzle } from "drizzle-orm/node-postgres";
import { describe, expect, test, vi } from "vitest";
import { fromBetterSqlite3, fromDrizzle, fromKysely, fromPg, fromPrisma } from "../../src/transaction/index.js";
import { newDatabase, newSqliteFile } from "../support/database.js";
import { newHooks } from "../support/hooks.js";
import { newCluster, query } from "../support/postgres.js";
import { libraries, newKysely, newPrisma, withKysely, withPg } from "./libraries.js";
import { newPool, onPostgres, openFile, sqlOn } from "./sql.js";

function refusal(field: string, text: string, code = "invalid_input") {
  return { code, fields: [{ field, message: expect.stringContaining(text) }] };
}

test("a transaction that is undefined, null or in no adapter is refused, and nothing is sent", async () => {
  const { hooks, database } = await newHooks();
  const pool = newPool("postgres://unused");
  for (const transaction of [undefined, null, {}, pool, newKysely(database), drizzle(pool)]) {
    const refused = refusal("transaction", "hookyard/transaction");
    await expect(hooks.emit("invoice.paid", 1, { transaction })).rejects.toMatchObject(refused);
    await expect(hooks.emitBatch([{ type: "invoice.paid", payload: 1 }], { transaction })).rejects.toMatchObject(
      refused,
    );
  }
  expect((await hooks.listMessages()).count).toBe(0);
});

test("a pool or a top-level client is refused by its adapter", async () => {
  const database = await newDatabase();
  const pool = newPool("postgres://unused");
  expect(() => fromPg(pool)).toThrow("not its pool");
  expect(() => fromDrizzle(drizzle(pool))).toThrow("not db itself");
  expect(() => fromKysely(newKysely(database))).toThrow("not db itself");
  expect(() => fromPrisma(newPrisma(database))).toThrow("not the client itself");
  for (const adapter of [fromPg, fromDrizzle, fromKysely, fromPrisma, fromBetterSqlite3])
    expect(() => adapter(undefined)).toThrow("transaction: must be");
});

test("an idempotency key or one bad item is refused, and the transaction can go on", async () => {
  const { hooks, database } = await newHooks();
  const item = { type: "invoice.paid", payload: 1 };
  await withKysely(database)(async ({ transaction }) => {
    const keyed = { transaction, idempotencyKey: "k" };
    const noKey = refusal("idempotencyKey", "cannot be given");
    await expect(hooks.emit("invoice.paid", 1, keyed)).rejects.toMatchObject(noKey);
    await expect(hooks.emitBatch([item], keyed)).rejects.toMatchObject(noKey);
    for (const [bad, refused] of [
      [{ idempotencyKey: "k" }, refusal("messages.1.idempotencyKey", "cannot be given")],
      [{ transaction }, refusal("messages.1.transaction", "not a known field")],
      [{ type: "nope" }, refusal("messages.1.type", "not in the catalogue", "unknown_event_type")],
    ])
      await expect(hooks.emitBatch([item, { ...item, ...bad }], { transaction })).rejects.toMatchObject(refused);
    await hooks.emit("invoice.paid", 1, { transaction, idempotencyKey: null });
  });
  expect((await hooks.listMessages()).count).toBe(1);
});

test("a tenant's calls stay in that tenant", async () => {
  const { hooks, database } = await newHooks();
  const acme = hooks.tenant("acme");
  await withKysely(database)(async ({ transaction }) => {
    const forbidden = { code: "forbidden" };
    await expect(acme.emit("invoice.paid", 1, { transaction, tenant: "other" })).rejects.toMatchObject(forbidden);
    const items = [{ type: "invoice.paid", payload: 1, tenant: "other" }];
    await expect(acme.emitBatch(items, { transaction })).rejects.toMatchObject(forbidden);
    await acme.emit("invoice.paid", 1, { transaction });
  });
  expect((await hooks.listMessages()).messages).toMatchObject([{ tenant: "acme" }]);
});

test("the HTTP API has no transaction field", async () => {
  const { api } = await newHooks();
  const message = { type: "invoice.paid", payload: 1, transaction: { query: "x" } };
  for (const [path, body] of [
    ["/messages", message],
    ["/messages/batch", { messages: [message] }],
  ] as const) {
    const { status, json } = await api("POST", path, body);
    expect([status, json.detail]).toEqual([422, expect.stringContaining("transaction: is not a known field")]);
  }
});

test.each(libraries)("%s on another database is refused, even one with Hookyard's tables", async (_, connect) => {
  const [{ hooks }, other] = [await newHooks(), await newHooks()];
  await other.hooks.listMessages();
  await expect(
    connect(other.database)(({ transaction }) => hooks.emit("invoice.paid", 1, { transaction })),
  ).rejects.toMatchObject(refusal("transaction", "but Hookyard's database is"));
  expect(await sqlOn(other.database).count("outbox")).toBe(0);
});

describe.runIf(onPostgres)("on PostgreSQL", () => {
  test("a client that never ran BEGIN is refused", async () => {
    const { hooks, database } = await newHooks();
    const client = await newPool(database).connect();
    const emitting = hooks.emit("invoice.paid", 1, { transaction: fromPg(client) }).finally(() => client.release());
    await expect(emitting).rejects.toMatchObject(refusal("transaction", "is not open"));
    expect((await hooks.listMessages()).count).toBe(0);
  });

  test("a transaction of the other dialect is refused, either way round", async () => {
    const [postgres, sqlite] = [await newHooks(), await newHooks({ database: newSqliteFile() })];
    await expect(
      withKysely(sqlite.database)(({ transaction }) => postgres.hooks.emit("invoice.paid", 1, { transaction })),
    ).rejects.toMatchObject(refusal("transaction", "is not on PostgreSQL"));
    const db = openFile(sqlite.database);
    expect(
      db.transaction(() => postgres.hooks.emitSync("invoice.paid", 1, { transaction: fromBetterSqlite3(db) })),
    ).toThrow("is not on PostgreSQL");
    for (const [, connect] of libraries) {
      await expect(
        connect(postgres.database)(({ transaction }) => sqlite.hooks.emit("invoice.paid", 1, { transaction })),
      ).rejects.toMatchObject(refusal("transaction", "is not on SQLite"));
    }
  });

  test("the database's own errors reach the host as they are", async () => {
    const { hooks, database } = await newHooks();
    const work = withPg(database)(async ({ transaction, run }) => {
      await run("select 1 / 0").catch(() => {});
      await hooks.emit("invoice.paid", 1, { transaction });
    });
    await expect(work).rejects.toMatchObject({ code: "25P02" });
  });

  test("a database of the same name on another server is refused, and ours is known again after a restart", async () => {
    const [ours, theirs] = await Promise.all([newCluster({ fsync: "off" }), newCluster({ fsync: "off" })]);
    const { hooks } = await newHooks({ database: ours.url });
    const emitOn = (url: string) => withPg(url)(({ transaction }) => hooks.emit("invoice.paid", 1, { transaction }));
    await emitOn(ours.url);
    await expect(emitOn(theirs.url)).rejects.toMatchObject(refusal("transaction", "another PostgreSQL server"));
    await ours.restart("fast");
    await emitOn(ours.url);
    expect((await hooks.listMessages()).count).toBe(2);
  });

  test("another server is refused even if it started in the same microsecond", async () => {
    const { hooks, database } = await newHooks();
    const theirs = await newCluster({ fsync: "off", search_path: "public, pg_catalog" });
    const [{ name, started }] = await query(
      database,
      "select current_database() as name, pg_postmaster_start_time()::text as started",
    );
    await query(theirs.url, `create database ${name}`);
    const twin = new URL(name, theirs.url).href;
    await query(
      twin,
      `create function pg_postmaster_start_time() returns timestamptz as $$ select '${started}'::timestamptz $$ language sql`,
    );
    await expect(
      withPg(twin)(({ transaction }) => hooks.emit("invoice.paid", 1, { transaction })),
    ).rejects.toMatchObject(refusal("transaction", "another PostgreSQL server"));
  });

  test("a snapshot from before our tables existed can still emit", async () => {
    const { hooks, database } = await newHooks();
    await withPg(database)(async ({ transaction, run }) => {
      await run("set transaction isolation level serializable; select 1");
      await hooks.emit("invoice.paid", 1, { transaction });
    });
    expect((await hooks.listMessages()).count).toBe(1);
  });

  test("a borrowed pool may be full of transactions that emit", async () => {
    const database = await newDatabase();
    const pool = newPool(database, 3);
    const { hooks } = await newHooks({ database: pool });
    await hooks.createEventType({ name: "stored" });
    const transact = withPg(database, pool);
    await Promise.all(
      Array.from({ length: 12 }, (_, n) => transact(({ transaction }) => hooks.emit("stored", n, { transaction }))),
    );
    expect((await hooks.listMessages()).count).toBe(12);
  });

  test("a borrowed pool that was full before our first use of it ends the wait, and says what to do", async () => {
    const database = await newDatabase();
    const pool = newPool(database, 1);
    const { hooks } = await newHooks({ database: pool });
    const work = withPg(
      database,
      pool,
    )(async ({ transaction }) => {
      vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
      const emitting = hooks.emit("invoice.paid", 1, { transaction }).catch((error) => error);
      while (pool.waitingCount === 0) await new Promise(setImmediate);
      vi.runOnlyPendingTimers().useRealTimers();
      return emitting;
    });
    expect(await work).toMatchObject({ code: "store_busy", message: expect.stringContaining("hooks.start()") });
  });
});

test.skipIf(onPostgres)("on SQLite, a plain emit awaited inside a transaction ends as store_busy", async () => {
  const { hooks, database } = await newHooks();
  await hooks.createEventType({ name: "stored" });
  await withKysely(database)(async ({ transaction, run }) => {
    await run("create table invoices (id text)");
    const plain = hooks.emit("invoice.paid", 1).catch((error) => error);
    // Our own connection is waiting for the lock now, and an emit in the transaction does not need it.
    const first = await Promise.race([plain, hooks.emit("stored", 2, { transaction })]);
    expect(first).toMatchObject({ type: "stored" });
    expect(await plain).toMatchObject({ code: "store_busy", message: expect.stringContaining("`transaction`") });
  });
  expect((await hooks.listMessages()).messages).toMatchObject([{ type: "stored" }]);
});
