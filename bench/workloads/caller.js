import { randomUUID } from "node:crypto";
import { produce } from "./load.js";

/** Emits through `calls`, which are the library's or the client's. Gives how many messages. */
export async function emitThrough(calls, { batch, ...options }) {
  const type = "invoice.paid";
  const emit = (tenant, payload) =>
    batch
      ? calls.emitBatch(Array(batch).fill({ type, tenant, payload }), { idempotencyKey: randomUUID() })
      : calls.emit(type, payload, { tenant, idempotencyKey: randomUUID() });
  return (batch ?? 1) * (await produce({ emit, recorded: () => 0 }, options));
}

/** The least that a caller of the API could do. */
async function bareClient({ url, token }) {
  const pool = new (await import("undici")).Pool(url);
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return {
    async emitBatch(messages, { idempotencyKey }) {
      const body = JSON.stringify({ messages, idempotency_key: idempotencyKey });
      const answer = await pool.request({ method: "POST", path: "/messages/batch", headers, body });
      const result = await answer.body.json();
      if (answer.statusCode !== 202) throw new Error(result.detail);
    },
  };
}

// As a process of its own, it runs a load for each message from its parent.
if (process.argv[1] === import.meta.filename) {
  const { via, url, token, ...options } = JSON.parse(process.argv[2]);
  const open = via === "client" ? (await import("../../dist/client/node.js")).createClient : bareClient;
  const calls = await open({ url, token });
  process.on("message", async (seconds) => {
    const before = process.cpuUsage();
    const count = await emitThrough(calls, { ...options, seconds });
    const { user, system } = process.cpuUsage(before);
    process.send({ count, cpu: (user + system) / count });
  });
  process.on("disconnect", () => process.exit());
}
