import { createHmac } from "node:crypto";
import { register } from "@prometheus-io/client";
import { expect, test } from "vitest";
import { scrape } from "../metrics/scraping.js";
import { apiOf, newHooks } from "../support/hooks.js";
import { startReceiver } from "../support/receiver.js";

const pending = (state, target = "url") => `pending_deliveries{target="${target}",state="${state}"}`;
const event = '{"event_id":"1","event_type":"chosen-by-provider"}';
const signed = { "x-webhook-signature": `sha256=${createHmac("sha256", "s").update(event).digest("hex")}` };
const sources = { shop: { provider: "generic", secret: "s", onEvent() {} } };

test("an instance counts from its start, by itself, and with no label that others choose", async () => {
  const [{ hooks, api }, other] = [await newHooks({ sources, retrySchedule: [] }), await newHooks()];
  const receiver = await startReceiver(({ body }) => Number(body));
  await hooks.subscribe({ url: receiver.url, tenant: "acme" });
  for (const status of [200, 200, 404, 500]) await hooks.emit("invoice.paid", status, { tenant: "acme" });
  for (const headers of [signed, signed, {}]) await api("POST", "/sources/shop/receive", event, headers);
  await hooks.drain();

  const samples = await scrape(api);
  expect(samples).toMatchObject({
    'messages_accepted_total{origin="emitted"}': 4,
    'messages_accepted_total{origin="received"}': 1,
    'attempts_total{outcome="success"}': 3,
    'attempts_total{outcome="status_4xx"}': 1,
    'attempts_total{outcome="status_5xx"}': 1,
    'deliveries_failed_total{reason="exhausted"}': 2,
    'rejections_total{reason="missing_signature"}': 1,
    'attempt_duration_seconds_bucket{le="+Inf"}': 5,
    attempt_duration_seconds_count: 5,
    'delivery_latency_seconds_bucket{le="300"}': 3,
    database_up: 1,
  });
  expect(samples.delivery_latency_seconds_sum).toBeGreaterThan(0);
  const fresh = await scrape(other.api);
  expect([fresh['attempts_total{outcome="success"}'], Object.keys(fresh)]).toEqual([0, Object.keys(samples)]);
  expect(register.getMetricsAsArray()).toEqual([]);
});

test("the backlog tells what waits for a worker from what waits for something else", async () => {
  const { hooks, api } = await newHooks({ sources });
  const subscribe = async (tenant, more = {}) =>
    (await hooks.subscribe({ url: "http://127.0.0.1:9/", tenant, ...more })).subscription.id;
  await hooks.pause(await subscribe("paused"));
  await subscribe("limited", { rateLimit: 1 });
  await subscribe("open", { ordered: true });
  await hooks.emit("invoice.paid", {}, { tenant: "paused" });
  await hooks.emit("invoice.paid", {}, { tenant: "limited" });
  await hooks.emit("invoice.paid", {}, { tenant: "open", deliverAt: new Date(Date.now() + 3_600_000) });
  expect((await scrape(api))['oldest_due_delivery_age_seconds{target="url"}']).toBe(0);

  await api("POST", "/sources/shop/receive", event, signed);
  for (const _ of [1, 2, 3]) await hooks.emit("invoice.paid", {}, { tenant: "open", orderingKey: "a" });
  const age = 'oldest_due_delivery_age_seconds{target="on_event"}';
  await expect.poll(async () => (await scrape(api))[age], { timeout: 30_000 }).toBeGreaterThan(0);
  expect(await scrape(api)).toMatchObject({
    [pending("due")]: 1,
    [pending("order")]: 2,
    [pending("scheduled")]: 1,
    [pending("paused")]: 1,
    [pending("limited")]: 1,
    [pending("in_flight")]: 0,
    [pending("due", "on_event")]: 1,
  });
});

test("only an operator who may read gets the metrics", async () => {
  const { hooks } = await newHooks({ apiKeys: true });
  const statuses = [];
  for (const scope of [{ access: "read" }, { access: "emit" }, { access: "admin", tenant: "acme" }]) {
    const { apiKey, token } = await hooks.createApiKey({ name: "Prometheus", ...scope });
    const api = apiOf(hooks.fetch, undefined, token.reveal());
    statuses.push((await api("GET", "/metrics")).status);
    await hooks.revokeApiKey(apiKey.id);
    statuses.push((await api("GET", "/metrics")).status);
  }
  expect(statuses).toEqual([200, 401, 403, 401, 403, 401]);
});
