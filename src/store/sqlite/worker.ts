/**
 * The thread that holds a SQLite connection, so that syncs, lock waits and long reads stay off the host's event loop.
 * It runs statements and knows nothing of webhooks. It imports no other module of ours, so a bundler has one file to carry.
 */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import type Sqlite from "better-sqlite3";
import type { Statement } from "../connection.js";

export interface WorkerOptions {
  path: string;
  /** What an in-memory database held when it was last closed. */
  snapshot?: Uint8Array | undefined;
  busyTimeout: number;
  logPages: number;
}

export type Request = { id: number } & ({ kind: "read" | "write"; statements: Statement[] } | { kind: "close" });

export interface RawResult {
  columns: string[];
  /** Row after row in one array, which crosses between threads far faster than an array for each. */
  values: unknown[];
  changes: number[];
}

export interface Response {
  id: number;
  results?: RawResult[];
  tripped?: { guard: string; result: RawResult };
  error?: { code: string | undefined; message: string };
  snapshot?: Uint8Array | undefined;
  /** How long writing and syncing the log took, in milliseconds. On one response of each commit. */
  commitTime?: number;
}

type Work = Extract<Request, { statements: Statement[] }>;

const MAX_CACHED_STATEMENTS = 500;
const MAX_GROUPED_WRITES = 256;

const options = workerData as WorkerOptions;
const port = parentPort as MessagePort;
const inMemory: boolean = options.path === ":memory:";

/** Payloads are private, and SQLite gives its other files the mode of this one. */
function createFile(): void {
  mkdirSync(dirname(options.path), { recursive: true });
  try {
    // Never opens a file that exists: closing it would drop this process's locks on it.
    writeFileSync(options.path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

/** The switch to WAL ignores the busy timeout, so processes that start together must take turns by hand. */
function switchToWal(database: Sqlite.Database): void {
  const deadline = Date.now() + options.busyTimeout;
  for (;;) {
    try {
      database.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!(error as { code?: string }).code?.startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5 + Math.random() * 20);
    }
  }
}

async function open(): Promise<Sqlite.Database> {
  const { default: Database } = await import("better-sqlite3");
  if (!inMemory) createFile();
  const database = new Database(options.snapshot ? Buffer.from(options.snapshot) : options.path, {
    timeout: options.busyTimeout,
  });
  if (!inMemory) switchToWal(database);
  // In WAL mode this build defaults to NORMAL, which can lose acknowledged commits when the power fails.
  database.pragma("synchronous = FULL");
  database.pragma("fullfsync = ON");
  // What is erased or purged is overwritten, not left in free pages.
  database.pragma("secure_delete = ON");
  database.pragma("temp_store = MEMORY");
  // A larger cache slows every commit, which walks all of it.
  database.pragma("cache_size = -8000");
  database.pragma(`wal_autocheckpoint = ${options.logPages}`);
  database.pragma(`journal_size_limit = ${128 * 1024 * 1024}`);
  return database;
}

const database: Sqlite.Database = await open().catch((error: Error & { code?: string }) => {
  // Only a plain error crosses to the parent with its message and code.
  throw Object.assign(new Error(error.message), { code: error.code });
});

const cache = new Map<string, { prepared: Sqlite.Statement; columns: string[] | undefined }>();

function execute({ sql, parameters = [], each = [parameters] }: Statement): RawResult {
  let cached = cache.get(sql);
  if (!cached) {
    const prepared = database.prepare(sql);
    cached = {
      prepared,
      columns: prepared.reader
        ? prepared
            .raw()
            .columns()
            .map(({ name }) => name)
        : undefined,
    };
    if (cache.size >= MAX_CACHED_STATEMENTS) cache.clear();
    cache.set(sql, cached);
  }
  const { prepared, columns } = cached;
  const result: RawResult = { columns: columns ?? [], values: [], changes: [] };
  for (const values of each) {
    if (columns) for (const row of prepared.all(...values) as unknown[][]) result.values.push(...row);
    else result.changes.push(prepared.run(...values).changes);
  }
  return result;
}

function run({ id, statements }: Work): Response {
  const results: RawResult[] = [];
  for (const statement of statements) {
    const result = execute(statement);
    if (statement.guard && result.values.length > 0) return { id, tripped: { guard: statement.guard, result } };
    results.push(result);
  }
  return { id, results };
}

function failure(id: number, error: unknown): Response {
  const { code, message } = error as Error & { code?: string };
  return { id, error: { code, message } };
}

/** Writes that arrived together share one sync. If one of them cannot commit, each is run again by itself. */
function commit(writes: Work[]): Response[] {
  try {
    execute({ sql: "BEGIN IMMEDIATE" });
  } catch (error) {
    return writes.map(({ id }) => failure(id, error));
  }
  let refused: Response | undefined;
  try {
    const responses = writes.map(run);
    refused = responses.find(({ tripped }) => tripped);
    if (!refused) {
      const startedAt = performance.now();
      execute({ sql: "COMMIT" });
      (responses[0] as Response).commitTime = performance.now() - startedAt;
      return responses;
    }
  } catch (error) {
    refused = failure((writes[0] as Work).id, error);
  }
  // Some errors roll the transaction back themselves.
  if (database.inTransaction) execute({ sql: "ROLLBACK" });
  return writes.length === 1 ? [refused] : writes.flatMap((write) => commit([write]));
}

function read(request: Work): Response {
  try {
    return run(request);
  } catch (error) {
    return failure(request.id, error);
  }
}

/** Analysing the schema's own table makes any missing table of statistics, and then loads them anew. */
const DROP_STATISTICS = `
  ANALYZE sqlite_schema;
  DELETE FROM sqlite_stat1 WHERE tbl GLOB 'hookyard_*';
  DELETE FROM sqlite_stat4 WHERE tbl GLOB 'hookyard_*';
  ANALYZE sqlite_schema`;

let knownSchema: unknown;

/**
 * A new version of the schema may be a restored backup, which outdates temporary tables. It also brings in a host's
 * ANALYZE, whose figures from when our tables were small would have the planner read them whole for ever.
 */
function followSchema(): void {
  const [version] = execute({ sql: "PRAGMA schema_version" }).values;
  if (version === knownSchema) return;
  for (const name of execute({ sql: "SELECT name FROM temp.sqlite_schema WHERE type = 'table'" }).values)
    database.exec(`DROP TABLE temp.${name}`);
  if (execute({ sql: "SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_stat1'" }).values.length > 0) {
    // A read must not wait for the write lock.
    database.pragma("busy_timeout = 0");
    try {
      database.transaction(() => database.exec(DROP_STATISTICS)).immediate();
    } finally {
      database.pragma(`busy_timeout = ${options.busyTimeout}`);
    }
  }
  knownSchema = version;
}

port.on("message", (first: Request) => {
  try {
    followSchema();
  } catch {
    // It is tried again with the next request, and this one will report a fault of the file itself.
  }
  const writes: Work[] = [];
  let request: Request | undefined = first;
  while (request && request.kind !== "close") {
    if (request.kind === "read") port.postMessage([read(request)]);
    else writes.push(request);
    request = writes.length < MAX_GROUPED_WRITES ? receiveMessageOnPort(port)?.message : undefined;
  }
  if (writes.length > 0) port.postMessage(commit(writes));
  if (!request) return;
  const snapshot = inMemory ? database.serialize() : undefined;
  database.close();
  port.postMessage([{ id: request.id, snapshot }]);
  port.close();
});
