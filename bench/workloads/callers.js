import { fork } from "node:child_process";
import { once } from "node:events";
import { ADMIN_TOKEN } from "../senders/hookyard.js";
import { emitThrough } from "./caller.js";
import { openSender, subscribeTenants, timeUntilRecorded } from "./load.js";
import { serveHooks } from "./serve.js";

async function fromAnotherProcess(sender, options) {
  const server = { url: await serveHooks(sender.hooks), token: ADMIN_TOKEN };
  const caller = fork(new URL("caller.js", import.meta.url), [JSON.stringify({ ...options, ...server })]);
  caller.on("exit", () => process.exit(1));
  let callerCpu;
  const figures = await timeUntilRecorded(sender, options, async (seconds) => {
    caller.send(seconds);
    const [{ count, cpu }] = await once(caller, "message");
    callerCpu = cpu;
    return count;
  });
  return { ...figures, callerCpu };
}

export async function measure(options) {
  const sender = await openSender(options);
  await subscribeTenants(sender, options);
  await sender.start();
  const figures = await (options.via === "library"
    ? timeUntilRecorded(sender, options, (seconds) => emitThrough(sender.hooks, { ...options, seconds }))
    : fromAnotherProcess(sender, options));
  await sender.close();
  return figures;
}
