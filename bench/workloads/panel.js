import { join } from "node:path";
import pg from "pg";
import { createHookyard } from "../../dist/index.js";
import { clockShiftedBy, medianMs } from "./timing.js";

export const HOUR = 3_600_000;
const HOURS = 28 * 24;
const PER_TENANT = 10;
export const TOKEN = "the-benchmark-admin-token";
const TYPES = ["invoice.paid", "invoice.voided", "user.created"];

export function open({ folder, database = join(folder, "hookyard.db") }, options) {
  return createHookyard({
    database,
    secretKey: "k".repeat(32),
    adminToken: TOKEN,
    eventTypes: [...TYPES, "user.deleted"],
    ...options,
  });
}

/**
 * Four weeks of history, made by the real pipeline with no network. One tenant has half of it. Of the subscriptions, 2%
 * always fail, and 4% are paused and hold a backlog.
 */
export async function prepare({ deliveries = 1_000_000, subscriptions = 10_000, ...options }) {
  let ago = HOURS;
  const clock = clockShiftedBy(() => -ago * HOUR);
  const post = async ({ path }) => ({ status: path === "/failing" ? 500 : 200, body: Buffer.from("ok") });
  const transport = { post, check: async () => {}, close: async () => {} };
  const hooks = open(options, { clock, transport, retrySchedule: [], pauseAfter: "60d" });
  const tenants = subscriptions / PER_TENANT;
  for (let tenant = 0; tenant < tenants; tenant++) {
    const subscribe = async (_, index) => {
      const url = `https://t${tenant}.example.com/${index === 0 && tenant % 5 === 1 ? "failing" : index}`;
      const { subscription } = await hooks.subscribe({ url, tenant: `t${tenant}` });
      if (index === 1 && tenant % 5 >= 3) await hooks.pause(subscription.id);
    };
    await Promise.all(Array.from({ length: PER_TENANT }, subscribe));
  }
  await hooks.createSource({ name: "Payments", provider: "stripe", secret: "whsec_benchmark" });
  const messages = deliveries / PER_TENANT;
  for (let sent = 0; ago > 0; await hooks.drain()) {
    const emits = [];
    for (ago--; sent < (messages * (HOURS - ago)) / HOURS; sent++) {
      const tenant = `t${sent % 2 ? (sent >> 1) % tenants : 0}`;
      emits.push(hooks.emit(TYPES[sent % TYPES.length], { id: sent, note: "x".repeat(1000) }, { tenant }));
    }
    await Promise.all(emits);
  }
  await hooks.stop();
  if (!options.database) return;
  // Autovacuum would have done it long before four weeks had passed.
  const client = new pg.Client(options.database);
  await client.connect();
  await client.query("ANALYZE").finally(() => client.end());
}

/** The median of five renders of each page, for the operator and for two tenants. The figure is the slowest page's. */
export async function measure(options) {
  const authorize = ({ headers }) =>
    headers.get("tenant") ? { role: "tenant", tenant: headers.get("tenant") } : { role: "operator" };
  const hooks = open(options, { authorize });
  let slowest = 0;
  for (const tenant of ["", "t0", "t1"]) {
    const [delivery] = (await hooks.listDeliveries({ tenant: tenant || "t0", limit: 1 })).deliveries;
    const { id, subscriptionId, messageId } = delivery;
    const longAgo = new Date(Date.now() - 500 * HOUR).toISOString();
    const filters = ["", "?type=user.created", "?type=user.deleted", `?until=${longAgo}`];
    const paths = [
      ...["", "?period=30d", "/event-types", "/audit", `/audit?subject=${subscriptionId}`],
      ...["", "?state=failing", "?state=revoked", "?search=nothing", "/new"].map((rest) => `/subscriptions${rest}`),
      ...["", "?period=30d"].map((rest) => `/subscriptions/${subscriptionId}${rest}`),
      ...[...filters, `/${messageId}`].map((rest) => `/messages${rest}`),
      ...[...filters, `/${id}`, `?subscriptionId=${subscriptionId}`].map((rest) => `/deliveries${rest}`),
      ...["pending", "delivered", "failed", "cancelled"].flatMap((state) => [
        `/deliveries?state=${state}`,
        `/deliveries?state=${state}&type=user.deleted`,
      ]),
      ...(tenant ? [] : ["/sources", "/sources/1", "/api-keys"]),
    ];
    for (const path of paths) {
      const ms = await medianMs(5, async () => {
        const response = await hooks.fetch(new Request(`http://localhost/panel${path}`, { headers: { tenant } }));
        await response.arrayBuffer();
        if (response.status !== 200) throw new Error(`${path} answered ${response.status}`);
      });
      console.error(`${ms.toFixed(1).padStart(7)} ms  ${(tenant || "operator").padEnd(8)}  /panel${path}`);
      slowest = Math.max(slowest, ms);
    }
  }
  await hooks.stop();
  return { ms: slowest };
}
