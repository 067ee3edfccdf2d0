import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { commandGroups } from "../../src/cli/command-groups.js";
import { apiOf } from "../support/hooks.js";
import { spawnCli, startServer } from "../support/server.js";
import { newFolder, serverWithCli } from "./run.js";

/** Follows a sign-in link as its page's form does, and gives the panel's first page. */
async function enter(link: string) {
  const url = new URL(link);
  const body = new URLSearchParams(url.search);
  const entered = await fetch(url, { method: "POST", body, headers: { origin: url.origin }, redirect: "manual" });
  const cookie = entered.headers
    .getSetCookie()
    .map((each) => each.split(";")[0])
    .join("; ");
  return fetch(new URL(entered.headers.get("location") ?? ".", url), { headers: { cookie }, redirect: "manual" });
}

test("every command in the help has its own", async () => {
  const names = Object.values(commandGroups).flatMap(Object.keys);
  const { stdout } = await spawnCli(["--help"]).exited;
  for (const name of names) expect(stdout).toContain(`\n  ${name} `);
  for (const [name, [, load]] of Object.values(commandGroups).flatMap(Object.entries)) {
    const program = new Command("hookyard");
    (await load())(program);
    expect(program.commands[0].helpInformation()).toMatch(new RegExp(`^Usage: hookyard ${name} `));
  }
  for (const words of [["emit"], ["subscriptions", "create"]]) {
    const help = await spawnCli(["help", ...words]).exited;
    expect(help).toMatchObject({ code: 0, stdout: expect.stringMatching(`^Usage: hookyard ${words.join(" ")} `) });
  }
});

test("the help and the remote commands load no package but commander", async () => {
  const { env, folder } = await serverWithCli();
  const [log, preload] = ["loaded", "preload.mjs"].map((name) => join(folder, name));
  writeFileSync(
    preload,
    `import { appendFileSync } from "node:fs";
    import { registerHooks } from "node:module";
    registerHooks({ load(url, context, next) { appendFileSync(${JSON.stringify(log)}, url + "\\n"); return next(url, context); } });`,
  );
  for (const args of [["--help"], ["emit", "invoice.paid", "{}"], ["subscriptions"], ["deliveries"], ["sources"]])
    expect((await spawnCli(args, { ...env, NODE_OPTIONS: `--import=${preload}` }).exited).code).toBe(0);
  expect(new Set(readFileSync(log, "utf8").match(/(?<=node_modules\/)[^/]+/g))).toEqual(new Set(["commander"]));
});

test("the first start prints a sign-in link, later ones do not, and `token link` prints another", async () => {
  const database = join(newFolder(), "hookyard.db");
  const settings = { HOOKYARD_BASE_PATH: "/hooks", HOOKYARD_PANEL_NAME: "Shop hooks" };
  const first = await startServer(database, settings);
  const link = (await first.stderr.find((line) => line.includes("/hooks/panel/enter"))).trim();
  expect(await (await enter(link)).text()).toMatch(/Overview.*Shop hooks/s);
  for (const path of ["/", "/hooks", "/hooks/"])
    expect((await fetch(new URL(path, link), { redirect: "manual" })).headers.get("location")).toBe("/hooks/panel");

  const second = await startServer(database, settings);
  const { port } = new URL(second.url);
  const { stdout } = await spawnCli(["token", "link", "--database", database, "--port", port], settings).exited;
  expect((await enter(stdout)).status).toBe(200);
  expect((await enter(stdout)).status).not.toBe(200);
  expect(second.stderr.items).toEqual([]);
});

test("the demo has history, live traffic and a panel, and leaves nothing behind", async () => {
  const folder = newFolder();
  const demo = spawnCli(["demo", "--port", "0", "--json"], { TMPDIR: folder }, folder);
  const { url, token, panel } = JSON.parse(await demo.stdout.find());
  const api = apiOf(fetch, url, token);
  const until = new Date(Date.now() - 3_600_000).toISOString();
  const past = (await api("GET", `/deliveries?state=delivered&until=${until}`)).json.deliveries;
  expect(past).toHaveLength(50);
  expect(Math.min(...past.map(({ attempts }) => attempts[0].duration_ms))).toBeGreaterThan(9);
  expect((await api("GET", "/deliveries?state=failed")).json.count).toBeGreaterThan(0);
  expect((await api("GET", "/sources/stripe/events")).json.count).toBeGreaterThan(0);
  expect((await enter(panel)).status).toBe(200);
  await spawnCli(["tail", "--url", url, "--token", token]).stdout.find((line) => line.endsWith("delivered"));

  demo.child.kill("SIGINT");
  expect(await demo.exited).toMatchObject({ code: 0, stderr: "" });
  expect(readdirSync(folder)).toEqual([]);
});
