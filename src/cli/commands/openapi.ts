import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { HookyardError, messageOf } from "../../errors/hookyard-error.js";
import type { Hookyard } from "../../hookyard.js";
import { parseJson } from "../../input/json.js";
import type { Declarations } from "../../outbound/catalogue/declaration.js";
import { note } from "../output/terminal.js";

interface Flags {
  merge?: string;
  output?: string;
  stored?: boolean;
  strict?: boolean;
}

function failing(what: string, hint: (error: NodeJS.ErrnoException) => string = () => ""): (error: Error) => never {
  return (error) => {
    throw new HookyardError("invalid_options", `${what}: ${messageOf(error).replaceAll("\n", " ")}${hint(error)}`);
  };
}

/** Node strips types itself, but compiles no enums, and finds no `.ts` file under the name that it has once compiled. */
function typeScriptHint(file: string, { code = "" }: NodeJS.ErrnoException): string {
  const isUnresolved = /\.[cm]?ts$/.test(file) && /MODULE_NOT_FOUND|DIR_IMPORT/.test(code) && existsSync(file);
  const needsLoader = isUnresolved || /UNKNOWN_FILE_EXTENSION|TYPESCRIPT/.test(code);
  return needsLoader ? '. Give the compiled file, or set NODE_OPTIONS="--import tsx"' : "";
}

/** The instance that the module exports under any name, or else one made from its `eventTypes`. */
async function hooksOf(file: string): Promise<Hookyard> {
  const loaded = await import(pathToFileURL(resolve(file)).href).catch(
    failing(`${file} cannot be loaded`, (error) => typeScriptHint(file, error)),
  );
  // CommonJS has its exports under `default`.
  const exported: Record<string, Partial<Hookyard> | undefined> = { ...loaded.default, ...loaded };
  const hooks = Object.values(exported).find((each) => typeof each?.openapi === "function" && each.emit);
  if (hooks) return hooks as Hookyard;
  if (typeof exported.eventTypes !== "object")
    throw new HookyardError("invalid_options", `${file} must export what createHookyard returns, or eventTypes`);
  const { createHookyard } = await import("../../hookyard.js");
  return createHookyard({ database: ":memory:", eventTypes: exported.eventTypes as Declarations }) as Hookyard;
}

async function describe(file: string, { merge, output, stored = false, strict }: Flags): Promise<void> {
  const own =
    merge &&
    (await readFile(merge)
      .then(parseJson)
      .catch(
        failing(`${merge} cannot be read as JSON`, () =>
          /\.ya?ml$/i.test(merge) ? ". Convert YAML to JSON first" : "",
        ),
      ));
  const hooks = await hooksOf(file);
  const document = await hooks.openapi({
    document: own as object | undefined,
    stored,
    onWarning({ eventType, message }) {
      note(`hookyard: ${eventType}: ${message}`);
      if (strict) process.exitCode = 1;
    },
  });
  const text = `${JSON.stringify(document, null, 2)}\n`;
  if (output) await writeFile(output, text).catch(failing(`${output} cannot be written`));
  else await new Promise((written) => process.stdout.write(text, written));
  await hooks.stop();
}

export function addOpenapi(program: Command): void {
  program
    .command("openapi")
    .description("Describe your event types in OpenAPI 3.1, for those who receive them")
    .argument("<module>", "a file that exports what createHookyard returns, or eventTypes")
    .option("--merge <file>", "your own OpenAPI document, in JSON, to add the webhooks to")
    .option("-o, --output <file>", "write it there instead of printing it")
    .option("--stored", "also read the types that were added through the API, from the instance's database")
    .option("--strict", "exit with 1 if anything could not be described")
    .option("--json", "changes nothing: the document is always JSON")
    .action((file: string, flags: Flags) =>
      // The module may have started servers or timers of its own. An error is reported before this runs.
      describe(file, flags).finally(() => setImmediate(() => process.stderr.write("", () => process.exit()))),
    );
}
