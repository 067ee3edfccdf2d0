import { fieldError } from "../errors/hookyard-error.js";
import { Secret } from "../secrets/secret.js";
import { DAY, type Duration, parseDuration } from "../time/duration.js";
import { type Fetch, type Send, sendWith } from "./send.js";

export interface ClientOptions {
  /** Where the API is served, with its prefix if it has one. Required; undefined is typed for `process.env`. */
  url: string | URL | undefined;
  /** The admin token or an API key. Required. */
  token: string | Secret | undefined;
  /** For each try, up to the answer's last byte: 30 s by default. A call's `signal` bounds all of its tries. */
  timeout?: Duration;
  /** Tries after the first: 4 by default. */
  retries?: number;
  /** Makes the requests. By default Node's global HTTP agents do, and elsewhere the global `fetch`. */
  fetch?: Fetch;
}

export interface CheckedOptions {
  /** With no slash at its end. */
  base: string;
  token: Secret;
  timeout: number;
  retries: number;
  send: Send;
}

/** Never with the value, which may be a secret in the wrong place. */
function refuse(option: string, message: string): never {
  throw fieldError("invalid_options", option, message);
}

function baseOf(given: ClientOptions["url"]): string {
  const text = String(given ?? "").trim();
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    refuse("url", "must be the server's address with its scheme, such as http://127.0.0.1:8470");
  const { origin, pathname, username, password, search } = new URL(text);
  if (username || password || search) refuse("url", "must not have a user, a password or a query");
  return origin + pathname.replace(/\/+$/, "");
}

function tokenOf(given: ClientOptions["token"]): Secret {
  const text = given instanceof Secret ? given.reveal() : given;
  const token = typeof text === "string" ? text.trim() : "";
  if (!token) refuse("token", "is required: the admin token or an API key");
  // `fetch` would quote a bad header's value in its error.
  if (!/^[\x20-\x7e]+$/.test(token)) refuse("token", "must be one line of ASCII. Was it copied with something else?");
  return new Secret(token);
}

export function checkOptions(options: ClientOptions, send: Send): CheckedOptions {
  const { url, token, timeout = "30s", retries = 4, fetch, ...unknown } = options ?? {};
  for (const name of Object.keys(unknown)) refuse(name, "is not a known option");
  const ms = parseDuration(timeout ?? "");
  if (!ms || ms > DAY) refuse("timeout", 'must be a duration of up to a day, such as "30s"');
  if (!Number.isInteger(retries) || retries < 0) refuse("retries", "must be a whole number, 0 or more");
  return { base: baseOf(url), token: tokenOf(token), timeout: ms, retries, send: fetch ? sendWith(fetch) : send };
}
