import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAst } from "vitest/node";
import { REPOSITORY, ROOT, runnerIn, TARBALL } from "./project.js";

const run = runnerIn(ROOT);
const read = (file: string) => readFileSync(join(REPOSITORY, file), "utf8");
const manifest = JSON.parse(read("package.json"));
const packed = (await run("tar", "--list", "--file", TARBALL))
  .trim()
  .split("\n")
  .map((file) => file.replace("package/", ""));

/** The panel shows code for receivers, whose imports are not ours. */
function withoutTemplates(file: string) {
  const code = read(file);
  if (!file.endsWith(".js")) return code;
  const texts: string[] = [];
  JSON.stringify(parseAst(code), (_, node) => {
    if (node?.type === "TemplateElement" && node.value.raw.includes("import ")) texts.push(node.value.raw);
    return typeof node === "bigint" ? undefined : node;
  });
  return texts.reduce((rest, text) => rest.replace(text, ""), code);
}

function packagesImportedBy(files: string[]) {
  const imports = /^(?:(?:import|export|\})[^"`\n]*from |import )"([^".][^"]*)"|\bimport\("([^".][^"]*)"\)/gm;
  const specifiers = files.flatMap((file) =>
    [...withoutTemplates(file).matchAll(imports)].map((match) => match[1] ?? match[2]),
  );
  return new Set(specifiers.filter((name) => !isBuiltin(name)).map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)?.[0]));
}

test("the tarball holds the build of today's source, the manual and nothing else", () => {
  const built = readdirSync(join(REPOSITORY, "src"), { recursive: true, encoding: "utf8" })
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
    .flatMap((file) => [".js", ".d.ts"].map((extension) => `dist/${file.replace(/\.tsx?$/, extension)}`));
  expect(packed.filter((file) => file.startsWith("dist/")).sort()).toEqual(built.sort());
  expect(packed.filter((file) => !/^(dist|docs|templates)\//.test(file)).sort()).toEqual([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "package.json",
  ]);
});

test("the tarball imports every dependency, and no other package", () => {
  const imported = packagesImportedBy(packed.filter((file) => file.startsWith("dist/")));
  imported.delete("hookyard");
  expect([...imported].sort()).toEqual(Object.keys(manifest.dependencies).sort());
});

test("every development dependency is used", async () => {
  const files = (await runnerIn(REPOSITORY)("git", "ls-files", "*.ts", "*.tsx", "*.js")).trim().split("\n");
  const imported = packagesImportedBy(files);
  const programs = ["@arethetypeswrong/cli", "@biomejs/biome", "publint", "typescript"];
  const isUsed = (name: string) =>
    programs.includes(name) ||
    name === "@types/node" ||
    imported.has(name.replace("@types/", "")) ||
    files.some((file) => !file.endsWith("tarball.check.ts") && read(file).includes(`"${name}`));
  expect(Object.keys(manifest.devDependencies).filter((name) => !isUsed(name))).toEqual([]);
});

test("publint is clean", async () => {
  expect(await run("npx", "publint", "--strict", TARBALL)).toContain("All good");
});

test("attw is clean", async () => {
  // Node can require() an ES module, which the installed checks show.
  expect(await run("npx", "attw", TARBALL, "--ignore-rules", "cjs-resolves-to-esm")).toContain("No problems found");
});
