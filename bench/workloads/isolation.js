import { once } from "node:events";
import { createServer } from "node:net";
import { storeFor } from "../../dist/core/open-store.js";
import { systemClock } from "../../dist/time/clock.js";
import { median } from "../machine.js";
import { databaseOf } from "../senders/hookyard.js";
import { openSender, produce } from "./load.js";
import { startTimingReceiver } from "./paced.js";

const HANGING = 200;

/** On a port of its own: at the healthy one's, each new connection would wait for all of theirs to be accepted. */
async function startSilentReceiver() {
  const server = createServer((socket) => socket.on("error", () => {}).resume());
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** A healthy subscription beside 200 that never answer, all in one tenant, which is the harder case. */
export async function measure(options) {
  const receiver = await startTimingReceiver();
  const silent = await startSilentReceiver();
  const store = storeFor(databaseOf(options), { clock: systemClock, migrate: true });
  const claimTimes = [];
  const claim = async (wanted) => {
    const startedAt = performance.now();
    const leased = await store.claim(wanted);
    claimTimes.push(performance.now() - startedAt);
    return leased;
  };
  const settings = { store: { ...store, claim }, eventTypes: ["invoice.paid", "user.created"] };
  const sender = await openSender({ ...options, receiver: receiver.url, settings });
  for (let index = 0; index < HANGING; index++)
    await sender.hooks.subscribe({ url: `${silent}/${index}`, tenant: "t0", eventTypes: ["invoice.paid"] });
  // A concurrency limit sends its deliveries through claims. Handed over, they would never meet the backlog.
  await sender.subscribe("t0", "healthy", { eventTypes: ["user.created"], maxConcurrency: 64 });
  await produce(sender, { tenants: 1, count: options.backlog / HANGING });

  await sender.start();
  const p99 = await receiver.p99((payload) => sender.hooks.emit("user.created", payload, { tenant: "t0" }), options);
  await sender.close();
  return { p99, claimMs: median(claimTimes) };
}
