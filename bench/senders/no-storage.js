import { randomUUID } from "node:crypto";
import { deliver } from "./deliver.js";

/** The ceiling for any sender: it signs and sends as the peers do, and stores nothing. An emit waits for its delivery. */
export async function open({ receiver, onRecorded }) {
  const paths = new Map();
  return {
    subscribe: (tenant, path) => paths.set(tenant, path),
    async emit(tenant, payload) {
      const id = randomUUID();
      await deliver({ receiver, path: paths.get(tenant), id, body: JSON.stringify(payload) });
      onRecorded(1);
      return { id };
    },
    async start() {},
    async close() {},
  };
}
