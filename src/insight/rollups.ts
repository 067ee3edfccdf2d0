import type { Task } from "../dispatch/periodic.js";
import type { Services } from "../dispatch/services.js";
import { FaultLog } from "../report/logger.js";
import { type Channel, type Reach, sourceChannel, tenantChannel } from "../store/channel.js";
import type { Counts, RollupRow } from "../store/subjects/rollups.js";
import { HOUR, MINUTE, SECOND } from "../time/duration.js";

const FLUSH_EVERY: number = 5 * SECOND;
const ROWS_AT_ONCE = 1000;

export function noCounts(): Counts {
  return { messages: 0, rejections: 0, attempts: 0, delivered: 0, duration: 0, slowest: 0 };
}

export function addCounts(sum: Counts, counts: Counts): Counts {
  sum.messages += counts.messages;
  sum.rejections += counts.rejections;
  sum.attempts += counts.attempts;
  sum.delivered += counts.delivered;
  sum.duration += counts.duration;
  sum.slowest = Math.max(sum.slowest, counts.slowest);
  return sum;
}

export function channelOf({ tenant, sourceId }: { tenant: string | null; sourceId: number | null }): Channel {
  if (tenant !== null) return tenantChannel(tenant);
  return sourceId === null ? "operator" : sourceChannel(sourceId);
}

function emptyRow(channel: Reach, subscriptionId: string, hour: number): RollupRow {
  return Object.assign(noCounts(), { channel, subscriptionId, hour });
}

/** What was gathered in an hour, also added up by channel and over everything, in one order for all processes. */
function withTotals(hour: number, gathered: Map<string, RollupRow>): RollupRow[] {
  const everything = emptyRow("everywhere", "", hour);
  for (const row of gathered.values()) addCounts(everything, row);
  for (const row of [...gathered.values()].filter(({ subscriptionId }) => subscriptionId)) {
    const total = gathered.get(row.channel) ?? emptyRow(row.channel, "", hour);
    addCounts(total, row);
    gathered.set(row.channel, total);
  }
  return [everything, ...[...gathered.keys()].sort().map((name) => gathered.get(name) as RollupRow)];
}

/**
 * Counts this process's events in memory and adds them to the stored hours every few seconds, so that the delivery path
 * pays one map lookup. A crash or a failed write loses those seconds from the charts, and nothing from the log.
 */
export class Rollups implements Task {
  readonly name = "Writing the charts' counts";
  readonly interval: number = FLUSH_EVERY;
  readonly #services: Services;
  readonly #faults: FaultLog;
  /** By hour, then by subscription or, for what has none, by channel. */
  #gathered = new Map<number, Map<string, RollupRow>>();
  #gatheredSince = 0;
  #writing: Promise<void> = Promise.resolve();
  #purgeDueAt = 0;

  constructor(services: Services) {
    this.#services = services;
    this.#faults = new FaultLog(services.logger, this.name);
    const { events } = services;
    events.on("accepted", (event) => void this.#row(channelOf(event), "").messages++);
    events.on("rejected", ({ sourceId }) => void this.#row(sourceChannel(sourceId), "").rejections++);
    events.on("attempt", (event) => {
      const row = this.#row(channelOf(event), event.subscriptionId);
      const duration = Math.round(event.durationMs);
      row.attempts++;
      if (event.state === "delivered") row.delivered++;
      row.duration += duration;
      row.slowest = Math.max(row.slowest, duration);
    });
  }

  async step(): Promise<number | undefined> {
    const { store, clock, settings } = this.#services;
    await this.flush();
    if (clock.elapsed() < this.#purgeDueAt) return undefined;
    if (await store.rollups.purge(clock.now() - settings.retention - HOUR)) return 50;
    this.#purgeDueAt = clock.elapsed() + MINUTE;
    return undefined;
  }

  /** Never rejects. A write that failed is not repeated, since it may have committed. */
  flush(): Promise<void> {
    if (this.#gathered.size === 0) return this.#writing;
    const rows = [...this.#gathered]
      .sort(([a], [b]) => a - b)
      .flatMap(([hour, gathered]) => withTotals(hour, gathered));
    const gatheredSince = this.#gatheredSince;
    this.#gathered = new Map();
    this.#writing = this.#writing
      .then(async () => {
        for (let at = 0; at < rows.length; at += ROWS_AT_ONCE)
          await this.#services.store.rollups.add({ rows: rows.slice(at, at + ROWS_AT_ONCE), gatheredSince });
        this.#faults.succeeded();
      })
      .catch((error: unknown) => this.#faults.failed(error));
    return this.#writing;
  }

  #row(channel: Channel, subscriptionId: string): RollupRow {
    const now = this.#services.clock.now();
    // A process that only accepts runs no tasks, and a timer would keep a script from ending.
    if (now - this.#gatheredSince > 2 * FLUSH_EVERY) void this.flush();
    if (this.#gathered.size === 0) this.#gatheredSince = now;
    const hour = now - (now % HOUR);
    let rows = this.#gathered.get(hour);
    if (!rows) {
      rows = new Map();
      this.#gathered.set(hour, rows);
    }
    let row = rows.get(subscriptionId || channel);
    if (!row) {
      row = emptyRow(channel, subscriptionId, hour);
      rows.set(subscriptionId || channel, row);
    }
    return row;
  }
}
