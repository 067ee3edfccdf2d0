const sqlite = { name: "Hookyard, SQLite", sender: "hookyard" };
const postgres = { name: "Hookyard, PostgreSQL", sender: "hookyard", needs: "postgres" };

// The peers' settings are the best of those tried. To try others: --only NAME --set '{"concurrency":128}'.
const bullmq = { name: "BullMQ", sender: "bullmq", needs: "redis", concurrency: 64, workerProcesses: 0 };
const pgBoss = { name: "pg-boss", sender: "pg-boss", needs: "postgres", poolSize: 16, loops: 1, batchSize: 1000 };
const graphile = { name: "graphile-worker", sender: "graphile", needs: "postgres", poolSize: 16, concurrency: 64 };
const coalesced = {
  ...graphile,
  name: "graphile-worker, addJobs",
  coalesce: true,
  concurrency: 160,
  workerProcesses: 1,
};

const variant = (contender, name, options) => ({ ...contender, name: `${contender.name}, ${name}`, ...options });
/** Which of the two is faster changes with the machine's load, so both run. */
const inBothLayouts = (peer) => [peer, variant(peer, "a process for the worker", { workerProcesses: 1 })];
const onBoth = (variants) =>
  [sqlite, postgres].flatMap((ours) => variants.map(([name, options]) => variant(ours, name, options)));

/**
 * Ratios are of each comparison's first contender to the others. Those marked `headline` run when none is named. Those
 * with one round repeat each of their cases within it. `--set` overrides `options`, `seconds` included.
 */
