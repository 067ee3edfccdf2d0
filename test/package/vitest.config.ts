import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

process.env.PACKAGE_CHECK_FOLDER ??= mkdtempSync(join(tmpdir(), "hookyard-package-"));

// The checks install packages and build an app, which takes minutes on a busy machine.
export default defineConfig({
  test: {
    include: ["test/package/*.check.ts"],
    globalSetup: "test/package/pack.ts",
    reporters: ["verbose"],
    fileParallelism: false,
    testTimeout: 1_200_000,
    hookTimeout: 1_200_000,
  },
});
