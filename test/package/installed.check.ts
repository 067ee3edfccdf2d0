import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { beforeAll, describe, expect, test } from "vitest";
import { ADMIN_TOKEN, apiOf } from "../support/hooks.js";
import { type Received, startReceiver } from "../support/receiver.js";
import { startProcess } from "./process.js";
import { environment, newProject, REPOSITORY, runnerIn, TARBALL } from "./project.js";

type Project = ReturnType<typeof newProject>;

const manifest = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8"));
const entryPoints = Object.keys(manifest.exports)
  .filter((path) => path !== "./package.json")
  .map((path) => join("hookyard", path));
const STRICT =
  "--noEmit --strict --skipLibCheck false --module nodenext --target es2022 --lib es2022 --types node".split(" ");
const NODE_TYPES = `@types/node@${manifest.devDependencies["@types/node"]}`;
const consumer = (file: string) => new URL(`consumer/${file}`, import.meta.url);
const verified = (secret: string, { body, headers }: Received) =>
  new Webhook(secret).verify(body, headers as Record<string, string>);

function testDelivery({ folder, run }: Project) {
  test("the library delivers", async () => {
    const { url, received } = await startReceiver();
    cpSync(consumer("deliver.js"), join(folder, "deliver.js"));
    const secret = (await run("node", "deliver.js", url)).trim();
    expect(received.items.map((delivery) => verified(secret, delivery))).toEqual([{ id: "in_1" }]);
  });

  test("the bin delivers, serves the panel and stops", async () => {
    const { url, received } = await startReceiver();
    const env = { ...environment, HOOKYARD_ADMIN_TOKEN: ADMIN_TOKEN };
    const serve = ["serve", "--env", "development", "--port", "0"];
    const server = await startProcess(join(folder, "node_modules/.bin/hookyard"), serve, { cwd: folder, env });
    const api = apiOf(fetch, server.url);
    await api("POST", "/event-types", { name: "invoice.paid" });
    const { secret } = (await api("POST", "/subscriptions", { url })).json;
    await api("POST", "/messages", { type: "invoice.paid", payload: { id: "in_2" } });
    expect(verified(secret, await received.find())).toEqual({ id: "in_2" });
    expect(await (await fetch(`${server.url}/panel`)).text()).toContain('type="password"');
    expect(await server.stop()).toBe(0);
  });
}

describe("from the tarball, without install scripts", () => {
  const project = newProject("tarball");
  const { folder, run } = project;
  beforeAll(() => run("npm", "install", "--ignore-scripts", TARBALL).then(() => {}));

  testDelivery(project);

  test.each(entryPoints)("%s loads by import and by require", async (name) => {
    const imported = await run(
      "node",
      "--eval",
      `import("${name}").then((all) => console.log(Object.keys(all).join()))`,
    );
    expect(imported.trim()).not.toBe("");
    expect(await run("node", "--print", `Object.keys(require("${name}")).join()`)).toBe(imported);
  });

  test.each(["5", "latest"])(
    "a strict consumer compiles with TypeScript %s, declarations included",
    async (version) => {
      await run("npm", "install", "--save-dev", `typescript@${version}`, NODE_TYPES);
      cpSync(consumer("typed.ts"), join(folder, "typed.ts"));
      const exports = entryPoints.map((name, index) => `export * as entry${index} from "${name}";\n`).join("");
      for (const file of ["all.ts", "all.cts"]) writeFileSync(join(folder, file), exports);
      const tsc = ["tsc", ...STRICT, "--exactOptionalPropertyTypes", "typed.ts", "all.ts", "all.cts"];
      expect(await run("npx", ...tsc)).toBe("");
      const read = (await run("npx", ...tsc, "--listFilesOnly")).split("\n");
      expect(read.filter((file) => /node_modules\/(@types\/)?(hono|pg|better-sqlite3)\//.test(file))).toEqual([]);
    },
  );

  test.each(["module", "commonjs"])("the scaffolds compile and pass their tests in a %s project", async (type) => {
    await run("npm", "install", "--save-dev", "typescript@latest", "tsx", NODE_TYPES);
    // An empty project that finds its packages in the folder above, which saves another install.
    const empty = join(folder, type);
    mkdirSync(empty);
    writeFileSync(join(empty, "package.json"), JSON.stringify({ type }));
    const inEmpty = (bin: string, ...args: string[]) =>
      runnerIn(empty)(join(folder, "node_modules/.bin", bin), ...args);
    for (const scaffold of ["webhooks", "whatsapp"]) await inEmpty("hookyard", "add", scaffold);
    const tests = ["src/webhooks.test.ts", "src/whatsapp.test.ts"];
    expect(await inEmpty("tsc", ...STRICT, ...tests)).toBe("");
    const report = await inEmpty("tsx", "--test", "--test-reporter=tap", ...tests);
    expect(report).toMatch(/^# pass [1-9]\d*\n# fail 0$/m);
  });
});

describe("from a git URL", () => {
  const project = newProject("git");
  beforeAll(() => project.run("npm", "install", "--allow-git=root", `git+file://${REPOSITORY}`).then(() => {}));

  testDelivery(project);
});

test("beside Prisma's SQLite adapter, the manual's override leaves one copy of SQLite", async () => {
  const [, override] =
    /`("overrides": .*?)`/.exec(readFileSync(join(REPOSITORY, "docs/transactions.md"), "utf8")) ?? [];
  const { run } = newProject("prisma", JSON.parse(`{${override}}`));
  await run("npm", "install", "--ignore-scripts", TARBALL, "@prisma/adapter-better-sqlite3");
  expect((await run("npm", "ls", "--parseable", "better-sqlite3")).trim().split("\n")).toHaveLength(1);
});

test("where better-sqlite3 has no binary, the error's remedy makes it deliver", async () => {
  const { folder, run } = newProject("no-binary");
  const { url, received } = await startReceiver();
  await run("npm", "install", TARBALL);
  rmSync(join(folder, "node_modules/better-sqlite3/prebuilds"), { recursive: true });
  cpSync(consumer("deliver.js"), join(folder, "deliver.js"));
  const refusal = await run("node", "deliver.js", url).catch((error) => error.message);
  const [, remedy] = /Compile one with: npm (.*)/.exec(refusal) ?? [];
  // Node's own headers, so that none are downloaded.
  await run("npm", ...remedy.split(" "), `--nodedir=${join(process.execPath, "../..")}`);
  await run("node", "deliver.js", url);
  expect(received.items).toHaveLength(1);
});
