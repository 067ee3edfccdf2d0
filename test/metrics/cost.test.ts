import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Census } from "../../src/metrics/census.js";
import { newDatabase, scratchFolder } from "../support/database.js";
import { startServer } from "../support/server.js";
import { scrape } from "./scraping.js";

test("a long queue is counted rarely, however often it is scraped", async () => {
  let [elapsed, counts] = [0, 0];
  const clock = { elapsed: () => elapsed, after: () => () => {} };
  const pending = async () => {
    await Promise.resolve();
    [elapsed, counts] = [elapsed + 1000, counts + 1];
    return [{ target: "url", state: "due", count: 1_000_000, dueAt: 0 }];
  };
  const census = new Census({ now: async () => elapsed, census: { pending } }, clock);
  await Promise.all([census.read(), census.read()]);
  elapsed = 49_000;
  expect([(await census.read()).counted.age, counts]).toEqual([49_000, 1]);
  elapsed = 50_000;
  expect([(await census.read()).counted.age, counts]).toEqual([1000, 2]);
});

test("a count that fails after a long time is not started again by the next scrape", async () => {
  let [elapsed, counts] = [0, 0];
  const pending = async () => {
    [elapsed, counts] = [elapsed + 30_000, counts + 1];
    throw new Error("It timed out");
  };
  const clock = { elapsed: () => elapsed, after: () => () => {} };
  const census = new Census({ now: async () => 0, census: { pending } }, clock);
  expect([await census.read(), await census.read(), counts]).toEqual([{ isUp: true }, { isUp: true }, 1]);
});

test("a scrape does not wait for a database that hangs, nor ask it again meanwhile", async () => {
  let asked = 0;
  const clock = { elapsed: () => 0, after: (_, late) => setImmediate(late) && (() => {}) };
  const census = new Census({ now: () => new Promise(() => asked++) }, clock);
  expect([await census.read(), await census.read(), asked]).toEqual([{ isUp: false }, { isUp: false }, 1]);
});

test("the Prometheus client is loaded by the first scrape, and no sooner", async () => {
  const script = `
    import { createRequire } from "node:module";
    import { createHookyard } from "${new URL("../../dist/index.js", import.meta.url)}";
    const isLoaded = () => Object.keys(createRequire(import.meta.url).cache).some((file) => /@prometheus-io/.test(file));
    const hooks = createHookyard({ database: ":memory:", eventTypes: ["a"], adminToken: "t" });
    await hooks.emit("a", 1);
    const before = isLoaded();
    await hooks.fetch(new Request("http://hookyard.test/metrics", { headers: { authorization: "Bearer t" } }));
    console.log(JSON.stringify([before, isLoaded()]));
    await hooks.stop();`;
  const file = `${scratchFolder()}/load.mjs`;
  writeFileSync(file, script);
  expect(JSON.parse((await promisify(execFile)(process.execPath, [file])).stdout)).toEqual([false, true]);
});

test("a worker-only replica serves every metric that the alert rules and the manual name", async () => {
  const { api } = await startServer(await newDatabase(), { HOOKYARD_ROLE: "worker" });
  const served = Object.keys(await scrape(api)).map((sample) => sample.split("{")[0]);
  for (const file of ["alerts.yml", "observability.md"]) {
    const text = readFileSync(new URL(`../../docs/${file}`, import.meta.url), "utf8");
    for (const [, name] of text.matchAll(/\bhookyard_(\w+)/g))
      expect(served.includes(name) || served.includes(`${name}_bucket`), name).toBe(true);
  }
});
