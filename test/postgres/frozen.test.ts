import { connect, createServer } from "node:net";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { newStore } from "../conformance/fixture.js";
import { newPostgresDatabase, query } from "../support/postgres.js";
import { listenForTest } from "../support/receiver.js";

/** A way to the database that passes nothing more on once a connection has sent half a megabyte. */
async function freezing(database: string) {
  const url = new URL(database);
  const target = Number(url.port);
  const relay = createServer((near) => {
    const far = connect(target, "127.0.0.1").on("error", () => {});
    near.on("data", (data) => near.bytesRead > 500_000 || far.write(data)).on("close", () => far.destroy());
    far.pipe(near.on("error", () => {}));
  });
  url.port = String(await listenForTest(relay));
  return url.href;
}

async function untilHalfSent(database: string, count: number) {
  const sql = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND state = 'active'
    AND wait_event = 'ClientRead' AND backend_xid IS NOT NULL`;
  while ((await query(database, sql)).length < count);
}

test("a transaction that a frozen replica left half sent is ended, and the host's is not", async () => {
  const database = await newPostgresDatabase();
  const { store, accept, message } = await newStore(database);
  await store.now();
  const route = await freezing(database);
  const host = new pg.Client(route).on("error", () => {});
  onTestFinished(() => host.end());
  await host.connect();
  await host.query(
    `BEGIN; INSERT INTO hookyard.outbox (id, channel, type, created_at, bytes) VALUES ('', '', '', 0, '')`,
  );
  host.query("SELECT $1::text", ["x".repeat(1_000_000)]).catch(() => {});
  const idempotency = { key: "a", digest: "a" };
  // A batch's body is sent after the statement that takes the key.
  const request = { id: "req_a", bytes: Buffer.alloc(1_000_000) };
  const frozen = (await newStore(route))
    .accept({ messages: [message({ idempotency, requestId: request.id })], requests: [request] })
    .catch((error) => error);
  await untilHalfSent(database, 2);

  expect(await store.purge.stalledTransactions(600_000)).toBe(0);
  // More than once only if the first look comes between two of its statements.
  let ended = 0;
  while (ended === 0) ended = await store.purge.stalledTransactions(0);
  expect(ended).toBe(1);
  expect(await frozen).toMatchObject({ code: "store_unavailable" });
  const repeat = message({ idempotency });
  await accept({ messages: [repeat] });
  expect(await store.messages.contents([repeat.id])).toHaveLength(1);
  await untilHalfSent(database, 1);
});
