import type { ClientConfig, Pool, PoolClient } from "pg";
import { type Placed, Roster } from "../../memory/roster.js";
import type { Connection, Result, Row, Statement } from "../connection.js";
import { Clients } from "./clients.js";
import { isRefusal, isWorthRepeating, toStoreError } from "./failure.js";
import { Pipeline } from "./pipeline.js";
import { Plans } from "./plans.js";
import type { PostgresPool } from "./pool.js";
import { type SessionSettings, setSettings } from "./settings.js";

type Kind = "read" | "scan" | "write";

/** How long an answer may take before the network counts as silent. The server gives a statement up a little sooner. */
const PATIENCE: Record<Kind, number> = { read: 10_000, write: 20_000, scan: 60_000 };
const CONNECT_TIMEOUT = 5000;
const CONNECTIONS = { work: 7, scans: 3 };
const MAX_REPEATS = 5;
/** A transaction that takes this long may have a plan to blame, and new ones cost little beside it. */
const SLOW_MS = 100;

const BEGIN: Statement = { sql: "BEGIN ISOLATION LEVEL READ COMMITTED", frequent: true };
const COMMIT: Statement = { sql: "COMMIT", frequent: true };

interface Run extends Placed {
  results: Promise<unknown>;
}

interface Opened {
  work: Clients;
  scans: Clients;
  close(): Promise<unknown>;
}

function borrow(pool: Pool): Opened {
  const clients = new Clients(pool, { borrowed: true });
  return { work: clients, scans: clients, close: async () => clients.close() };
}

export function clientOptions(connectionString: string): ClientConfig {
  return {
    connectionString,
    connectionTimeoutMillis: CONNECT_TIMEOUT,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    fallback_application_name: "hookyard",
  };
}

async function connect(connectionString: string): Promise<Opened> {
  const { default: pg } = await import("pg");
  // Where pg itself gives up a login, as for want of a password, it leaves the socket open and the server's slot taken.
  class Client extends pg.Client {
    constructor(options?: ClientConfig) {
      super(options);
      this.connection.on("error", () => this.connection.stream.destroy());
    }
  }
  const [work, scans] = [CONNECTIONS.work, CONNECTIONS.scans].map((max) =>
    // The pool has already dropped the idle client that an error tells of.
    new pg.Pool({ ...clientOptions(connectionString), Client, max, allowExitOnIdle: true }).on("error", () => {}),
  ) as [Pool, Pool];
  return {
    work: new Clients(work, { borrowed: false }),
    scans: new Clients(scans, { borrowed: false }),
    close: () => Promise.all([work.end(), scans.end()]),
  };
}

async function send(client: PoolClient, statements: Statement[], patience: number | undefined): Promise<Result[]> {
  const pipeline = new Pipeline(statements, Plans.of(client));
  const giveUp = (): void => pipeline.handleError(new Error(`it gave no answer in ${Number(patience) / 1000} s`));
  const timer = patience === undefined ? undefined : setTimeout(giveUp, patience);
  try {
    return await client.query(pipeline).done;
  } finally {
    clearTimeout(timer);
  }
}

/** What each session that is ours alone was last set to. It is set again after `until`, since the server may change. */
const lastingSettings = new WeakMap<PoolClient, SessionSettings & { until: number }>();
const SETTINGS_LAST_MS = 1000;

async function transact(clients: Clients, kind: Kind, statements: Statement[]): Promise<Result[]> {
  const patience = statements.some(({ unhurried }) => unhurried) ? undefined : PATIENCE[kind];
  const wanted = {
    statementTimeout: patience ? patience - 2000 : 0,
    keepsPlans: statements.some(({ frequent }) => frequent),
  };
  const client = await clients.take();
  const [plans, startedAt, current] = [Plans.of(client), performance.now(), lastingSettings.get(client)];
  const isSet =
    current?.statementTimeout === wanted.statementTimeout &&
    current.keepsPlans === wanted.keepsPlans &&
    startedAt < current.until;
  // A pooler shares its sessions, and a borrowed pool's are the host's.
  const lasting = plans.isOwnSession && !clients.borrowed;
  const opening = isSet ? [BEGIN] : [BEGIN, setSettings(wanted, lasting)];
  lastingSettings.delete(client);
  try {
    const results = await send(client, [...opening, ...statements, COMMIT], patience);
    if (!isSet) plans.sawProcess(results[1]?.rows[0]?.process);
    if (lasting && plans.isOwnSession)
      lastingSettings.set(client, isSet ? current : { ...wanted, until: startedAt + SETTINGS_LAST_MS });
    if (performance.now() - startedAt > SLOW_MS) plans.expire();
    clients.giveBack(client);
    return results.slice(opening.length, -1);
  } catch (error) {
    const isSound = isRefusal(error) && (await send(client, [{ sql: "ROLLBACK" }], PATIENCE.read).catch(() => false));
    if (isSound) clients.giveBack(client);
    else clients.destroy(client);
    throw error;
  }
}

export class PostgresConnection implements Connection {
  readonly #database: string | PostgresPool;
  #session: { opened: Promise<Opened>; running: Roster<Run> } | undefined;

  constructor(database: string | PostgresPool) {
    this.#database = database;
  }

  async read(statement: Statement): Promise<Row[]> {
    return ((await this.#run("read", [statement]))[0] as Result).rows;
  }

  async scan(statement: Statement): Promise<Row[]> {
    return ((await this.#run("scan", [statement]))[0] as Result).rows;
  }

  write(statements: Statement[]): Promise<Result[]> {
    return this.#run("write", statements);
  }

  async close(): Promise<void> {
    const session = this.#session;
    if (!session) return;
    this.#session = undefined;
    await Promise.allSettled(session.running.members.map(({ results }) => results));
    await (await session.opened).close();
  }

  #run(kind: Kind, statements: Statement[]): Promise<Result[]> {
    const database = this.#database;
    this.#session ??= {
      opened: typeof database === "string" ? connect(database) : Promise.resolve(borrow(database as Pool)),
      running: new Roster(),
    };
    const { opened, running } = this.#session;
    const results = opened
      .then(async ({ work, scans }) => {
        for (let repeats = 0; ; repeats++) {
          try {
            return await transact(kind === "scan" ? scans : work, kind, statements);
          } catch (error) {
            // It has changed nothing, and its statements do not depend on what it read.
            if (!isWorthRepeating(error) || repeats === MAX_REPEATS) throw toStoreError(error);
          }
        }
      })
      .finally(() => running.delete(run));
    const run: Run = { place: 0, results };
    running.add(run);
    return results;
  }
}
