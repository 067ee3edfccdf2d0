import { parseJson } from "../input/json.js";
import type { Page } from "../input/page.js";
import { MINUTE, SECOND } from "../time/duration.js";
import { type ApiRequest, exchange } from "./exchange.js";
import type { CheckedOptions } from "./options.js";
import type { Answer } from "./send.js";
import { decode, encode, encodeQuery } from "./wire.js";

export interface Abortable {
  /** Ends the call and its retries. The call then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** The library's options, as the client takes them. The actor is whoever holds the token. */
export type Remote<Options> = Options extends unknown ? Omit<Options, "actor"> & Abortable : never;

/** Await it for one page, or loop over it with `for await` for the items of this page and all that follow. */
export type Listing<Name extends string, Item> = Promise<Page<Name, Item>> & AsyncIterable<Item>;

/** `once` marks a call that would take effect twice if it were sent twice. */
export type Safety = "repeatable" | "once";

const FIRST_WAIT = 250;
const LONGEST_WAIT: number = 8 * SECOND;
/** A server that asks for more is not waited for. */
const LONGEST_RETRY_AFTER: number = MINUTE;

function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}

export function readJson<Value>({ status, bytes }: Answer): Value {
  return (status === 204 ? undefined : decode(parseJson(bytes))) as Value;
}

/** A page of some other site, where `url` is wrong, must not pass for a payload. */
function readPayload({ header, bytes }: Answer): Uint8Array {
  if (!/^application\/(json|octet-stream)/.test(header("content-type") ?? "")) throw new Error("Not a payload");
  return bytes;
}

/** What the calls are made of: requests with retries, and lists with pages. */
export class Api {
  readonly #options: CheckedOptions;

  constructor(options: CheckedOptions) {
    this.#options = options;
  }

  async request<Value>(safety: Safety, request: ApiRequest<Value>): Promise<Value> {
    for (let retries = 0; ; retries++) {
      const result = await exchange(this.#options, request);
      if ("value" in result) return result.value;
      const { error, effect, retryAfter = 0 } = result;
      const mayRepeat = effect === "untouched" || (effect === "unknown" && safety === "repeatable");
      if (!mayRepeat || retries >= this.#options.retries || retryAfter > LONGEST_RETRY_AFTER) throw error;
      const backoff = Math.min(FIRST_WAIT * 2 ** retries, LONGEST_WAIT) * (1 - Math.random() / 2);
      await sleep(Math.max(retryAfter, 0) + backoff, request.signal);
    }
  }

  async get<Value>(path: string, { signal, ...query }: Abortable = {}): Promise<Value> {
    return this.request("repeatable", {
      method: "GET",
      path: path + encodeQuery(query),
      signal,
      read: readJson<Value>,
    });
  }

  bytes(path: string, { signal }: Abortable = {}): Promise<Uint8Array> {
    return this.request("repeatable", { method: "GET", path, signal, read: readPayload });
  }

  async send<Value>(
    safety: Safety,
    method: "POST" | "PATCH" | "DELETE",
    path: string,
    { signal, ...input }: Abortable = {},
  ): Promise<Value> {
    const body = Object.keys(input).length > 0 ? JSON.stringify(encode(input)) : undefined;
    return this.request(safety, { method, path, body, signal, read: readJson<Value> });
  }

  /** `path` is a function where making it may throw, so that the listing rejects instead. */
  list<Name extends string, Item>(
    name: Name,
    path: string | (() => string),
    options: Abortable = {},
  ): Listing<Name, Item> {
    const pageAt = async (place: object): Promise<Page<Name, Item>> =>
      this.get(typeof path === "string" ? path : path(), { ...options, ...place });
    const first = pageAt({});
    return Object.assign(first, {
      async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
        for (let page = await first; ; page = await pageAt({ cursor: page.nextCursor })) {
          yield* page[name];
          if (!page.nextCursor) return;
        }
      },
    });
  }
}
