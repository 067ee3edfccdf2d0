import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { ADMIN_TOKEN, databaseOf } from "../senders/hookyard.js";
import { medianMs } from "./timing.js";

const ROOT = join(import.meta.dirname, "../..");
const CLI = "dist/cli/main.js";
const SECRET_KEY = "k".repeat(32);

/** Whole processes, to their exit or to the server's first answer, on a database that exists. */
export async function measure({ repeats, ...options }) {
  const database = databaseOf(options);
  const env = { PATH: process.env.PATH, HOOKYARD_ADMIN_TOKEN: ADMIN_TOKEN, HOOKYARD_SECRET_KEY: SECRET_KEY };
  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: ROOT, env });
  const program = (code) => ["--input-type=module", "--eval", code];

  async function serve() {
    const server = spawn(process.execPath, [CLI, "serve", "--database", database, "--port", "0"], { cwd: ROOT, env });
    for await (const line of createInterface(server.stdout)) {
      const { url } = JSON.parse(line);
      if (url && (await fetch(`${url}/ready`)).ok) return { url, stop: () => server.kill() && once(server, "exit") };
    }
    throw new Error("The server did not start");
  }

  const { url, stop } = await serve();
  await node(CLI, "event-types", "create", "invoice.paid", "--url", url);
  const commands = {
    "Node, with nothing to do": program(""),
    'import "hookyard/verify"': program('import "hookyard/verify"'),
    'import "hookyard/providers"': program('import "hookyard/providers"'),
    'import "hookyard/client"': program('import "hookyard/client"'),
    'import "hookyard"': program('import "hookyard"'),
    "Import, emit and stop": program(`import { createHookyard } from "hookyard";
      const hooks = createHookyard(${JSON.stringify({ database, secretKey: SECRET_KEY })});
      await hooks.emit("invoice.paid", {});
      await hooks.stop();`),
    "hookyard --help": [CLI, "--help"],
    "hookyard emit": [CLI, "emit", "invoice.paid", "{}", "--url", url],
    "hookyard deliveries": [CLI, "deliveries", "--url", url],
  };
  const cases = {};
  for (const [name, args] of Object.entries(commands)) cases[name] = await medianMs(repeats, () => node(...args));
  await stop();
  cases["hookyard serve, until ready"] = await medianMs(repeats, serve, (server) => server.stop());
  return { cases };
}
