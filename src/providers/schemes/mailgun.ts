import { randomBytes } from "node:crypto";
import { decodeStrictly } from "../../signing/keys.js";
import { DAY, SECOND } from "../../time/duration.js";
import { member, objectOf } from "../json-value.js";
import type { ProviderRequest } from "../provider-request.js";
import type { Found, Scheme } from "../scheme.js";
import { HMAC_SHA256 } from "../signatures/algorithms.js";

/** A signature fits any event and is stored with its own, so it must expire before its token is forgotten. */
const WINDOW: number = 30 * DAY;

/** A short field of a multipart body, found without decoding the attachments around it. */
function multipartField(body: Buffer, boundary: string, name: string): string | undefined {
  const delimiter = `--${boundary}\r\n`;
  const part = new RegExp(
    `^(?:[^\r]+\r\n)*?content-disposition: *form-data; *name="?${name}"?\r\n(?:[^\r]+\r\n)*\r\n([^\r]*)\r\n`,
    "i",
  );
  for (let at = body.indexOf(delimiter), parts = 0; at !== -1 && parts < 1000; parts++) {
    const start = at + delimiter.length;
    const value = part.exec(body.toString("latin1", start, start + 512))?.[1];
    if (value !== undefined) return value;
    at = body.indexOf(delimiter, start);
  }
  return undefined;
}

/** Events carry the signature's fields in JSON. Routes post them as a form. */
function signatureField(request: ProviderRequest, name: string): string | undefined {
  if (request.json.exists) return request.json.at(`signature.${name}`).text;
  const boundary = /^multipart\/.*boundary="?([^";]{1,70})/i.exec(request.header("content-type") ?? "")?.[1];
  return boundary ? multipartField(request.body, boundary, name) : (request.form.get(name) ?? undefined);
}

/** An event's id is unsigned, and unique only within a day. A route's mail has none. */
function events(request: ProviderRequest): Found[] {
  const { json, body } = request;
  const nonce = signatureField(request, "token");
  if (!json.exists) return [{ eventId: nonce, eventType: "route", payload: body, boundTo: [body], nonce }];
  const eventId = json.at("event-data.id").text?.trim() || nonce;
  const eventType = json.at("event-data.event").text;
  return [{ eventId, eventType, payload: body, boundTo: json.membersExcept("signature"), nonce }];
}

export const mailgun: Scheme = {
  name: "Mailgun",
  secret: ["HTTP webhook signing key", "The account's settings. It is not the API key"],
  signature: {
    headers: [],
    check(request, secrets, now) {
      const [timestamp = "", token, ...texts] = ["timestamp", "token", "signature", "parent-signature"].map((name) =>
        signatureField(request, name),
      );
      if (!token || !texts.some(Boolean)) return "missing_signature";
      const signatures = texts.flatMap((text) => decodeStrictly(text ?? "", "hex") ?? []);
      if (signatures.length === 0) return "malformed_signature";
      // Nothing separates the two, so with a free length a digit could move across and make a used token look new.
      if (!/^\d{10}$/.test(timestamp)) return "bad_timestamp";
      if (!secrets.some((secret) => HMAC_SHA256.matches(secret, [timestamp, token], signatures)))
        return "wrong_signature";
      return Math.abs(now - Number(timestamp) * SECOND) <= WINDOW ? undefined : "stale_timestamp";
    },
    sign({ json, body }, secret, now) {
      const [timestamp, token] = [String(Math.floor(now / 1000)), randomBytes(25).toString("hex")];
      const fields = { timestamp, token, signature: HMAC_SHA256.sign(secret, [timestamp, token]).toString("hex") };
      if (!json.exists) return { body: Buffer.concat([Buffer.from(`${new URLSearchParams(fields)}&`), body]) };
      return {
        body: objectOf([member("signature", Buffer.from(JSON.stringify(fields))), ...json.membersExcept("signature")]),
      };
    },
  },
  events,
  sample: (id) => ({ body: { "event-data": { id, event: "delivered", recipient: "someone@example.com" } } }),
};
