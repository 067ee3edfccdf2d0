import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { invoice } from "../payload.js";

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

/** Calls `emit` at a steady rate, whether or not earlier calls have returned, and gives how many there were. */
export async function pace(emit, { rate, seconds }) {
  const emits = [];
  const startedAt = performance.now();
  while (emits.length < rate * seconds) {
    while (emits.length < Math.min(((performance.now() - startedAt) / 1000) * rate, rate * seconds)) emits.push(emit());
    await sleep(1);
  }
  return (await Promise.all(emits)).length;
}

/** A receiver in this process, so that emit and receipt are on one clock. */
export async function startTimingReceiver() {
  let latencies = [];
  let onArrival = () => {};
  const server = createServer(async (request, response) => {
    const { sentAt } = JSON.parse(Buffer.concat(await request.toArray()));
    latencies.push(performance.now() - sentAt);
    response.end();
    onArrival();
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The p99 from emit to receipt, in ms, of a paced run. It waits for every message. */
    async p99(emit, options) {
      latencies = [];
      const payload = invoice(1);
      const count = await pace(() => emit({ ...payload, sentAt: performance.now() }), options);
      while (latencies.length < count) {
        await new Promise((resolve) => {
          onArrival = resolve;
        });
      }
      return percentile(latencies, 0.99);
    },
  };
}
