import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";
import { HookyardError, messageOf } from "../errors/hookyard-error.js";
import type { Settings } from "../settings/settings.js";
import { type AnyRequest, BodyConsumedError, headerOf, isWebRequest, readBody } from "../signing/read-body.js";
import type { Incoming } from "./exchange.js";

/** A request for one of our routes. */
export class RouteRequest {
  readonly method: string;
  readonly raw: AnyRequest;
  /** The prefix that we are served under. */
  readonly base: string;
  /** Below `base`, still percent-encoded, with no slash at its end. */
  readonly path: string;
  /** With its `?`, or empty. */
  readonly search: string;
  readonly #settings: Settings;

  private constructor({ method, request }: Incoming, settings: Settings, base: string, path: string, search: string) {
    this.method = method;
    this.raw = request;
    this.base = base;
    this.path = path.slice(base.length).replace(/\/$/, "");
    this.search = search;
    this.#settings = settings;
  }

  /** Undefined if the request is not under our prefix. */
  static of(incoming: Incoming, settings: Settings): RouteRequest | undefined {
    const { target, mountPath = "" } = incoming;
    const queryAt = target.indexOf("?");
    const [path, search] = queryAt === -1 ? [target, ""] : [target.slice(0, queryAt), target.slice(queryAt)];
    // `basePath` may be the whole prefix, or what follows the framework's.
    const prefixes = settings.basePath ? [mountPath + settings.basePath, settings.basePath] : [mountPath];
    const base = prefixes.find((prefix) => path.startsWith(prefix) && (path[prefix.length] ?? "/") === "/");
    return base === undefined ? undefined : new RouteRequest(incoming, settings, base, path, search);
  }

  header = (name: string): string | undefined => headerOf(this.raw, name);

  body = async (maxBytes: number): Promise<Buffer> => {
    const body = await readBody(this.raw, maxBytes).catch((error: unknown) => {
      throw new HookyardError(
        error instanceof BodyConsumedError ? "body_consumed" : "invalid_request",
        messageOf(error),
      );
    });
    if (!body) throw new HookyardError("payload_too_large", `The body must have at most ${maxBytes} bytes`);
    return body;
  };

  /** The scheme and host that the client used, as far as we are told. */
  get origin(): string {
    const { raw } = this;
    const own = isWebRequest(raw) ? new URL(raw.url) : undefined;
    const encrypted = own
      ? own.protocol === "https:"
      : ((raw as IncomingMessage).socket as TLSSocket | undefined)?.encrypted;
    const protocol = this.#forwarded("x-forwarded-proto") ?? (encrypted ? "https" : "http");
    const host = this.#forwarded("x-forwarded-host") ?? this.header("host") ?? own?.host;
    return URL.parse(`${protocol === "https" ? "https" : "http"}://${host}`)?.origin ?? "http://localhost";
  }

  /** Where the outside world reaches our routes. */
  get publicBase(): string {
    return this.#settings.publicUrl ?? this.origin + this.base;
  }

  /** Undefined where the host does not tell. */
  get clientAddress(): string | undefined {
    return this.#forwarded("x-forwarded-for") ?? (isWebRequest(this.raw) ? undefined : this.raw.socket?.remoteAddress);
  }

  /** Names in lower case. */
  get headers(): [name: string, value: string][] {
    if (isWebRequest(this.raw)) return [...this.raw.headers];
    const { headers } = this.raw;
    return Object.keys(headers)
      .filter((name) => name[0] !== ":")
      .map((name) => [name, String(headers[name])]);
  }

  /** As a web `Request`, for code that wants one. It has no body unless one is given. */
  toWeb(body?: Buffer): Request {
    return new Request(`${this.origin}${this.base}${this.path}${this.search}`, {
      method: this.method,
      headers: this.headers,
      body,
    });
  }

  /** The last value, which is the one that the nearest proxy wrote. */
  #forwarded(name: string): string | undefined {
    return this.#settings.trustProxy ? this.header(name)?.split(",").at(-1)?.trim() : undefined;
  }
}
