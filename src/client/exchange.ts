import { type ErrorCode, type FieldError, fieldErrors, HookyardError, messageOf } from "../errors/hookyard-error.js";
import { renameField, toCamelCase } from "../input/case.js";
import { isObject, parseJson } from "../input/json.js";
import { formatDuration, SECOND } from "../time/duration.js";
import type { CheckedOptions } from "./options.js";
import type { Answer } from "./send.js";

export interface ApiRequest<Value> {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  /** With its query. */
  path: string;
  body?: string | undefined;
  signal?: AbortSignal | undefined;
  /** Throws if the answer is not one of ours. */
  read(answer: Answer): Value;
}

export interface Failure {
  error: HookyardError;
  /** `untouched`: the server certainly did nothing. `unknown`: it may have done it. `final`: no use in trying again. */
  effect: "untouched" | "unknown" | "final";
  /** Milliseconds that the server asked us to wait. */
  retryAfter?: number | undefined;
}

/** How Node and Bun say that no connection was made. */
const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|(UND_ERR_)?CONNECT_TIMEOUT|ConnectionRefused)$/;

function retryAfterOf({ header }: Answer): number | undefined {
  const text = header("retry-after") ?? "";
  const ms = /^\d+$/.test(text) ? Number(text) * SECOND : Date.parse(text) - Date.now();
  return Number.isNaN(ms) ? undefined : ms;
}

function problemIn({ bytes, header }: Answer): HookyardError | undefined {
  if (!header("content-type")?.startsWith("application/problem+json")) return undefined;
  let problem: unknown;
  try {
    problem = parseJson(bytes);
  } catch {
    return undefined;
  }
  if (!isObject(problem) || typeof problem.code !== "string") return undefined;
  const code = problem.code as ErrorCode;
  if (!Array.isArray(problem.errors)) return new HookyardError(code, String(problem.detail));
  return fieldErrors(
    code,
    problem.errors.map(({ field, message }: FieldError) => ({ field: renameField(`${field}`, toCamelCase), message })),
  );
}

/** Its body is left out: a proxy's error page may echo the request's headers. */
function badAnswer(what: string, { status, header }: Answer): HookyardError {
  const location = header("location");
  const hint = location ? `It redirects to ${location}; use that address in url` : "Is url right, with its prefix?";
  const message = `${what} got status ${status}, in an answer that is not Hookyard's`;
  if (status === 429) return new HookyardError("too_many_requests", message);
  return new HookyardError("bad_answer", status < 500 ? `${message}. ${hint}` : message);
}

function noAnswer(what: string, error: unknown): Failure {
  const cause = ((error as Error | undefined)?.cause ?? error) as { code?: string } | undefined;
  const reason = cause instanceof AggregateError ? cause.code : messageOf(cause);
  return {
    // Without the cause, which can hold what the other end sent.
    error: new HookyardError("no_answer", `${what} got no answer: ${reason}`),
    effect: NOT_CONNECTED.test(String(cause?.code)) ? "untouched" : "unknown",
  };
}

/** One try. It rejects only when the request's signal aborts. */
export async function exchange<Value>(
  { base, token, timeout, send }: CheckedOptions,
  { method, path, body, signal, read }: ApiRequest<Value>,
): Promise<{ value: Value } | Failure> {
  signal?.throwIfAborted();
  const what = `${method} ${base}${path.split("?")[0]}`;
  const ending = new AbortController();
  const abort = (): void => ending.abort();
  const timer = setTimeout(() => ending.abort(new Error(`none came within ${formatDuration(timeout)}`)), timeout);
  signal?.addEventListener("abort", abort);
  let answer: Answer;
  try {
    const headers = { authorization: `Bearer ${token.reveal()}`, ...(body && { "content-type": "application/json" }) };
    answer = await send(base + path, { method, headers, body, signal: ending.signal });
  } catch (error) {
    signal?.throwIfAborted();
    return noAnswer(what, ending.signal.reason ?? error);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }

  const { status } = answer;
  if (status < 200 || status > 299) {
    // A 5xx can follow a commit, as when the database's answer was lost.
    const effect = status === 429 || status === 408 ? "untouched" : status >= 500 ? "unknown" : "final";
    const error = problemIn(answer) ?? badAnswer(what, answer);
    return { error, effect, retryAfter: retryAfterOf(answer) };
  }
  try {
    return { value: read(answer) };
  } catch {
    return { error: badAnswer(what, answer), effect: "final" };
  }
}
