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
const ENDED = new Error("The exchange has ended");

export interface ExchangeHost {
  clock: Clock;
  connectionsOf(identity: Identity): Connections;
  active: Roster<Exchange>;
}

type Controller = Dispatcher.DispatchController;
type ResponseHeaders = Record<string, string | string[] | undefined>;

/** undici reads a header as Latin-1, and servers that send more than ASCII send UTF-8. */
function firstValue(headers: ResponseHeaders, name: string): string | undefined {
  const [value] = [headers[name]].flat();
  return value && Buffer.from(value, "latin1").toString();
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
  #controller: Controller | undefined;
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
      const stage = this.#controller ? "waiting for an answer" : "connecting";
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
    this.#controller?.abort(ENDED);
  }

  onRequestStart(controller: Controller): void {
    if (this.#done) controller.abort(ENDED);
    else this.#controller = controller;
  }

  onResponseStarted(): void {
    this.#mayResend = false;
  }

  onResponseStart(_: Controller, status: number, headers: ResponseHeaders): void {
    if (status >= 200) this.#status = status;
    if (status >= 300) {
      this.#retryAfter = firstValue(headers, "retry-after");
      this.#location = firstValue(headers, "location");
    }
  }

  onResponseData(_: Controller, chunk: Buffer): void {
    const room = this.#post.keep - this.#received;
    if (room > 0) this.#chunks.push(chunk.subarray(0, room));
    this.#received += chunk.length;
    if (this.#received > MAX_DRAINED_BYTES) this.end();
  }

  onResponseEnd(): void {
    this.#connections.giveBack(this.#post.origin, this.#client);
    this.#finish();
  }

  onResponseError(_: Controller, error: Error): void {
    if (this.#done) return;
    this.#controller = undefined;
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
