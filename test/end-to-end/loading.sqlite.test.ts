import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { createHookyard } from "../../src/index.js";

const PROGRAM = `
import { createRequire } from "node:module";
import { createHookyard } from "hookyard";
const isLoaded = () => Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes("undici"));
const hooks = createHookyard({ database: ":memory:", eventTypes: ["a.b"] });
await hooks.emit("a.b", {});
console.log(isLoaded());
await hooks.start();
console.log(isLoaded());
await hooks.stop();
`;

test("a process that only emits does not load the HTTP client, and one that starts has it before its first attempt", async () => {
  const args = ["--input-type=module", "--eval", PROGRAM];
  expect((await promisify(execFile)(process.execPath, args, { cwd: import.meta.dirname })).stdout).toBe(
    "false\ntrue\n",
  );
});

test("a proxy that cannot be used is refused at once", () => {
  expect(() => createHookyard({ database: ":memory:", proxy: "http://proxy.example.com:0" })).toThrow(/proxy.*port 0/);
});
