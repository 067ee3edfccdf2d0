import { endPass, exchangePass, findGrant, type Grant, issuePass, type PassInput } from "../../access/passes.js";
import { type Authorize, type Principal, principalOf } from "../../access/principal.js";
import { hashToken } from "../../access/tokens.js";
import type { Core } from "../../core/core.js";
import type { RouteRequest } from "../../http/request.js";
import { tenantChannel } from "../../store/channel.js";
import { HOUR } from "../../time/duration.js";
import type { Cookies } from "./cookies.js";
import { type Place, placeAt, slotOf } from "./place.js";

const LIFETIME: number = 12 * HOUR;

export interface Viewer {
  principal: Principal;
  /** What its forms and flashes are sealed to. */
  identity: string;
  /** It signed in here, and not with the host, so it can sign out here. */
  hasSession: boolean;
}

/** Sessions are rows, so that every replica knows them and signing out ends one for good. */
export class Sessions {
  readonly #core: Core;
  readonly #authorize: Authorize | undefined;

  constructor(core: Core, authorize: Authorize | undefined) {
    this.#core = core;
    this.#authorize = authorize;
  }

  async viewerOf(request: RouteRequest, place: Place, cookies: Cookies): Promise<Viewer | undefined> {
    for (const token of cookies.sessions(place)) {
      const grant = await this.grantOf("session", token);
      if (!grant || slotOf(grant) !== place.slot) continue;
      const { tenant, readOnly, actor, credential } = grant;
      const principal = principalOf({
        ...(tenant === null ? { role: "operator" } : { role: "tenant", tenant }),
        readOnly,
        actor,
      });
      // The links that it makes must end with the token behind it, as the session does.
      return principal && { principal: { ...principal, credential }, identity: hashToken(token), hasSession: true };
    }
    // A portal whose session has ended must not turn into whoever the host has signed in.
    const principal = place.slot ? undefined : principalOf(await this.#authorize?.(request.toWeb()));
    return principal && { principal, identity: JSON.stringify(principal), hasSession: false };
  }

  /** Undefined if it is unknown or has expired, or the token behind it has been revoked or replaced. */
  async grantOf(kind: "link" | "session", token: string): Promise<Grant | undefined> {
    const { context, tokens } = this.#core;
    const grant = await findGrant(context.store, kind, token, context.clock.now());
    if (!grant || (grant.tenant !== null && grant.credential === undefined)) return grant;
    const credential = grant.credential ?? (await tokens.adminCredential());
    return credential && (await tokens.principalOfHash(credential)) ? { ...grant, credential } : undefined;
  }

  /** Returns the place that the session is for. */
  async begin(grant: Grant, panel: string, cookies: Cookies): Promise<Place> {
    return this.#handOver(await issuePass(this.#core.context.store, this.#passFor(grant)), grant, panel, cookies);
  }

  /** Turns a link into a session. Undefined if it opens nothing, or has just been used or erased. */
  async enter(link: string, panel: string, cookies: Cookies): Promise<Place | undefined> {
    const grant = await this.grantOf("link", link);
    const token = grant && (await exchangePass(this.#core.context.store, link, this.#passFor(grant)));
    return token ? this.#handOver(token, grant, panel, cookies) : undefined;
  }

  #passFor(grant: Grant): PassInput {
    const { store, clock } = this.#core.context;
    const { tenant, actor } = grant;
    const now = clock.now();
    const channel = tenant === null ? "operator" : tenantChannel(tenant);
    const role = tenant === null ? "operator" : "tenant";
    const line = store.audit.line({
      at: now,
      actor,
      role,
      action: "session.started",
      channel,
      subject: tenant ?? "panel",
    });
    return { kind: "session", grant, now, lifetime: LIFETIME, alongside: [line] };
  }

  #handOver(token: string, grant: Grant, panel: string, cookies: Cookies): Place {
    const place = placeAt(panel, slotOf(grant));
    cookies.set(place, "session", token, LIFETIME);
    return place;
  }

  async end(place: Place, cookies: Cookies): Promise<void> {
    for (const token of cookies.sessions(place)) await endPass(this.#core.context.store, token);
    cookies.clear(place, "session");
  }
}
