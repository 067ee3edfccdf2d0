import { createHash } from "node:crypto";
import type { ServedSource } from "../../client/index.js";
import { hasCode } from "../../errors/hookyard-error.js";
import { schemeOf } from "../../providers/registry.js";
import { newCredentials, type SignedProviderRequest } from "../../providers/sign-provider.js";
import { formatDuration, SECOND } from "../../time/duration.js";
import { timeOf } from "../arguments.js";
import { CommandError, EXIT } from "../exit.js";
import { bodyLines, logLine } from "../output/layout.js";
import { type Formatted, note, report } from "../output/terminal.js";
import type { Connection } from "../remote/connect.js";
import { type EventHead, eventFeed } from "../remote/event-feed.js";
import { Follower } from "../remote/follower.js";
import { pause, poll } from "../remote/polling.js";
import { untilStopped } from "../signals.js";
import { type LocalAnswer, send, signFor } from "./as-provider.js";
import { bookmarkPath, readBookmark, writeBookmark } from "./bookmark.js";

export interface ForwardOptions extends Formatted {
  source: string;
  forwardTo: string;
  secret?: string;
  keepSignature?: boolean;
  publicUrl?: string;
  since?: string;
  state?: string;
  timeout?: number;
}

/** The status is null where the application took the request, and did not answer in time. */
type Outcome = Omit<LocalAnswer, "status"> & { status: number | null };

const DEFAULT_TIMEOUT: number = 30 * SECOND;
/** After Ctrl-C, how long the application has to answer, so that the next run need not send that event again. */
const LAST_ANSWER: number = 3 * SECOND;

/** The provider's own signature may be stale, be for another URL or not be stored, so by default a new one replaces it. */
function requestFor(
  source: ServedSource,
  options: ForwardOptions,
  signingKey: string,
  event: Pick<EventHead, "headers">,
  body: Uint8Array,
): SignedProviderRequest {
  const { "hookyard-data-id": dataId, ...headers } = event.headers;
  const url = new URL(options.forwardTo);
  // Mercado Pago signs this part of its query.
  if (dataId !== undefined) url.searchParams.set("data.id", decodeURIComponent(dataId));
  const scheme = source.scheme ?? undefined;
  if (options.keepSignature) return { method: "POST", url: url.href, headers, body: Buffer.from(body) };
  for (const name of schemeOf(source.provider, scheme).signature.headers) delete headers[name];
  return signFor(source.provider, { signingKey, url: url.href, body, headers, scheme }, options.publicUrl);
}

/** Without its signature, the application would refuse each event, and it would still count as forwarded. */
function requireSignature(source: ServedSource, { id, headers }: EventHead): void {
  const names = schemeOf(source.provider, source.scheme ?? undefined).signature.headers;
  if (names.length === 0 || names.some((name) => name in headers)) return;
  const why = "only an admin token gets it, and one that is the secret itself is not stored";
  throw new CommandError("failed", `Event ${id} came without its signature: ${why}. Leave out --keep-signature`);
}

/**
 * Tries until the application answers, as it may be restarting. One that hangs has the request, and would only get
 * copies of it. Gives undefined if the command is stopped first.
 */
async function deliver(
  sign: () => SignedProviderRequest,
  timeout: number,
  stopping: AbortSignal,
): Promise<Outcome | undefined> {
  const givingUp = new AbortController();
  const giveUpSoon = (): void => void setTimeout(() => givingUp.abort(), LAST_ANSWER).unref();
  stopping.addEventListener("abort", giveUpSoon);
  try {
    for (let tries = 0; !stopping.aborted; tries++) {
      const late = AbortSignal.timeout(timeout);
      try {
        return await send(sign(), AbortSignal.any([givingUp.signal, late]));
      } catch (error) {
        if (!(error instanceof CommandError) || error.exitCode !== EXIT.unreachable) throw error;
        if (late.aborted)
          return { status: null, body: `No answer within ${formatDuration(timeout)}`, durationMs: timeout };
        if (tries === 0 && !stopping.aborted) note(`${error.message}. Events wait until it answers.`);
        await pause(stopping);
      }
    }
    return undefined;
  } finally {
    stopping.removeEventListener("abort", giveUpSoon);
  }
}

/** The events of a batch came in one request, which is forwarded once. */
function requestKey({ id, batched, receivedAt }: EventHead, body: Uint8Array): string {
  return batched ? `${receivedAt.getTime()} ${createHash("sha256").update(body).digest("base64url")}` : String(id);
}

/** Pulls a source's events from the server, and sends each to a local application as its provider did. */
export async function forward(connection: Connection, options: ForwardOptions): Promise<void> {
  const { client } = connection;
  const { timeout = DEFAULT_TIMEOUT } = options;
  const since = options.since === undefined ? undefined : await timeOf("--since", options.since);
  const source = await client.getSource(options.source);
  const of = `source ${source.id} of ${source.createdAt.toISOString()} at ${new URL(connection.url).host}`;
  const path = options.state ?? bookmarkPath(of, options.forwardTo);
  const bookmark = await readBookmark(path, of);
  const credentials =
    bookmark?.credentials ?? (options.secret ? undefined : newCredentials(source.provider, source.scheme ?? undefined));
  const signingKey = options.secret || (credentials?.signingKey as string);
  // A secret that cannot sign is refused now, not at the first event.
  requestFor(source, options, signingKey, { headers: {} }, Buffer.from("{}"));

  const stopping = untilStopped();
  const feed = eventFeed(connection, source.id, stopping);
  const follower =
    bookmark && !since ? new Follower(feed, bookmark.place) : await Follower.start(feed, since?.getTime());
  const save = (): Promise<void> => writeBookmark(path, { of, place: follower.place, credentials });
  await save();
  if (!options.secret && !options.keepSignature)
    note(`Your application verifies with this local secret: ${credentials?.secret}`);
  const start = since ? `since ${options.since}` : bookmark ? "from where the last run stopped" : "from now on";
  note(`Forwarding the events of ${source.name} to ${options.forwardTo}, ${start}. Ctrl-C stops.`);

  async function bodyOf({ id }: EventHead): Promise<Uint8Array | undefined> {
    return client.getEventBody(id, { signal: stopping }).catch((error: unknown) => {
      if (!hasCode(error, "payload_erased", "not_found")) throw error;
      note(`Skipped event ${id}: ${error.message}`);
      return undefined;
    });
  }

  await poll(stopping, async () => {
    for await (const event of follower.unseen()) {
      const body = await bodyOf(event);
      let answer: Outcome | undefined;
      const key = body && requestKey(event, body);
      if (key && !follower.has(key)) {
        if (options.keepSignature) requireSignature(source, event);
        answer = await deliver(() => requestFor(source, options, signingKey, event, body), timeout, stopping);
        if (!answer) return;
      }
      if (key) follower.see(event, key);
      follower.see(event);
      await save();
      if (!answer) continue;
      const { id, eventId, eventType, batched } = event;
      const { status, durationMs } = answer;
      const isFailure = status === null || status >= 300;
      report(options, { id, eventId, eventType, batched, status, durationMs }, [
        logLine(
          new Date(),
          status ?? "timeout",
          `event ${id}`,
          eventType,
          eventId,
          batched ? "with its batch" : null,
          `${durationMs} ms`,
        ),
        ...(isFailure ? bodyLines(answer.body).slice(0, 5) : []),
      ]);
      // Trying again would hold up every later event behind one that the application cannot handle.
      if (isFailure && !options.json)
        note(`To send event ${id} and later ones again, restart with --since ${event.receivedAt.toISOString()}`);
    }
  });
}
