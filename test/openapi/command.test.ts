import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/database.js";
import { SECRET_KEY } from "../support/hooks.js";
import { spawnCli } from "../support/server.js";
import { expectValid } from "./validating.js";

const PACKAGE = new URL("../../dist/index.js", import.meta.url);

function project(files) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return { folder, run: (...args) => spawnCli(["openapi", ...args], {}, folder).exited };
}

test("it describes a module's instance without its database, and ends though the module would not", async () => {
  const { folder, run } = project({
    "my hooks.mjs": `import { createHookyard } from "${PACKAGE}";
      setInterval(() => {}, 1000);
      export default createHookyard({ database: "a.db", secretKey: "${SECRET_KEY}", eventTypes: ["a.b"] });`,
  });
  const { code, stdout } = await run("my hooks.mjs");
  await expectValid(JSON.parse(stdout));
  expect([code, Object.keys(JSON.parse(stdout).webhooks)]).toEqual([0, ["a.b", "webhook.ping"]]);
  expect(existsSync(join(folder, "a.db"))).toBe(false);
});

test("it merges eventTypes into a file, and tells what it could not do", async () => {
  const own = { openapi: "3.1.0", info: { title: "Shop", version: "2" }, webhooks: { b: {} } };
  const { folder, run } = project({
    "types.cjs": 'module.exports = { eventTypes: ["a", "b"] };',
    "empty.mjs": "setInterval(() => {}, 1000);",
    "own.json": `\uFEFF${JSON.stringify(own)}`,
    "own.yaml": "openapi: 3.1.0",
  });
  const results = await Promise.all([
    run("types.cjs", "--merge", "own.json", "-o", "out.json", "--strict"),
    run("types.cjs", "--merge", "own.yaml"),
    run("empty.mjs"),
  ]);
  expect(results).toMatchObject(
    [/b: The document already has/, /own.yaml cannot be read as JSON.*Convert YAML/, /must export/].map((message) => ({
      code: 1,
      stderr: expect.stringMatching(message),
    })),
  );
  expect(JSON.parse(readFileSync(join(folder, "out.json"), "utf8"))).toMatchObject({ ...own, webhooks: { a: {} } });
});

test("it reads TypeScript, and names the remedy for an import that only resolves once compiled", async () => {
  const { run } = project({
    "package.json": '{"type": "module"}',
    "types.ts": 'export const eventTypes: string[] = ["a.b"];',
    "hooks.ts": 'export * from "./types.js";',
  });
  const [plain, importing, missing] = await Promise.all(["types.ts", "hooks.ts", "typo.ts"].map((file) => run(file)));
  expect(JSON.parse(plain.stdout).webhooks).toHaveProperty(["a.b"]);
  expect(importing).toMatchObject({ code: 1, stderr: expect.stringMatching(/types\.js.*--import tsx/) });
  expect(missing).toMatchObject({ code: 1, stderr: expect.not.stringContaining("tsx") });
});
