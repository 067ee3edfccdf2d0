import type { Receipt } from "../accept/committer.js";
import type { Context } from "../access/context.js";
import { HookyardError, hasCode, messageOf } from "../errors/hookyard-error.js";
import { type Examined, examine } from "../providers/examine.js";
import { calledUrl, ProviderRequest } from "../providers/provider-request.js";
import type { Found, ProviderReply } from "../providers/scheme.js";
import type { AnyRequest } from "../signing/read-body.js";
import type { NewMessage } from "../store/engine.js";
import type { DeclaredSources } from "./declared-sources.js";
import { explain } from "./hints.js";
import { Intake } from "./intake.js";
import { keptHeaders } from "./kept-headers.js";
import type { RejectionLog, Sender } from "./rejection-log.js";
import type { LiveSource, Sources } from "./sources.js";
import { requireIdAndType, toSubmission } from "./submission.js";
import { VerificationTokens } from "./verification-tokens.js";

export interface InboundRequest extends Sender {
  method: string;
  raw: AnyRequest;
  /** Names in lower case. */
  headers: [name: string, value: string][];
  /** Where the outside world reaches our routes, and what follows that. */
  publicBase: string;
  path: string;
  search: string;
}

const JSON_HEADERS = { "content-type": "application/json", "cache-control": "no-store" };

function invalidSignature(): HookyardError {
  return new HookyardError("invalid_signature", "The request's signature is not valid");
}

function urlOf({ publicUrl }: LiveSource, { publicBase, path, search, raw }: InboundRequest): string {
  if (publicUrl) return calledUrl(publicUrl, search);
  // Routing ignores a slash at the end, and a signature does not.
  return publicBase + path + (/^[^?]*\/(\?|$)/.test(raw.url ?? "") ? "/" : "") + search;
}

/** Verifies a source's request, stores its events and only then answers. */
export class Receiver {
  readonly #context: Context;
  readonly #sources: Sources;
  readonly #declared: DeclaredSources;
  readonly #rejections: RejectionLog;
  readonly #intake: Intake;
  readonly #tokens: VerificationTokens;

  constructor(context: Context, sources: Sources, declared: DeclaredSources, rejections: RejectionLog) {
    this.#context = context;
    this.#sources = sources;
    this.#declared = declared;
    this.#rejections = rejections;
    this.#intake = new Intake(context.clock);
    this.#tokens = new VerificationTokens(context, sources);
  }

  /** Undefined for a GET to a source whose provider sends none. */
  async receive(key: string, request: InboundRequest): Promise<ProviderReply | undefined> {
    if (!this.#declared.isApplied) await this.#declared.ensure();
    const cached = this.#sources.cached(key);
    let source = cached ?? (await this.#sources.load(key));
    if (request.method !== "POST" && !source.scheme.takesGet) return undefined;

    const body = await this.#read(source, request);
    const seen = new ProviderRequest(request.method, () => urlOf(source, request), request.header, body);
    let examined = this.#examine(source, seen);
    // A secret that was just saved on another replica must not lose an event: some providers never retry.
    if (cached && (examined.refusal === "wrong_signature" || !source.active)) {
      source = await this.#sources.load(key).catch(() => cached);
      if (source.version !== cached.version) examined = this.#examine(source, seen);
    }

    const { refusal, handshake, events } = examined;
    if (refusal) {
      this.#rejections.add(source.id, refusal, request, () =>
        explain(refusal, source, seen, this.#context.clock.now()),
      );
      throw invalidSignature();
    }
    if (!source.active) {
      this.#rejections.add(source.id, "inactive", request, () => "The source is not active.");
      throw new HookyardError("source_inactive", "This source is not active");
    }
    if (!handshake) return this.#store(source, request, seen, events);
    if (handshake.verificationToken) await this.#tokens.offer(source.id, handshake.verificationToken);
    return handshake;
  }

  #examine({ scheme, secrets, verifyToken }: LiveSource, seen: ProviderRequest): Examined {
    return examine(scheme, seen, secrets, verifyToken ?? undefined, this.#context.clock.now());
  }

  #read(source: LiveSource, request: InboundRequest): Promise<Buffer> {
    const maxBytes = Math.max(source.scheme.maxBody ?? 0, this.#context.settings.maxPayload);
    return this.#intake.read(request.raw, maxBytes).catch((error: unknown) => {
      const reason = hasCode(error, "payload_too_large") ? "too_large" : "unread_body";
      const remedy = reason === "too_large" ? ". The setting maxPayload raises that." : "";
      this.#rejections.add(source.id, reason, request, () => messageOf(error) + remedy);
      throw error;
    });
  }

  async #store(
    source: LiveSource,
    request: InboundRequest,
    seen: ProviderRequest,
    events: Found[],
  ): Promise<ProviderReply> {
    const { acceptor, clock, store } = this.#context;
    const { requires, reply, extraHeaders } = source.scheme;
    try {
      if (requires) requireIdAndType(requires, seen, events[0] as Found);
    } catch (error) {
      this.#rejections.add(source.id, "invalid_event", request, () => messageOf(error));
      throw error;
    }
    const headers = keptHeaders(request.headers, source, extraHeaders?.(seen));
    const submission = toSubmission(source, seen.body, events, headers, clock.now());
    const { nonce } = events[0] as Found;
    if (nonce) submission.before = store.events.spendNonce(nonce, submission.messages[0] as NewMessage);
    const receipts = await acceptor.submit(submission).catch((error: unknown) => {
      if (!hasCode(error, "idempotency_conflict")) throw error;
      this.#rejections.add(source.id, "reused_token", request, () => "Its signature was copied from another event.");
      throw invalidSignature();
    });
    if (reply) return reply;

    const first = receipts[0] as Receipt;
    const fresh = receipts.findIndex(({ duplicate }) => !duplicate);
    const answer =
      fresh === -1
        ? { id: first.serial, status: "already_processed" }
        : { id: receipts[fresh]?.serial, event_type: submission.messages[fresh]?.type, status: "processed" };
    // Several providers count anything but 200 as a failure.
    return { status: requires && fresh !== -1 ? 201 : 200, headers: JSON_HEADERS, body: JSON.stringify(answer) };
  }
}
