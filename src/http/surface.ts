import { requireOperator } from "../access/caller.js";
import type { Authorize, Principal } from "../access/principal.js";
import { type OperatorCalls, operatorCalls, tenantCalls } from "../core/calls.js";
import type { Core } from "../core/core.js";
import { errorStatuses, HookyardError, messageOf } from "../errors/hookyard-error.js";
import { limits } from "../input/limits.js";

import { authenticate } from "./authenticate.js";
import type { Handle, Reply } from "./exchange.js";
import { problem, withWireFields } from "./problem.js";
import { RouteRequest } from "./request.js";
import { type GuardedRoute, NO_INPUT, type Route } from "./route.js";
import { createRouter } from "./router.js";
import { routes } from "./routes/all.js";
import { serveAtEndOfTurn } from "./turn.js";
import { checkDepth, fromWire, parseBody, parseQuery } from "./wire-input.js";

const NO_BODY: Buffer = Buffer.alloc(0);
/** An outage fails every request in the same way. */
const FAULT_LOG_INTERVAL = 10_000;

function checkAccess(route: GuardedRoute, principal: Principal): void {
  if (route.for === "operator") requireOperator(principal);
  if (principal.access === "admin" || principal.access === route.needs) return;
  throw new HookyardError("forbidden", `This credential may only ${principal.access}`);
}

/** Answers every request under `/panel`. Never rejects. */
export type Pages = (request: RouteRequest) => Promise<Reply>;

export interface SurfaceOptions {
  authorize: Authorize | undefined;
  /** Called on the first request for the panel, so that a process that serves none loads none of it. */
  loadPanel: (() => Promise<Pages>) | undefined;
}

/** The HTTP surface: finds the route, checks the credential, reads the input and turns errors into problems. */
export function createSurface(core: Core, { authorize, loadPanel }: SurfaceOptions): Handle {
  const { settings, logger, clock } = core.context;
  const hasApi = core.tokens.enabled || authorize !== undefined;
  const match = createRouter(hasApi ? routes : routes.filter((route) => route.for === "senders"));
  const callsByPrincipal = new WeakMap<Principal, OperatorCalls>();
  let panel: Promise<Pages> | undefined;
  let faultLoggedAt = Number.NEGATIVE_INFINITY;

  function callsOf(principal: Principal): OperatorCalls {
    // A tenant's lack the operator's calls, whose routes it has been refused before this.
    const calls =
      callsByPrincipal.get(principal) ??
      (principal.role === "operator" ? operatorCalls(core, principal) : tenantCalls(core, principal));
    callsByPrincipal.set(principal, calls as OperatorCalls);
    return calls as OperatorCalls;
  }

  async function serveGuarded(
    route: GuardedRoute,
    request: RouteRequest,
    id: string,
    principal: Principal,
  ): Promise<Reply> {
    checkAccess(route, principal);
    const isGet = route.method === "GET";
    const query = fromWire((isGet && route.input) || NO_INPUT, parseQuery(request.search));
    const body = isGet ? NO_BODY : await request.body(route.maxBody?.(settings) ?? limits.adminBody);
    const input = (isGet ? query : fromWire(route.input ?? NO_INPUT, parseBody(body))) as never;
    // Payloads are checked one by one, so that the error can name which.
    if (route.needs !== "emit") checkDepth(body);
    try {
      return await route.handle({ core, request, id, principal, calls: callsOf(principal), input, body });
    } catch (error) {
      throw withWireFields(error);
    }
  }

  function replyTo(error: unknown, request: RouteRequest, principal: Principal | undefined): Reply {
    if (!(error instanceof HookyardError)) {
      logger.error(
        { method: request.method, path: request.path, error: messageOf(error), stack: (error as Error)?.stack },
        "A request failed",
      );
      return problem(new HookyardError("internal", "Something went wrong. The server's log has the cause"));
    }
    if (errorStatuses[error.code] < 500) return problem(error);
    if (clock.elapsed() - faultLoggedAt > FAULT_LOG_INTERVAL) {
      faultLoggedAt = clock.elapsed();
      logger.error({ code: error.code, error: error.message }, "Requests are being refused");
    }
    // Paths and hosts of the database are for the operator only.
    const isPrivate = errorStatuses[error.code] === 503 && principal?.role !== "operator";
    return problem(
      error,
      isPrivate ? "The service cannot take this request right now. Try again later" : error.message,
    );
  }

  async function serveRoute(route: Route, request: RouteRequest, id: string): Promise<Reply> {
    let principal: Principal | undefined;
    try {
      if (!("needs" in route)) return await route.handle({ core, request, id });
      const usual = (): Promise<Principal> => authenticate(request, core.tokens, authorize);
      principal = await (route.authenticate?.({ core, request, id }, usual) ?? usual());
      return await serveGuarded(route, request, id, principal);
    } catch (error) {
      return replyTo(error, request, principal);
    }
  }

  function servePanel(request: RouteRequest, load: () => Promise<Pages>): Promise<Reply> {
    panel ??= load();
    return panel.then((pages) => pages(request)).catch((error: unknown) => replyTo(error, request, undefined));
  }

  return async (incoming) => {
    const request = RouteRequest.of(incoming, settings);
    if (!request) return undefined;
    const found = match(request.method, request.path);
    if (!found.route) {
      if (loadPanel && /^\/panel(\/|$)/.test(request.path))
        return serveAtEndOfTurn(request.raw, () => servePanel(request, loadPanel));
      if (found.allowed.length === 0) return undefined;
      const refusal = problem(
        new HookyardError("method_not_allowed", `This route takes ${found.allowed.join(" and ")}`),
      );
      return { ...refusal, headers: { ...refusal.headers, allow: found.allowed.join(", ") } };
    }
    return serveAtEndOfTurn(request.raw, () => serveRoute(found.route, request, found.id));
  };
}
