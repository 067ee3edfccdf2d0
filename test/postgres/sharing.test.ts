import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { storeFor } from "../../src/core/open-store.js";
import { systemClock } from "../../src/time/clock.js";
import { newStore } from "../conformance/fixture.js";
import { newHooks } from "../support/hooks.js";
import { newCluster, newPostgresDatabase, query } from "../support/postgres.js";
import { startReceiver } from "../support/receiver.js";
import { spawnCli } from "../support/server.js";

async function newPool(options: pg.PoolConfig) {
  const pool = new pg.Pool({ connectionString: await newPostgresDatabase(), ...options }).on("error", () => {});
  onTestFinished(async () => void (pool.ending || (await pool.end())));
  return pool;
}

test("an emit works while the host holds every other client of its pool, which can end without a stop", async () => {
  const pool = await newPool({ max: 3 });
  const { hooks } = await newHooks({ database: pool });
  await hooks.emit("invoice.paid", {});
  const held = [await pool.connect(), await pool.connect()];
  const waiting = pool.connect();
  await Promise.all([hooks.emit("invoice.paid", {}), hooks.listSubscriptions(), hooks.emit("user.created", {})]);
  expect((await hooks.listMessages()).messages).toHaveLength(3);
  for (const client of held) client.release();
  (await waiting).release();
  await pool.end();
});

test("a borrowed pool's settings and parsers neither affect Hookyard nor are changed by it", async () => {
  const options = "-c synchronous_commit=off -c bytea_output=escape -c default_transaction_isolation=serializable";
  const types = { getTypeParser: () => (text: string) => `host's ${text}` };
  const pool = await newPool({ max: 1, options, types, query_timeout: 30_000 });
  const { hooks } = await newHooks({ database: pool });
  const { url, received } = await startReceiver();
  await hooks.subscribe({ url });
  await hooks.emit("invoice.paid", { name: "é" });
  await hooks.drain();
  expect(received.items.map(({ body }) => body.toString())).toEqual(['{"name":"é"}']);

  const sql = "SELECT current_setting('synchronous_commit') AS sync, current_setting('enable_seqscan') AS scan";
  const { q } = await newStore(pool as never);
  expect((await q.write({ sql }))[0].rows).toMatchObject([{ sync: "on" }]);
  expect((await pool.query(sql)).rows).toEqual([{ sync: "host's off", scan: "host's on" }]);
  expect(pg.types.getTypeParser(20)("1")).toBe("1");
});

test.each(["DISCARD ALL", "ALTER TABLE hookyard.subscriptions ADD later text"])(
  "work goes on after %s has spoilt its plans",
  async (sql) => {
    const pool = await newPool({ max: 1 });
    const { hooks } = await newHooks({ database: pool });
    const { url, received } = await startReceiver();
    await hooks.subscribe({ url });
    await hooks.emit("invoice.paid", {});
    await hooks.drain();
    expect((await pool.query("SELECT FROM pg_prepared_statements")).rowCount).toBeGreaterThan(5);
    await pool.query(sql);
    await hooks.emit("invoice.paid", {});
    await hooks.drain();
    expect(received.items).toHaveLength(2);
  },
);

test("the kept client is replaced when the server ends it", async () => {
  const pool = await newPool({ max: 2, application_name: "host" });
  const { hooks } = await newHooks({ database: pool });
  await hooks.emit("invoice.paid", {});
  const kill =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'host' AND datname = current_database()";
  const removed = new Promise((resolve) => pool.on("remove", () => pool.totalCount === 0 && resolve(undefined)));
  await Promise.all([query(pool.options.connectionString, kill), removed]);
  await hooks.emit("invoice.paid", {});
  expect((await hooks.listMessages()).messages).toHaveLength(2);
});

test("the loser of a deadlock is run again", async () => {
  const { q, store, database } = await newStore();
  await store.now();
  await query(database, "CREATE TABLE counts AS SELECT generate_series(1, 2) AS id, 0 AS n; CREATE SEQUENCE arrivals");
  const add = (id: number) => ({ sql: "UPDATE counts SET n = n + 1 WHERE id = $1", parameters: [id] });
  const meet = {
    sql: "DO $$ BEGIN PERFORM nextval('arrivals'); WHILE (SELECT last_value FROM arrivals) < 2 LOOP PERFORM pg_sleep(0.01); END LOOP; END $$",
  };
  await Promise.all([q.write(add(1), meet, add(2)), q.write(add(2), meet, add(1))]);
  // More than two runs in all, and perhaps more than three: the loser may retake its row before the winner wakes.
  expect(await query(database, "SELECT n, last_value > 2 AS repeated FROM counts, arrivals")).toEqual(
    Array(2).fill({ n: 2, repeated: true }),
  );
});

test("time is the database's, whatever this machine's clock says", async () => {
  const store = storeFor(await newPostgresDatabase(), { clock: systemClock, migrate: true });
  onTestFinished(() => store.close());
  const before = Date.now();
  const wrong = vi.spyOn(Date, "now").mockReturnValue(before - 86_400_000);
  expect(await store.now().finally(() => wrong.mockRestore())).toBeGreaterThanOrEqual(before);
});

test("a role that may not create schemas is told what to run, and then works", async () => {
  const url = new URL(await newPostgresDatabase());
  const role = `${url.pathname.slice(1)}_role`;
  const owner = url.href;
  await query(owner, `CREATE ROLE ${role} LOGIN`);
  url.username = role;
  const { hooks } = await newHooks({ database: url.href });
  const refusal = await hooks.start().catch((error) => error.message);
  await query(owner, refusal.split("run: ")[1]);
  const { id } = await hooks.emit("invoice.paid", {});
  expect(await hooks.getMessage(id)).toMatchObject({ id });
});

test("a server on PostgreSQL needs a secret key", async () => {
  const { code, stderr } = await spawnCli(["serve", "--database", await newPostgresDatabase()]).exited;
  expect([code, stderr]).toEqual([1, expect.stringContaining("PostgreSQL needs HOOKYARD_SECRET_KEY")]);
});

test("every table can be deleted from in a database that publishes its changes", async () => {
  const { store, database } = await newStore();
  await store.now();
  await query(database, "CREATE PUBLICATION everything FOR ALL TABLES");
  const tables = await query(database, "SELECT tablename FROM pg_tables WHERE schemaname = 'hookyard'");
  const deletes = tables.map(({ tablename }) => `DELETE FROM hookyard.${tablename};`).join("");
  expect(deletes).toContain("idempotency_keys");
  await query(database, deletes);
});

test("a busy session follows the server's change to remote_apply", async () => {
  const { url } = await newCluster();
  const { q } = await newStore(url);
  const sync = async () =>
    (await q.write({ sql: "SELECT current_setting('synchronous_commit') AS sync" }))[0].rows[0].sync;
  for (let round = 0; round < 3; round++) expect(await sync()).toBe("on");
  await query(url, "ALTER SYSTEM SET synchronous_commit = remote_apply");
  await query(url, "SELECT pg_reload_conf()");
  await expect.poll(sync, { timeout: 30_000 }).toBe("remote_apply");
});
