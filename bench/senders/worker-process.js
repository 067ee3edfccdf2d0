import { fork } from "node:child_process";
import { once } from "node:events";

/** Runs a module's `startWorker` here, or in processes of its own where `workerProcesses` asks for them. */
export async function startWorkers(module, { onRecorded, workerProcesses = 0, ...options }) {
  if (workerProcesses === 0) return (await import(module)).startWorker(options, onRecorded);
  const children = Array.from({ length: workerProcesses }, () =>
    fork(import.meta.filename, [module, JSON.stringify(options)]),
  );
  for (const child of children) child.on("message", onRecorded);
  await Promise.all(children.map((child) => once(child, "message")));
  return () => Promise.all(children.map((child) => child.kill() && once(child, "exit")));
}

if (import.meta.main) {
  let recorded = 0;
  await (await import(process.argv[2])).startWorker(JSON.parse(process.argv[3]), (count) => {
    recorded += count;
  });
  process.on("disconnect", () => process.exit()).send(0);
  setInterval(() => {
    if (recorded > 0) process.send(recorded);
    recorded = 0;
  }, 10);
}
