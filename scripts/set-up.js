// Installs and builds what is missing, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

process.chdir(join(import.meta.dirname, ".."));

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command) {
  // Its output goes to stderr, which keeps the server's stdout to its log.
  const { status } = spawnSync(command, { shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

// Installing builds too, through `prepare`.
if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json"))
  run("npm install --include=dev --no-save");
else run("npm run --silent build");
