import type { Core } from "../../core/core.js";
import { errorStatuses, fieldError, type HookyardError } from "../../errors/hookyard-error.js";
import type { Reply } from "../../http/exchange.js";
import type { Exchange } from "../exchange.js";
import { enterPage, signedOutPage, signInPage, usedLinkPage } from "../pages/signed-out.js";
import type { Sessions } from "./sessions.js";
import { Throttle } from "./throttle.js";

/** The ways in and out: the only routes that need no session. */
export class Door {
  readonly #core: Core;
  readonly #sessions: Sessions;
  readonly #throttle: Throttle;

  constructor(core: Core, sessions: Sessions) {
    this.#core = core;
    this.#sessions = sessions;
    this.#throttle = new Throttle(core.context.clock);
  }

  /** Undefined for any other route. */
  serve(exchange: Exchange): Promise<Reply> | undefined {
    const { request, place } = exchange;
    const isPost = request.method === "POST";
    if (place.path === "/sign-out" && isPost) return this.#signOut(exchange);
    if (place.slot) return undefined;
    if (place.path === "/enter") return isPost ? this.#enter(exchange) : this.#offer(exchange);
    if (place.path !== "/sign-in") return undefined;
    return isPost ? this.#signIn(exchange) : Promise.resolve(exchange.redirect(place.root));
  }

  /** For someone who is not signed in. It is shown at the address that was asked for, and returns there. */
  turnAway(exchange: Exchange): Reply {
    const { request, place } = exchange;
    if (place.slot || !this.#core.tokens.enabled) return exchange.show(signedOutPage());
    return exchange.show(signInPage(request.method === "POST" ? "" : place.path + request.search));
  }

  async #signIn(exchange: Exchange): Promise<Reply> {
    const { request, place, cookies } = exchange;
    const form = await exchange.readForm();
    const next = /^[/?][\x21-\x7e]*$/.exec(form.text("next") ?? "")?.[0] ?? "";
    const refuse = (error: HookyardError): Reply => {
      form.error = error;
      return exchange.show({ ...signInPage(next), status: errorStatuses[error.code] });
    };
    const address = request.clientAddress ?? "";
    if (!this.#throttle.admit(address))
      return refuse(fieldError("too_many_requests", "token", "too many wrong tokens. Try again in a minute"));
    const principal = await this.#core.tokens.principalOf(form.text("token")?.replace(/^bearer +/i, "") ?? "");
    if (!principal) return refuse(fieldError("unauthorized", "token", "is not a valid token"));
    this.#throttle.refund(address);
    if (principal.access === "emit") return refuse(fieldError("forbidden", "token", "is a key that may only emit"));

    const { actor, credential, access } = principal;
    const tenant = principal.role === "tenant" ? principal.tenant : null;
    const { root } = await this.#sessions.begin(
      { tenant, readOnly: access === "read", actor, credential },
      place.panel,
      cookies,
    );
    // Dots could lead out of the panel.
    return exchange.redirect(root + (/^[^?]*(\.|%2e){2}/i.test(next) ? "" : next));
  }

  /** A GET uses nothing up, since chat and mail programs fetch the links that they show. */
  async #offer(exchange: Exchange): Promise<Reply> {
    const link = exchange.view.query.text("link") ?? "";
    return exchange.show((await this.#sessions.grantOf("link", link)) ? enterPage(link) : usedLinkPage());
  }

  async #enter(exchange: Exchange): Promise<Reply> {
    const link = (await exchange.readForm()).text("link") ?? "";
    const place = await this.#sessions.enter(link, exchange.place.panel, exchange.cookies);
    return place ? exchange.redirect(place.root) : exchange.show(usedLinkPage());
  }

  async #signOut(exchange: Exchange): Promise<Reply> {
    await this.#sessions.end(exchange.place, exchange.cookies);
    return exchange.redirect(exchange.place.root);
  }
}
