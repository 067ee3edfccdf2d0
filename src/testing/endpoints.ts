import type { Answer, Post, Transport } from "../egress/transport.js";
import { fieldError, messageOf } from "../errors/hookyard-error.js";
import { parseJson } from "../input/json.js";
import { EVENT_HEADER, ID_HEADER, STANDARD_ID_HEADER } from "../signing/headers.js";
import type { Clock } from "../time/clock.js";
import { formatDuration } from "../time/duration.js";

/** One attempt's request. */
export interface SentRequest {
  url: string;
  type: string;
  messageId: string;
  deliveryId: string;
  /** By the kit's clock. Give it to a verifier as `now`. */
  at: Date;
  /** Milliseconds since the kit was made, by its clock. */
  elapsed: number;
  /** In lower case. */
  headers: Record<string, string>;
  body: Buffer;
  json<Payload = unknown>(): Payload;
  /** A new web `Request` each time, for `hookyard/verify` or a receiver of your own. */
  request(): Request;
}

/** A status, a whole response, no answer until the attempt's timeout, or a refused connection. */
export type EndpointAnswer = number | Response | "timeout" | "refused";

/** A function that throws answers 500, as a server would. */
export type ScriptedAnswer = EndpointAnswer | ((sent: SentRequest) => EndpointAnswer | Promise<EndpointAnswer>);

const REFUSED: Answer = { failure: { code: "connect", message: "Could not connect: the connection was refused" } };
const INTERRUPTED: Answer = { failure: { code: "interrupted", message: "Hookyard stopped before an answer came" } };
const ACCESS_TOKEN = JSON.stringify({ access_token: "test-access-token", token_type: "Bearer", expires_in: 3600 });

function isScripted(answer: unknown): boolean {
  if (typeof answer === "number") return Number.isInteger(answer) && answer >= 200 && answer <= 599;
  return answer instanceof Response || typeof answer === "function" || answer === "timeout" || answer === "refused";
}

function headersOf({ headers }: Post): Headers {
  const all = new Headers();
  for (let at = 0; at < headers.length; at += 2) all.append(headers[at] as string, headers[at + 1] as string);
  return all;
}

async function toAnswer(answer: Exclude<EndpointAnswer, "timeout">, keep: number): Promise<Answer> {
  if (answer === "refused") return REFUSED;
  if (typeof answer === "number") return { status: answer, body: Buffer.alloc(0) };
  return {
    status: answer.status,
    // A clone, since the last answer of a script is given again and again.
    body: Buffer.from(await answer.clone().arrayBuffer()).subarray(0, keep),
    retryAfter: answer.headers.get("retry-after") ?? undefined,
    location: answer.headers.get("location") ?? undefined,
  };
}

/** Stands in for the network: records each request, and answers it from its URL's script. */
export class Endpoints implements Transport {
  readonly sent: SentRequest[] = [];
  /** Requests that wait for nothing but their timeout. */
  timingOut = 0;
  readonly #clock: Clock;
  readonly #scripts = new Map<string, ScriptedAnswer[]>();
  readonly #inFlight = new Set<(answer: Answer) => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  script(url: string, answers: ScriptedAnswer[]): void {
    const parsed = URL.parse(url);
    if (!parsed) throw fieldError("invalid_input", "url", "must be a subscription's URL");
    if (answers.length === 0 || !answers.every(isScripted))
      throw fieldError("invalid_input", "answers", 'must be statuses, Responses, "timeout", "refused" or functions');
    this.#scripts.set(parsed.origin + parsed.pathname + parsed.search, answers);
  }

  async check(): Promise<void> {}

  async post(post: Post): Promise<Answer> {
    const headers = headersOf(post);
    // The only other request that Hookyard makes is for an OAuth2 token.
    if (!headers.has(ID_HEADER)) return { status: 200, body: Buffer.from(ACCESS_TOKEN) };
    const sent = this.#record(post, headers);
    const { promise: ended, resolve: end } = Promise.withResolvers<Answer>();
    const message = `Timed out after ${formatDuration(Math.round(post.timeout))} while waiting for an answer`;
    const cancel = this.#clock.after(post.timeout, () => end({ failure: { code: "timeout", message } }));
    this.#inFlight.add(end);
    this.#next(sent)
      .then(async (answer) => {
        if (answer !== "timeout") return end(await toAnswer(answer, post.keep));
        this.timingOut++;
        await ended;
        this.timingOut--;
      })
      .catch((error: unknown) => end({ status: 500, body: Buffer.from(messageOf(error)) }));
    return ended.finally(() => {
      cancel();
      this.#inFlight.delete(end);
    });
  }

  async close(): Promise<void> {
    for (const end of this.#inFlight) end(INTERRUPTED);
  }

  async #next(sent: SentRequest): Promise<EndpointAnswer> {
    const script = this.#scripts.get(sent.url) ?? [];
    const answer = (script.length > 1 ? script.shift() : script[0]) ?? 200;
    return typeof answer === "function" ? answer(sent) : answer;
  }

  #record(post: Post, headers: Headers): SentRequest {
    const [url, body] = [post.origin + post.path, Buffer.from(post.body)];
    const sent: SentRequest = {
      url,
      type: headers.get(EVENT_HEADER) ?? "",
      messageId: headers.get(STANDARD_ID_HEADER) ?? "",
      deliveryId: headers.get(ID_HEADER) ?? "",
      at: new Date(this.#clock.now()),
      elapsed: this.#clock.elapsed(),
      headers: Object.fromEntries(headers),
      body,
      json: <Payload>() => parseJson(body) as Payload,
      request: () => new Request(url, { method: "POST", headers, body }),
    };
    this.sent.push(sent);
    return sent;
  }
}
