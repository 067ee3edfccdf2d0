import { createHash } from "node:crypto";
import { calledUrl, FORM, ProviderRequest } from "../provider-request.js";
import { type Scheme, type Signature, textReply } from "../scheme.js";
import { type Algorithm, type Content, HMAC_SHA1, HMAC_SHA256 } from "../signatures/algorithms.js";
import { headerSignature } from "../signatures/header-signature.js";

const BODY_HASH = "bodySHA256";
/** Far more than Twilio sends. Fields are sorted before anything is known of their sender. */
const MAX_FIELDS = 10_000;

const hashOf = (body: Buffer): string => createHash("sha256").update(body).digest("hex");

/** Some of Twilio's products sign the port and some do not. None signs credentials. */
function urlForms(url: string): string[] {
  const [, scheme, host, port, rest] = /^(https?:\/\/)(?:[^/?]*@)?(\[[^\]]*\]|[^:/?]*)(:\d+)?(.*)$/s.exec(url) ?? [];
  if (!scheme) return [url];
  return [`${scheme}${host}${rest}`, `${scheme}${host}${port ?? (scheme === "https://" ? ":443" : ":80")}${rest}`];
}

function sortedFields(form: URLSearchParams): string {
  const fields = new Map<string, Set<string>>();
  for (const [name, value] of form) fields.set(name, (fields.get(name) ?? new Set<string>()).add(value));
  return [...fields.keys()]
    .sort()
    .map((name) => name + [...(fields.get(name) as Set<string>)].sort().join(name))
    .join("");
}

function content(request: ProviderRequest): Content[] {
  const bodyHash = request.query.get(BODY_HASH);
  if (bodyHash !== null && bodyHash.toLowerCase() !== hashOf(request.body)) return [];
  if (bodyHash === null && request.form.size > MAX_FIELDS) return [];
  // Whatever its content type, a body without a hash counts as a form, so that no body passes unsigned.
  const fields = bodyHash === null ? sortedFields(request.form) : "";
  return urlForms(request.url).map((url) => [url, fields]);
}

const using = (algorithm: Algorithm): Signature =>
  headerSignature({ header: "x-twilio-signature", algorithm, encoding: "base64", content });
const [sha1, sha256] = [using(HMAC_SHA1), using(HMAC_SHA256)];

function signatureOf({ header }: ProviderRequest): Signature {
  return /algorithm="?HMAC_SHA256/i.test(header("x-twilio-webhooks-signature-settings") ?? "") ? sha256 : sha1;
}

export const twilio: Scheme = {
  name: "Twilio",
  secret: ["Auth token", "The account's page in the Console"],
  needs: ["publicUrl"],
  takesGet: true,
  signature: {
    headers: sha1.headers,
    check: (request, secrets, now) => signatureOf(request).check(request, secrets, now),
    sign(request, secret, now) {
      const { method, header, body, json, queryText } = request;
      const query = [queryText, `${BODY_HASH}=${hashOf(body)}`].filter(Boolean).join("&");
      const url = json.exists && !request.query.has(BODY_HASH) ? calledUrl(request.url, `?${query}`) : request.url;
      return { url, ...signatureOf(request).sign(new ProviderRequest(method, () => url, header, body), secret, now) };
    },
  },
  events: ({ method, header, body, queryText }) => [
    {
      eventId: header("i-twilio-idempotency-token"),
      eventType: "callback",
      // A GET has its fields in the query.
      payload: method === "POST" ? body : Buffer.from(queryText),
      boundTo: [queryText, body],
    },
  ],
  extraHeaders: ({ method }): Record<string, string> => (method === "POST" ? {} : { "content-type": FORM }),
  reply: textReply("<Response/>", "text/xml"),
  sample: (id) => ({
    body: `MessageSid=SM${id}&MessageStatus=delivered&To=%2B15555550100`,
    headers: { "i-twilio-idempotency-token": id },
  }),
};
