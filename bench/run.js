import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { parseArgs } from "node:util";
import { comparisons } from "./comparisons.js";
import { describeMachine, median } from "./machine.js";
import { runTrial } from "./trial.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: "string" },
    seconds: { type: "string", default: "20" },
    all: { type: "boolean", default: false },
    only: { type: "string", default: "" },
    set: { type: "string", default: "{}" },
  },
});
const unknown = positionals.find((name) => !(name in comparisons));
if (unknown) throw new Error(`There is no comparison ${unknown}. These are: ${Object.keys(comparisons).join(", ")}`);
const changedAt = (file) => statSync(new URL(file, import.meta.url), { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json"))
  execSync("npm ci", { cwd: import.meta.dirname, stdio: "inherit" });
// Runs the exit handlers that stop the servers.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

const COLUMNS = {
  perSecond: "per second",
  p99: "p99 ms",
  ms: "ms",
  claimMs: "median claim ms",
  callerCpu: "caller's CPU, µs a message",
  idleCpu: "idle, % of a core",
  memory: "peak MB",
};
/** A figure that a contender lacks has a median that is not a number. */
const format = (value) =>
  Number.isNaN(value) ? "" : value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });

function printTable(head, rows) {
  for (const row of [head, head.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
}

/** For a workload that times many `cases` in one trial. A contender may lack some of the first one's. */
function printCases(contenders, rounds) {
  const rows = Object.keys(rounds[0][0].cases).map((name) => {
    const figures = contenders.map((_, index) => median(rounds.map((round) => round[index].cases[name])));
    const ratios = figures.slice(1).map((figure) => (figure ? `${(figures[0] / figure).toFixed(2)}x` : ""));
    return [name, ...figures.map(format), ...ratios];
  });
  const names = contenders.map(({ name }) => name);
  printTable(["", ...names, ...names.slice(1).map((name) => `first ÷ ${name}`)], rows);
}

function print(contenders, rounds) {
  const figures = Object.keys(COLUMNS).filter((figure) => rounds[0].some((result) => figure in result));
  const valuesOf = (index, figure) => rounds.map((round) => round[index][figure]);
  const [headline] = figures;
  const rows = contenders.map(({ name }, index) => [
    name,
    ...figures.map((figure) => format(median(valuesOf(index, figure)))),
    index === 0 ? "" : `${(median(valuesOf(0, headline)) / median(valuesOf(index, headline))).toFixed(2)}x`,
    valuesOf(index, headline).map(format).join("; "),
  ]);
  printTable(["", ...figures.map((figure) => COLUMNS[figure]), "first ÷ this", "rounds"], rows);
}

console.log(describeMachine());
const byDefault = Object.keys(comparisons).filter((name) => values.all || comparisons[name].headline);
for (const name of positionals.length > 0 ? positionals : byDefault) {
  const { title, workload, options, rounds: usualRounds = 3 } = comparisons[name];
  const contenders = comparisons[name].contenders.filter((contender) =>
    new RegExp(values.only, "i").test(contender.name),
  );
  if (contenders.length === 0) continue;
  console.log(`\n${name}: ${title}\n`);
  const rounds = [];
  // Contenders take turns within each round, so that a slow minute of the machine falls on all of them.
  while (rounds.length < Number(values.rounds ?? usualRounds)) {
    const round = [];
    for (const contender of contenders) {
      round.push(
        await runTrial(workload, {
          seconds: Number(values.seconds),
          ...options,
          ...contender,
          ...JSON.parse(values.set),
        }),
      );
    }
    rounds.push(round);
  }
  (rounds[0][0].cases ? printCases : print)(contenders, rounds);
}
