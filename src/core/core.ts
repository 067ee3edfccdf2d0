import { randomBytes } from "node:crypto";
import { Acceptor } from "../accept/acceptor.js";
import type { Context } from "../access/context.js";
import { Tokens } from "../access/tokens.js";
import { Dispatcher } from "../dispatch/dispatcher.js";
import type { Task } from "../dispatch/periodic.js";
import { retentionTask } from "../dispatch/retention.js";
import type { Services } from "../dispatch/services.js";
import { createInbound } from "../inbound/inbound.js";
import { Rollups } from "../insight/rollups.js";
import { Catalogue } from "../outbound/catalogue/catalogue.js";
import { recoveryTask } from "../outbound/recoveries/recovery-task.js";
import { Events } from "../report/events.js";
import { consoleLogger } from "../report/logger.js";
import { Vault } from "../secrets/vault.js";
import { type Settings, settingFields } from "../settings/settings.js";
import { systemClock } from "../time/clock.js";
import type { Parts } from "./calls.js";
import type { Database } from "./database.js";
import { type LazyTransport, lazyHttpTransport } from "./lazy-transport.js";
import { Lifecycle } from "./lifecycle.js";
import { storeFor } from "./open-store.js";
import type { CheckedOptions } from "./options.js";

/** Everything below the HTTP surface. */
export interface Core extends Parts {
  lifecycle: Lifecycle;
}

function createServices(options: CheckedOptions): Services {
  const { clock = systemClock, logger = consoleLogger, random = Math.random, resolver, dialer } = options;
  const settings = Object.fromEntries(Object.entries(options).filter(([name]) => name in settingFields)) as Settings;
  const { proxy, timeout, migrate } = settings;
  return {
    settings,
    clock,
    logger,
    random,
    store: options.store ?? storeFor(options.database as Database, { clock, migrate }),
    // Only ":memory:" may have no key, and its secrets die with the process.
    vault: new Vault(options.secretKey ?? randomBytes(32).toString("hex")),
    transport: options.transport ?? lazyHttpTransport({ policy: settings, clock, resolver, dialer, proxy, timeout }),
    events: new Events(logger),
  };
}

/** Builds and wires the parts. It opens nothing and starts nothing. */
export function createCore(options: CheckedOptions): Core {
  const services = createServices(options);
  const { store, clock, settings } = services;
  const dispatcher = new Dispatcher(services);
  const acceptor = new Acceptor(services, dispatcher);
  const context: Context = { ...services, dispatcher, acceptor };
  const inbound = createInbound(context, options.sources);
  const tokens = new Tokens(store, clock, { adminToken: options.adminToken, apiKeys: options.apiKeys });
  const rollups = new Rollups(services);
  const outboxTask: Task = {
    name: "Relaying the outbox",
    interval: settings.pollInterval,
    step: () => acceptor.relayOutbox().then(() => undefined),
  };
  return {
    context,
    rollups,
    catalogue: new Catalogue(options.eventTypes, store, clock),
    inbound,
    tokens,
    hasPanel: options.panel !== null && (tokens.enabled || options.authorize !== undefined),
    lifecycle: new Lifecycle(context, {
      load: options.transport ? undefined : (services.transport as LazyTransport).load,
      prepare: inbound.prepare,
      feeding: [outboxTask, recoveryTask(context)],
      upkeep: [retentionTask(services), inbound.upkeep, rollups],
    }),
  };
}
