import { setImmediate as nextTurn } from "node:timers/promises";
import { fromBetterSqlite3, fromPg } from "../../dist/transaction/index.js";
import { databaseOf } from "../senders/hookyard.js";
import { openSender, produce, subscribeTenants, timeUntilRecorded } from "./load.js";

const TABLE = "CREATE TABLE invoices (id text)";

async function sqliteHost(hooks, options) {
  const db = new (await import("better-sqlite3")).default(databaseOf(options));
  db.exec(`PRAGMA synchronous = FULL; ${TABLE}`);
  const insert = db.prepare("INSERT INTO invoices VALUES (?)");
  const pay = db.transaction((tenant, payload) => {
    insert.run(payload.id);
    hooks.emitSync("invoice.paid", payload, { tenant, transaction: fromBetterSqlite3(db) });
  });
  // Each is a turn of the event loop, as a request would be.
  return (tenant, payload) => nextTurn(pay.immediate(tenant, payload));
}

async function postgresHost(hooks, { database, producers }) {
  const pool = new (await import("pg")).default.Pool({ connectionString: database, max: producers });
  await pool.query(TABLE);
  return async (tenant, payload) => {
    const client = await pool.connect();
    await client.query("BEGIN");
    await client.query("INSERT INTO invoices VALUES ($1)", [payload.id]);
    await hooks.emit("invoice.paid", payload, { tenant, transaction: fromPg(client) });
    await client.query("COMMIT");
    client.release();
  };
}

/** Each transaction writes a row of the host's own, emits, and is synced. */
export async function measure(options) {
  const sender = await openSender(options);
  await subscribeTenants(sender, options);
  await sender.start();
  sender.emit = await (options.database ? postgresHost : sqliteHost)(sender.hooks, options);
  const figures = await timeUntilRecorded(sender, options, (seconds) => produce(sender, { ...options, seconds }));
  await sender.close();
  return figures;
}
