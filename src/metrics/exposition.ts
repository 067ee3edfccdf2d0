import { Counter, Gauge, type Metric, Registry } from "@prometheus-io/client";
import { PENDING_STATES } from "../store/subjects/census.js";
import type { Reading } from "./census.js";
import type { Buckets, Tally } from "./tally.js";

const TARGETS = ["url", "on_event"] as const;

function counter(name: string, help: string, label: string, counts: Map<string, number>): Metric {
  const metric = new Counter({ name: `hookyard_${name}_total`, help, labelNames: [label], registers: [] });
  for (const [value, count] of counts) metric.labels(value).inc(count);
  return metric;
}

function gauge<Label extends string>(name: string, help: string, labelNames: Label[] = []): Gauge<Label> {
  return new Gauge({ name: `hookyard_${name}`, help, labelNames, registers: [] });
}

/** A `Histogram` can only be told of single observations, so this gives the registry what one would. */
function histogram(shortName: string, help: string, { bounds, counts, sum }: Buckets): Metric {
  const name = `hookyard_${shortName}_seconds`;
  let total = 0;
  const values = bounds.map((bound, index) => {
    total += counts[index] as number;
    return { metricName: `${name}_bucket`, labels: { le: Number.isFinite(bound) ? bound : "+Inf" }, value: total };
  });
  const totals = [
    { metricName: `${name}_sum`, labels: {}, value: sum },
    { metricName: `${name}_count`, labels: {}, value: total },
  ];
  const collected = { name, help, type: "histogram", values: [...values, ...totals] };
  return { ...collected, get: async () => collected } as unknown as Metric;
}

function ofProcess(tally: Tally): Metric[] {
  return [
    counter("messages_accepted", "Messages that this process stored", "origin", tally.accepted),
    counter("attempts", "Attempts that this process recorded", "outcome", tally.attempts),
    counter("deliveries_failed", "Deliveries that failed for good", "reason", tally.failed),
    counter("subscriptions_paused", "Subscriptions that were paused automatically", "reason", tally.paused),
    counter("rejections", "Requests that sources turned away", "reason", tally.rejected),
    histogram("attempt_duration", "How long attempts took", tally.attemptDuration),
    histogram("delivery_latency", "From a delivery's creation to its success", tally.deliveryLatency),
  ];
}

function ofDatabase({ isUp, counted }: Reading): Metric[] {
  const up = gauge("database_up", "Whether the database answered this scrape");
  up.set(Number(isUp));
  // Left out rather than zero, which would resolve alerts.
  if (!counted) return [up];
  const pending = gauge("pending_deliveries", "Pending deliveries of all replicas", ["target", "state"]);
  const oldest = gauge("oldest_due_delivery_age_seconds", "How long the oldest due delivery has waited", ["target"]);
  const age = gauge("backlog_count_age_seconds", "How long ago the pending deliveries were counted");
  age.set(counted.age / 1000);
  for (const target of TARGETS) {
    for (const state of PENDING_STATES) {
      const row = counted.rows.find((each) => each.target === target && each.state === state);
      pending.set({ target, state }, row?.count ?? 0);
      if (state === "due") oldest.set({ target }, row ? Math.max(counted.at - row.dueAt, 0) / 1000 : 0);
    }
  }
  return [up, pending, oldest, age];
}

/** Prometheus text, from a registry of its own: the global one is the host's. */
export function exposition(tally: Tally, reading: Reading): Promise<string> {
  const registry = new Registry();
  for (const metric of [...ofProcess(tally), ...ofDatabase(reading)]) registry.registerMetric(metric);
  return registry.metrics();
}
