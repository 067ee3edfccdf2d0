import { expect, test } from "vitest";
import { newPostgresDatabase, query } from "../support/postgres.js";
import { newStore } from "./fixture.js";

const SHOW = `SELECT current_setting('synchronous_commit') AS sync, current_setting('statement_timeout') AS timeout,
  current_setting('plan_cache_mode') AS plans`;

test("every transaction has its settings, and nobody else gets them", async () => {
  const database = await newPostgresDatabase();
  await query(database, `ALTER DATABASE ${new URL(database).pathname.slice(1)} SET synchronous_commit = off`);
  // A pooler's sessions from before would not have the new default.
  await query(database, "SET synchronous_commit = off");
  const { connection } = (await newStore(database)).q;
  const write = async (frequent: boolean) => (await connection.write([{ sql: SHOW, frequent }]))[0].rows;
  const written = [{ sync: "on", timeout: "18s", plans: "force_generic_plan" }];

  for (let round = 0; round < 3; round++) expect(await write(true)).toEqual(written);
  expect(await connection.read({ sql: SHOW })).toEqual([{ sync: "on", timeout: "8s", plans: "auto" }]);
  // The change of settings is rolled back with it.
  await expect(connection.write([{ sql: "SELECT 1 / 0", frequent: true }])).rejects.toThrow("division by zero");
  expect(await write(true)).toEqual(written);
  expect(await write(false)).toMatchObject([{ plans: "auto" }]);
  expect(await query(database, SHOW)).toEqual([{ sync: "off", timeout: "0", plans: "auto" }]);
});
