import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

/** Makes any import of the panel or of Hono fail, and then uses the built library. */
const PROGRAM = `
import { registerHooks } from "node:module";
registerHooks({
  load(url, context, next) {
    if (/(dist.panel|node_modules.hono)./.test(url)) throw new Error("the panel was loaded");
    return next(url, context);
  },
});
const { createHookyard } = await import(${JSON.stringify(new URL("../../dist/index.js", import.meta.url))});
const logger = { info() {}, warn() {}, error: ({ error }) => console.log(error) };
const hooks = createHookyard({ database: ":memory:", adminToken: "token", eventTypes: ["a.b"], logger });
await hooks.emit("a.b", {});
await hooks.createPortalLink({ tenant: "acme" });
for (const path of ["/ready", "/panel"]) console.log(path, (await hooks.fetch(new Request("http://localhost" + path))).status);
await hooks.stop();
`;

test("nothing of the panel is loaded before the first request for it", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", PROGRAM]);
  expect(stdout).toBe("/ready 200\nthe panel was loaded\n/panel 500\n");
});
