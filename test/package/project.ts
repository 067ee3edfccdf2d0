import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");
export const scratch = process.env.PACKAGE_CHECK_FOLDER as string;
/** A git repository of the working tree, and what `npm pack` made of it. */
export const REPOSITORY = join(scratch, "repository");
export const TARBALL = join(scratch, "hookyard.tgz");

const ADDED = /^(npm_(?!config_(registry|cache|userconfig)$)|VITEST|NODE_(ENV|PATH)$|HOOKYARD_|TEST$)/;

/** A user's shell, without what `npm run` and vitest added. */
export const environment = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !ADDED.test(name))),
  PATH: (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  npm_config_audit: "false",
  npm_config_fund: "false",
  NEXT_TELEMETRY_DISABLED: "1",
  NO_COLOR: "1",
};

/** Runs commands in a folder. Each gives its stdout, or fails with all that it printed. */
export function runnerIn(cwd: string) {
  return (command: string, ...args: string[]) =>
    new Promise<string>((resolve, reject) => {
      execFile(command, args, { cwd, env: environment, maxBuffer: 2 ** 26 }, (error, stdout) =>
        error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
      );
    });
}

/** An empty project outside the checkout. */
export function newProject(name: string, more: object = {}) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ name, private: true, type: "module", ...more }));
  return { folder, run: runnerIn(folder) };
}
