import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { createHookyard } from "../../src/index.js";
import * as example from "./example.js";
import { startProcess } from "./process.js";
import { environment, REPOSITORY, runnerIn, scratch, TARBALL } from "./project.js";

const cwd = join(scratch, "nextjs");
const run = runnerIn(cwd);

async function start(settings: NodeJS.ProcessEnv) {
  const { scripts } = JSON.parse(readFileSync(join(cwd, "package.json"), "utf8"));
  const env = { ...environment, ...settings };
  // As npm runs it, but without npm in between, so that a kill leaves nothing behind.
  return startProcess("sh", ["-c", `PATH="$PWD/node_modules/.bin:$PATH"; ${scripts.start}`], { cwd, env });
}

describe("the Next.js example's production build", () => {
  beforeAll(async () => {
    cpSync(join(REPOSITORY, "examples/nextjs"), cwd, { recursive: true });
    await run("npm", "install", `hookyard@file:${TARBALL}`);
    await run("npm", "run", "build");
  });

  test("only receives, until it is given a token", async () => {
    const app = await start(example.closedSettings());
    await example.expectClosed(app);
    await example.expectReceives(app);
    expect((await fetch(`${app.url}/cron`, { headers: { authorization: "Bearer undefined" } })).status).toBe(401);
  });

  test("long-running: serves the panel, sends, and lets an attempt end when it stops", async () => {
    const settings = example.openSettings();
    const app = await start(settings);
    await example.expectPanelBehindSignIn(app);
    await example.expectSendsThroughStop(app, settings.HOOKYARD_DATABASE);
  });

  test("serverless: drains after a response, and from the cron route", async () => {
    const settings = example.openSettings();
    const app = await start({ ...settings, SERVERLESS: "true", CRON_SECRET: "for the scheduler" });
    await example.expectReceives(app);
    const { received } = await example.expectSends(app);
    await app.stop();

    // A new instance, with no drain under way, finds a message that another left behind.
    const hooks = createHookyard({
      database: settings.HOOKYARD_DATABASE,
      secretKey: settings.HOOKYARD_SECRET_KEY,
      eventTypes: ["order.created"],
    });
    await hooks.emit("order.created", { id: "left behind" }, { tenant: "acme" });
    await hooks.stop();
    const next = await start({ ...settings, SERVERLESS: "true", CRON_SECRET: "for the scheduler" });
    const cron = (secret: string) => fetch(`${next.url}/cron`, { headers: { authorization: `Bearer ${secret}` } });
    expect((await cron("a guess")).status).toBe(401);
    expect(received.items).toHaveLength(1);
    expect((await cron("for the scheduler")).status).toBe(204);
    expect(received.items.map(({ body }) => `${body}`)).toContain('{"id":"left behind"}');
  });

  test("bundled by webpack, its error names the option that is missing", async () => {
    rmSync(join(cwd, "next.config.js"));
    await run("npm", "run", "build", "--", "--webpack");
    const app = await start({ ...example.openSettings(), SERVERLESS: "true" });
    expect((await fetch(`${app.url}/orders`, { method: "POST" })).status).toBe(500);
    await app.printed(/serverExternalPackages: \["hookyard"\]/);
  });
});
