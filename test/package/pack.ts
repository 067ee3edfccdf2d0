import { cpSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY, ROOT, runnerIn, scratch, TARBALL } from "./project.js";

/** Packs a copy of the working tree, so that uncommitted changes count and the checkout's `dist` is left alone. */
export default async function pack() {
  const listed = await runnerIn(ROOT)("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of listed.split("\0"))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(REPOSITORY, file));

  const run = runnerIn(REPOSITORY);
  await run("git", "init", "--quiet");
  await run("git", "add", "--all");
  const author = ["-c", "user.name=check", "-c", "user.email=check@example.com", "-c", "commit.gpgsign=false"];
  await run("git", ...author, "commit", "--quiet", "--no-verify", "--message", "The working tree");

  symlinkSync(join(ROOT, "node_modules"), join(REPOSITORY, "node_modules"));
  // What an earlier build of a file since deleted leaves behind. It must not be packed.
  mkdirSync(join(REPOSITORY, "dist"));
  writeFileSync(join(REPOSITORY, "dist/stale.js"), "");
  const name = (await run("npm", "pack", "--silent")).trim().split("\n").at(-1) as string;
  renameSync(join(REPOSITORY, name), TARBALL);
  return () => rmSync(scratch, { recursive: true, force: true });
}