export const comparisons = {
  emit: {
    title: "64 producers each awaiting its emit, until delivered and recorded",
    headline: true,
    workload: "emit",
    contenders: [sqlite, ...inBothLayouts(bullmq)],
  },
  backlog: {
    title: "Draining a backlog of 100,000 after a restart",
    headline: true,
    workload: "backlog",
    options: { backlog: 100_000 },
    contenders: [sqlite, bullmq],
  },
  "emit-postgres": {
    title: "64 producers each awaiting its emit, on PostgreSQL",
    workload: "emit",
    contenders: [postgres, { ...pgBoss, workerProcesses: 1 }, graphile, coalesced],
  },
  "backlog-postgres": {
    title: "Draining a backlog of 100,000 on PostgreSQL",
    workload: "backlog",
    options: { backlog: 100_000 },
    contenders: [
      postgres,
      { ...pgBoss, batchSize: 500, workerProcesses: 2 },
      { ...graphile, coalesce: true, workerProcesses: 2 },
      bullmq,
    ],
  },
  "fan-out": {
    title: "One message at a time to 1,000 subscriptions, in deliveries",
    workload: "emit",
    options: { tenants: 1, fanOut: 1000, producers: 1, window: 10_000 },
    contenders: [sqlite, ...inBothLayouts(bullmq)],
  },
  post: {
    title: "POST /messages from 64 connections, until delivered and recorded",
    workload: "post",
    contenders: [
      sqlite,
      ...inBothLayouts({ ...bullmq, name: "Fastify and BullMQ", concurrency: 128 }),
      { name: "Fastify, storing nothing", sender: "no-storage" },
    ],
  },
  receive: {
    title: "Verify, store and answer, on 64 connections with distinct ids",
    workload: "receive",
    contenders: [
      { name: sqlite.name, gateway: "hookyard" },
      { name: "Fastify, a commit per request", gateway: "fastify" },
      { name: "Fastify, group commit", gateway: "fastify", groupCommit: true },
      { name: "webhook", gateway: "webhook" },
    ],
  },
  latency: {
    title: "From emit to receipt, at 200 a second",
    workload: "latency",
    options: { rate: 200 },
    contenders: [sqlite, bullmq, postgres],
  },
  sequential: {
    title: "One producer awaiting each emit",
    workload: "emit",
    options: { producers: 1 },
    contenders: [sqlite, ...inBothLayouts(bullmq), postgres],
  },
  slow: {
    title: "HTTPS receivers that take 100 ms",
    workload: "emit",
    options: { slow: true, window: 10_000 },
    contenders: [sqlite, ...inBothLayouts({ ...bullmq, concurrency: 1024 })],
  },
  isolation: {
    title: "A healthy subscription at 200 a second, beside 200 that hang",
    workload: "isolation",
    options: { rate: 200 },
    contenders: onBoth([
      ["100,000 queued", { backlog: 100_000 }],
      ["1,000 queued", { backlog: 1000 }],
    ]),
  },
  history: {
    title: "Emitting into a full database",
    workload: "emit",
    contenders: [
      variant(sqlite, "1,000,000 rows", { history: 1_000_000 }),
      variant(sqlite, "100,000 rows", { history: 100_000 }),
      variant(sqlite, "1,000,000 rows being purged", { history: 1_000_000, aged: true }),
    ],
  },
  subscriptions: {
    title: "Emitting to many tenants",
    workload: "emit",
    contenders: [variant(sqlite, "10,000", { tenants: 10_000 }), variant(sqlite, "1,000", { tenants: 1000 })],
  },
  pending: {
    title: "Starting on 1,000,000 pending deliveries: time to the first outcome, and memory to the last",
    workload: "pending",
    options: { backlog: 1_000_000 },
    contenders: [sqlite],
  },
  embedded: {
    title: "The host's event-loop delay at 1,000 a second, and its CPU when idle",
    workload: "embedded",
    options: { rate: 1000 },
    contenders: [sqlite, postgres],
  },
  panel: {
    title: "The slowest page of the panel, on 1,000,000 deliveries and 10,000 subscriptions",
    workload: "panel",
    contenders: [sqlite, postgres],
  },
  shapes: {
    title: "Emitting other payloads, and to other kinds of subscription",
    workload: "emit",
    options: { window: 10_000 },
    contenders: [
      variant(sqlite, "1 KB", {}),
      variant(sqlite, "100 B", { bytes: 100 }),
      variant(sqlite, "20 KB", { bytes: 20_000 }),
      variant(sqlite, "GitHub's examples", { github: true }),
      variant(sqlite, "1 MB", { bytes: 1_000_000, window: 500 }),
      variant(sqlite, "one subscription", { tenants: 1 }),
      variant(sqlite, "ordered, 10 keys each", { subscription: { ordered: true }, orderingKeys: 10 }),
      variant(sqlite, "filtered", { subscription: { filter: "payload.total > 100 && payload.currency == 'eur'" } }),
      variant(sqlite, "rate-limited", { subscription: { rateLimit: 1000 } }),
    ],
  },
  verify: {
    title: "From a request's bytes to its verified id and type, per second",
    workload: "verify",
    options: { seconds: 0.15 },
    rounds: 1,
    contenders: [{ name: "Hookyard" }, { name: "The provider's SDK", sdk: true }],
  },
  callers: {
    title: "Emitting in batches of 100, and from another process, until delivered and recorded",
    workload: "callers",
    options: { seconds: 1.5 },
    contenders: [
      { ...sqlite, name: "emitBatch, 4 at once", via: "library", producers: 4, batch: 100 },
      { ...sqlite, name: "POST /messages/batch, 4 at once", via: "undici", producers: 4, batch: 100 },
      { ...sqlite, name: "The client's emitBatch, 4 at once", via: "client", producers: 4, batch: 100 },
      { ...sqlite, name: "The client's emit, 64 at once", via: "client", producers: 64 },
      { ...sqlite, name: "The client's emit, one at a time", via: "client", producers: 1 },
    ],
  },
  "start-up": {
    title: "From the start of a process, in ms",
    workload: "start-up",
    options: { repeats: 7 },
    rounds: 1,
    contenders: [sqlite],
  },
  outbox: {
    title: "Emitting in the host's own transactions, until delivered and recorded",
    workload: "outbox",
    options: { seconds: 2 },
    contenders: [
      { ...sqlite, producers: 1 },
      { ...postgres, producers: 10 },
    ],
  },
  lists: {
    title: "A page of each list with each filter, on 200,000 deliveries and 2,000 subscriptions, in ms",
    workload: "lists",
    options: { deliveries: 200_000, subscriptions: 2000 },
    rounds: 1,
    contenders: [sqlite, postgres],
  },
  bulk: {
    title: "Expiring, recovering, revoking and purging 20,000, per second",
    workload: "bulk",
    options: { count: 20_000 },
    rounds: 1,
    contenders: [sqlite, postgres],
  },
  "hand-over": {
    title: "A real GitHub event on 64 connections, until it is handed over and recorded",
    workload: "hand-over",
    options: { seconds: 2 },
    contenders: [variant(sqlite, "forwarded", {}), variant(sqlite, "to onEvent", { onEvent: true })],
  },
};
