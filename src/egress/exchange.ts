import type { Client, Dispatcher } from "undici";
import type { Roster } from "../memory/roster.js";
import type { Cancel, Clock } from "../time/clock.js";
import { formatDuration } from "../time/duration.js";
import type { Connections } from "./connections.js";
import { endedUsedSocket } from "./connector.js";
import { type Failure, toFailure } from "./failure.js";
import type { Answer, Identity, Post } from "./transport.js";

/** Reading a response to its end keeps the connection. Past this size a new connection is cheaper. */
const MAX_DRAINED_BYTES: number = 64 * 1024;
const NO_BODY: Buffer = Buffer.alloc(0);

export interface ExchangeHost {
  clock: Clock;
  connectionsOf(identity: Identity): Connections;
  active: Roster<Exchange>;
}

function rawHeader(headers: Buffer[], name: string): string | undefined {
  const index = headers.findIndex((each, at) => at % 2 === 0 && each.toString("latin1").toLowerCase() === name);
  return index === -1 ? undefined : headers[index + 1]?.toString();
}

/**
 * One POST, on undici's lowest-level interface. undici has no overall deadline, and ignores an abort while it is still
 * connecting, so the deadline is kept here and a request that connects too late is stopped before it is written.
 */
export class Exchange implements Dispatcher.DispatchHandler {
  place = 0;
  readonly #host: ExchangeHost;
  readonly #post: Post;
  readonly #resolve: (answer: Answer) => void;
  readonly #cancelDeadline: Cancel;
  readonly #chunks: Buffer[] = [];
  readonly #connections: Connections;
  #client: Client;
  #abort: ((error?: Error) => void) | undefined;
  #status: number | undefined;
  #retryAfter: string | undefined;
  #location: string | undefined;
  #received = 0;
  #mayResend = true;
  #done = false;

  constructor(host: ExchangeHost, post: Post, resolve: (answer: Answer) => void) {
    this.#host = host;
    this.#post = post;
    this.#resolve = resolve;
    this.#cancelDeadline = host.clock.after(post.timeout, () => {
      const stage = this.#abort ? "waiting for an answer" : "connecting";
      this.end({
        code: "timeout",
        message: `Timed out after ${formatDuration(Math.round(post.timeout))} while ${stage}`,
      });
    });
    host.active.add(this);
    this.#connections = host.connectionsOf(post.identity);
    this.#client = this.#connections.take(post.origin);
    this.#dispatch();
  }

  /** Ends it now. `failure` is the outcome unless a status has come. */
  end(failure?: Failure): void {
    this.#finish(failure);
    this.#abort?.();
  }

  onConnect(abort: (error?: Error) => void): void {
    if (this.#done) abort();
    else this.#abort = abort;
  }

  onResponseStarted(): void {
    this.#mayResend = false;
  }

  onHeaders(status: number, headers: Buffer[]): boolean {
    if (status >= 200) this.#status = status;
    if (status >= 300) {
      this.#retryAfter = rawHeader(headers, "retry-after");
      this.#location = rawHeader(headers, "location");
    }
    return true;
  }

  onData(chunk: Buffer): boolean {
    const room = this.#post.keep - this.#received;
    if (room > 0) this.#chunks.push(chunk.subarray(0, room));
    this.#received += chunk.length;
    if (this.#received > MAX_DRAINED_BYTES) this.end();
    return true;
  }

  onComplete(): void {
    this.#connections.giveBack(this.#post.origin, this.#client);
    this.#finish();
  }

  onError(error: Error): void {
    if (this.#done) return;
    this.#abort = undefined;
    // A peer may close an idle connection just as a request goes out on it. That is no fault of the endpoint.
    if (this.#mayResend && endedUsedSocket(error)) {
      this.#mayResend = false;
      this.#client = this.#connections.fresh(this.#post.origin);
      this.#dispatch();
    } else {
      this.#finish(toFailure(error));
    }
  }

  #dispatch(): void {
    const { path, headers, body } = this.#post;
    this.#client.dispatch({ path, method: "POST", headers, body, blocking: false }, this);
  }

  #finish(failure?: Failure): void {
    if (this.#done) return;
    this.#done = true;
    this.#cancelDeadline();
    this.#host.active.delete(this);
    if (this.#status === undefined) {
      this.#resolve({ failure: failure as Failure });
      return;
    }
    const body = this.#chunks.length === 0 ? NO_BODY : Buffer.concat(this.#chunks);
    this.#resolve({ status: this.#status, body, retryAfter: this.#retryAfter, location: this.#location });
  }
}
