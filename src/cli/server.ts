import type { IncomingMessage, RequestListener } from "node:http";
import { type Logger, pino } from "pino";
import { makeSignInLink } from "../access/links.js";
import { makeAdminToken } from "../access/tokens.js";
import type { Core } from "../core/core.js";
import { storeFor } from "../core/open-store.js";
import { assemble, type Hookyard } from "../hookyard.js";
import { toNodeListener } from "../http/adapters/node.js";
import { noSuchRoute } from "../http/problem.js";
import { toWire } from "../input/case.js";
import type { Secret } from "../secrets/secret.js";
import { panelOptionOf } from "../settings/panel.js";
import { settingFields } from "../settings/settings.js";
import { systemClock } from "../time/clock.js";
import { listen } from "./http-server.js";
import { rootToPanel } from "./root-redirect.js";
import { secretKeyFor } from "./secret-key.js";
import { panelBase, type ServerSettings } from "./settings.js";

export interface Server {
  hooks: Hookyard;
  core: Core;
  logger: Logger;
  url: string;
  /** Only on the start that made it. */
  newAdminToken: Secret | undefined;
  /** Into the panel, on a first start. */
  signInLink: string | undefined;
  stop(): Promise<void>;
}

export function createLogger(level: string): Logger {
  const formatters = {
    level: (label: string) => ({ level: label }),
    log: (fields: object) => toWire(fields) as Record<string, unknown>,
  };
  return pino({ level, base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters });
}

/** A worker takes no traffic, but is still asked how it is. */
function statusOnly(listener: RequestListener): RequestListener {
  const isStatus = ({ url = "" }: IncomingMessage): boolean => /\/(health|ready|metrics)\/?(\?|$)/.test(url);
  return (request, response) => {
    if (isStatus(request) && request.method !== "POST") return listener(request, response);
    const { status, headers, body } = noSuchRoute();
    response.writeHead(status, headers).end(body);
  };
}

function logEvents(hooks: Hookyard, logger: Logger): void {
  hooks.on("hookyard.delivery.failed", (failure) => logger.warn(failure, "A delivery failed for good"));
  hooks.on("hookyard.subscription.healthy", ({ subscriptionId }) =>
    logger.info({ subscriptionId }, "A subscription is healthy again"),
  );
  if (logger.isLevelEnabled("debug")) hooks.on("attempt", (attempt) => logger.debug(attempt, "Attempted a delivery"));
}

/** Opens the database, listens, and starts the workers. If any of it fails, nothing is left running. */
export async function startServer(settings: ServerSettings): Promise<Server> {
  const { database, host, port, adminToken, role, stopTimeout, shared } = settings;
  const logger = createLogger(settings.logLevel);
  const store = storeFor(database, { clock: systemClock, migrate: settingFields.migrate.parse(shared.migrate) });
  let stop = (): Promise<void> => store.close();
  try {
    // The HTTP client loads while the database opens, which is on another thread or machine.
    const [secretKey] = await Promise.all([secretKeyFor(settings, store), import("../egress/http-transport.js")]);
    const isNew = (await store.fingerprint.get()) === undefined;
    const panel = panelOptionOf(settings);
    const { hooks, core } = assemble({ ...shared, panel, store, secretKey, adminToken, apiKeys: true, logger });
    logEvents(hooks, logger);
    await core.lifecycle.open();
    const listener = toNodeListener(hooks);
    const withPanel = core.hasPanel ? rootToPanel(listener, core.context.settings) : listener;
    const listening = await listen(role === "worker" ? statusOnly(listener) : withPanel, host, port);
    stop = async () => {
      const deadline = Date.now() + stopTimeout;
      // No new attempts while the last requests are answered: each would only add to the wait.
      core.context.dispatcher.setActive(false);
      await listening.close(stopTimeout);
      await hooks.stop({ timeout: Math.max(deadline - Date.now(), 0) });
    };
    if (role !== "api") await hooks.start();
    // Last, so that a start that fails does not make a token which nobody sees.
    const newAdminToken =
      adminToken === undefined ? await makeAdminToken(store, { replace: false, actor: "hookyard" }) : undefined;
    const base = panelBase(core.context.settings, listening.url);
    const wantsLink = (isNew || newAdminToken) && core.hasPanel && role !== "worker";
    const signInLink = wantsLink ? await makeSignInLink(store, { base, actor: "hookyard" }) : undefined;
    return { hooks, core, logger, url: listening.url, newAdminToken, signInLink, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
