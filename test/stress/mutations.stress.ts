import { execFile } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/database.js";

interface Mutation {
  safeguard: string;
  edits: [file: string, from: string, to: string][];
  /** Vitest's arguments, the test that has to fail, and what it has to say. */
  run: string[];
  test: string;
  complaint: RegExp;
}

const STALE_LEASE = {
  test: "a worker that lost its lease cannot fail the delivery",
  complaint: /'failed' to be 'pending'/,
};

const MUTATIONS: Mutation[] = [
  {
    safeguard: "SQLite's lease check",
    edits: [["src/store/sqlite/settle.ts", "lease IS @lease", "true"]],
    run: ["--project=sqlite", "test/end-to-end/leases.test.ts"],
    ...STALE_LEASE,
  },
  {
    safeguard: "PostgreSQL's lease check",
    edits: [
      ["src/store/postgres/ending.ts", "coalesce(lease, '')", "''::text"],
      ["src/store/postgres/ending.ts", 'lease ?? ""', '""'],
    ],
    run: ["--project=postgres", "test/end-to-end/leases.test.ts"],
    ...STALE_LEASE,
  },
  {
    safeguard: "the unique index on event ids",
    edits: [["src/store/migrations/001-pipeline.ts", ", UNIQUE (source_id, event_id)", ""]],
    run: ["--project=sqlite", "test/simulation/seeds.test.ts"],
    test: "three workers keep every promise",
    complaint: /has \d rows/,
  },
  {
    safeguard: "the check of a literal address",
    edits: [["src/egress/guard.ts", "checkAddress(policy, destination, hostname);", ""]],
    run: ["--project=sqlite", "test/simulation/seeds.test.ts"],
    test: "three workers keep every promise",
    complaint: /the dialer was given 10\.0\.0\.7/,
  },
  {
    safeguard: "the FULL pragma",
    edits: [["src/store/sqlite/worker.ts", 'database.pragma("synchronous = FULL");', ""]],
    run: ["--config=test/stress/vitest.config.ts", "syncs"],
    test: "each acknowledgement follows a sync",
    complaint: /acknowledged before a sync/,
  },
];

test.each(MUTATIONS)("without $safeguard, the test $test fails", async ({ edits, run, test: name, complaint }) => {
  const copy = scratchFolder();
  for (const path of ["src", "test", "dist", "package.json", "tsconfig.json", "vitest.config.ts"])
    cpSync(path, join(copy, path), { recursive: true });
  symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
  const tool = (program: string, ...args: string[]) =>
    promisify(execFile)(resolve("node_modules/.bin", program), args, { cwd: copy, env: { ...process.env, SEED: "1" } });
  const outcome = async () => {
    const report = join(copy, "report.json");
    await tool("vitest", "run", ...run, "-t", name, "--reporter=json", `--outputFile=${report}`).catch(() => {});
    const [file] = JSON.parse(readFileSync(report, "utf8")).testResults;
    return file.assertionResults.find(({ fullName }: { fullName: string }) => fullName.includes(name));
  };

  expect(await outcome()).toMatchObject({ status: "passed" });
  for (const [file, from, to] of edits) {
    const source = readFileSync(join(copy, file), "utf8");
    expect(source, `${file} has changed, and this edit must follow it`).toContain(from);
    writeFileSync(join(copy, file), source.replaceAll(from, to));
  }
  await tool("tsc");
  expect(await outcome()).toMatchObject({ status: "failed", failureMessages: [expect.stringMatching(complaint)] });
});
