import type { Connection } from "./connection.js";
import type { Dialect } from "./dialect.js";
import type { Engine } from "./engine.js";
import { migrations } from "./migrations/list.js";
import { migrate, requireMigrated } from "./migrations/migrate.js";
import { Queries } from "./queries.js";
import { ApiKeyStore } from "./subjects/api-keys.js";
import { AuditStore } from "./subjects/audit.js";
import { CensusStore } from "./subjects/census.js";
import { DeliveryStore } from "./subjects/deliveries.js";
import { EventTypeStore } from "./subjects/event-types.js";
import { EventStore } from "./subjects/events.js";
import { FingerprintStore } from "./subjects/fingerprint.js";
import { HealthStore } from "./subjects/health.js";
import { MessageStore } from "./subjects/messages.js";
import { OutboxStore } from "./subjects/outbox.js";
import { PassStore } from "./subjects/passes.js";
import { PurgeStore } from "./subjects/purge.js";
import { QueueStore } from "./subjects/queue.js";
import { RecoveryStore } from "./subjects/recoveries.js";
import { RejectionStore } from "./subjects/rejections.js";
import { RollupStore } from "./subjects/rollups.js";
import { SourceStore } from "./subjects/sources.js";
import { SubscriptionStore } from "./subjects/subscriptions.js";

/** Everything that Hookyard keeps, by subject. For contributors: it may change in any release. */
export interface Store extends Engine {
  queue: QueueStore;
  subscriptions: SubscriptionStore;
  health: HealthStore;
  messages: MessageStore;
  deliveries: DeliveryStore;
  outbox: OutboxStore;
  recoveries: RecoveryStore;
  purge: PurgeStore;
  eventTypes: EventTypeStore;
  sources: SourceStore;
  events: EventStore;
  rejections: RejectionStore;
  audit: AuditStore;
  passes: PassStore;
  rollups: RollupStore;
  census: CensusStore;
  apiKeys: ApiKeyStore;
  fingerprint: FingerprintStore;
  /** Applies missing migrations, whatever `migrate` is set to, and returns their names. */
  migrate(): Promise<string[]>;
  /** The database's clock. It also shows that the database answers. */
  now(): Promise<number>;
  close(): Promise<void>;
}

/** A connection that runs `prepare` before its first use, and again after a failure or a close. */
function prepared(connection: Connection, prepare: () => Promise<unknown>): Connection {
  let preparing: Promise<void> | undefined;
  let isReady = false;
  const after = <Value>(use: () => Promise<Value>): Promise<Value> => {
    if (isReady) return use();
    preparing ??= prepare()
      .then(() => {
        isReady = true;
      })
      .finally(() => {
        preparing = undefined;
      });
    return preparing.then(use);
  };
  return {
    read: (statement) => after(() => connection.read(statement)),
    scan: (statement) => after(() => connection.scan(statement)),
    write: (statements) => after(() => connection.write(statements)),
    async close(): Promise<void> {
      await preparing?.catch(() => {});
      isReady = false;
      await connection.close();
    },
  };
}

/** Opens nothing: the first call connects and migrates. */
export function createStore(dialect: Dialect, options: { migrate: boolean }): Store {
  const unprepared = new Queries(dialect, dialect.connection);
  const prepare = options.migrate ? migrate : requireMigrated;
  const connection = prepared(dialect.connection, () => prepare(unprepared, migrations));
  const q = new Queries(dialect, connection);
  return {
    ...dialect.engine(connection),
    queue: new QueueStore(q),
    subscriptions: new SubscriptionStore(q),
    health: new HealthStore(q),
    messages: new MessageStore(q),
    deliveries: new DeliveryStore(q),
    outbox: new OutboxStore(q),
    recoveries: new RecoveryStore(q),
    purge: new PurgeStore(q),
    eventTypes: new EventTypeStore(q),
    sources: new SourceStore(q),
    events: new EventStore(q),
    rejections: new RejectionStore(q),
    census: new CensusStore(q),
    passes: new PassStore(q),
    rollups: new RollupStore(q),
    audit: new AuditStore(q),
    apiKeys: new ApiKeyStore(q),
    fingerprint: new FingerprintStore(q),
    migrate: () => migrate(unprepared, migrations),
    now: async () => ((await q.one(q.db.selectNoFrom(q.now().as("now")))) as { now: number }).now,
    close: () => q.connection.close(),
  };
}
