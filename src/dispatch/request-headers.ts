import {
  EVENT_HEADER,
  ID_HEADER,
  NEXT_SIGNATURE_HEADER,
  SIGNATURE_HEADER,
  STANDARD_ID_HEADER,
  STANDARD_SIGNATURE_HEADER,
  STANDARD_TIMESTAMP_HEADER,
  TIMESTAMP_HEADER,
} from "../signing/headers.js";
import { signEd25519, signStandard, signTimestamped } from "../signing/sign.js";
import type { Content } from "../store/subjects/messages.js";
import type { Signer, Target } from "./target.js";

const DEFAULTS: [string, string][] = [
  ["content-type", "application/json"],
  ["user-agent", "Hookyard"],
];
const FLAT_DEFAULTS: string[] = DEFAULTS.flat();

/** Framing, routing and our own signatures: neither a subscription nor a forwarded request may set these. */
export function isReservedHeader(name: string): boolean {
  return /^(host|content-length|content-encoding|transfer-encoding|connection|keep-alive|upgrade|expect|te|trailer|proxy-.*|webhook-(id|timestamp|signature)|x-webhook-(id|event|timestamp|signature(-next)?))$/i.test(
    name,
  );
}

/** The subscription's own headers win over those that came with the message, and both over the defaults. */
function plainHeaders(target: Target, content: Content, accessToken: string | undefined): string[] {
  if (content.headers === null && target.headers.size === 0 && accessToken === undefined) return FLAT_DEFAULTS.slice();
  const carried = Object.entries<string>(JSON.parse(content.headers ?? "{}")).filter(
    ([name]) => !isReservedHeader(name),
  );
  const headers = new Map([...DEFAULTS, ...carried, ...target.headers]);
  if (accessToken !== undefined) headers.set("authorization", `Bearer ${accessToken}`);
  return [...headers].flat();
}

/** Names and values in turn, signed for an attempt at `now`. */
export function requestHeaders(
  target: Target,
  deliveryId: string,
  content: Content,
  now: number,
  accessToken?: string,
): string[] {
  const { id, type, bytes } = content;
  const timestamp = String(Math.floor(now / 1000));
  const signers = target.signers.filter(({ expiresAt }) => expiresAt > now);
  let standard = "";
  for (const { standardKey, privateKey } of signers) {
    standard += (standard && " ") + signStandard(standardKey, id, timestamp, bytes);
    if (privateKey) standard += ` ${signEd25519(privateKey, id, timestamp, bytes)}`;
  }
  const headers = plainHeaders(target, content, accessToken);
  headers.push(ID_HEADER, deliveryId, TIMESTAMP_HEADER, timestamp);
  // A provider's event type can be any text, and a header cannot.
  headers.push(EVENT_HEADER, type.replace(/[^\x20-\x7e]+/g, encodeURIComponent));
  // This header has room for one signature, so it stays with the secret that receivers have had longest.
  headers.push(SIGNATURE_HEADER, signTimestamped((signers.at(-1) as Signer).key, timestamp, bytes));
  if (signers.length > 1)
    headers.push(NEXT_SIGNATURE_HEADER, signTimestamped((signers[0] as Signer).key, timestamp, bytes));
  headers.push(STANDARD_ID_HEADER, id, STANDARD_TIMESTAMP_HEADER, timestamp, STANDARD_SIGNATURE_HEADER, standard);
  return headers;
}
