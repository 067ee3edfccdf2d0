import { createHmac, type Hmac, type KeyObject, sign as signBytes } from "node:crypto";

export type Body = string | Uint8Array;
type Key = string | Buffer | KeyObject;

export function timestampedMac(secret: Key, timestamp: number | string, body: Body): Hmac {
  return createHmac("sha256", secret).update(`${timestamp}.`).update(body);
}

export function standardMac(key: Key, id: string, timestamp: number | string, body: Body): Hmac {
  return createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body);
}

export function standardContent(id: string, timestamp: number | string, body: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(`${id}.${timestamp}.`), body]);
}

/** The value of `X-Webhook-Signature`: `sha256=` and the hex HMAC of `{timestamp}.{body}`. `timestamp` is in Unix seconds. */
export function sign(secret: string, timestamp: number | string, body: Body): string {
  if (!secret) throw new TypeError("The secret is empty");
  return signTimestamped(secret, timestamp, body);
}

export function signTimestamped(secret: Key, timestamp: number | string, body: Body): string {
  return `sha256=${timestampedMac(secret, timestamp, body).digest("hex")}`;
}

/** One `v1` entry of `webhook-signature`. */
export function signStandard(key: Key, id: string, timestamp: number | string, body: Body): string {
  return `v1,${standardMac(key, id, timestamp, body).digest("base64")}`;
}

/** One `v1a` entry of `webhook-signature`. */
export function signEd25519(key: KeyObject, id: string, timestamp: number | string, body: Uint8Array): string {
  return `v1a,${signBytes(null, standardContent(id, timestamp, body), key).toString("base64")}`;
}
