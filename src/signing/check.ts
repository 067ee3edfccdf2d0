import { createHmac, timingSafeEqual, verify as verifyBytes } from "node:crypto";
import {
  NEXT_SIGNATURE_HEADER,
  SIGNATURE_HEADER,
  STANDARD_ID_HEADER,
  STANDARD_SIGNATURE_HEADER,
  STANDARD_TIMESTAMP_HEADER,
  TIMESTAMP_HEADER,
} from "./headers.js";
import { decodeStrictly, type Encoding, isPublicKey, loadPublicKey, standardKey } from "./keys.js";
import { standardContent, standardMac, timestampedMac } from "./sign.js";

/** A request whose body has been read. */
export interface SignedRequest {
  header(name: string): string | undefined;
  body: Buffer;
}

/** Both in milliseconds. */
export interface Window {
  now: number;
  tolerance: number;
}

/** Why a check failed. It is for the operator's eyes: a sender only ever learns that it did. */
export type Refusal =
  "missing_signature" | "malformed_signature" | "wrong_signature" | "bad_timestamp" | "stale_timestamp";

/** An Ed25519 check costs about 0.1 ms and hashes the whole body, so a sender may not ask for many. */
const MAX_SIGNATURES = 16;

/** Its text, or the masked secret that `subscribe` and `rotate` give. */
type GivenSecret = string | { reveal(): string };

/** One secret, or several during a rotation. */
export type Secrets = GivenSecret | readonly GivenSecret[];

/** The secrets to try. One that was pasted with a newline or a space around it counts with and without. */
export function usableSecrets(secret: Secrets): string[] {
  const usable = new Set<string>();
  for (const each of Array.isArray(secret) ? secret : [secret]) {
    const text: unknown = typeof each === "string" ? each : each?.reveal?.();
    if (typeof text === "string" && text.trim() !== "") usable.add(text).add(text.trim());
  }
  return [...usable];
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && timingSafeEqual(a, b);
}

export function decodeSignature(value: string, prefix: string, encoding: Encoding): Buffer | undefined {
  const text = value.trim();
  if (text.slice(0, prefix.length).toLowerCase() !== prefix.toLowerCase()) return undefined;
  return decodeStrictly(text.slice(prefix.length), encoding);
}

/** Those of the values that decode. Here and in the schemes, `flatMap` would cost as much as a small body's hash. */
export function decodeSignatures(values: string[], prefix: string, encoding: Encoding): Buffer[] {
  return values.map((value) => decodeSignature(value, prefix, encoding)).filter((bytes) => bytes !== undefined);
}

/** The clock is looked at last, so that `stale_timestamp` tells the operator that the secret was right. */
function judge(matches: boolean, timestamp: string, { now, tolerance }: Window): Refusal | undefined {
  if (!matches) return "wrong_signature";
  return Math.abs(Math.floor(now / 1000) - Number(timestamp)) * 1000 <= tolerance ? undefined : "stale_timestamp";
}

function isTimestamp(text: string | undefined): text is string {
  return text !== undefined && /^\d{1,15}$/.test(text);
}

export function checkTimestamped(request: SignedRequest, secrets: string[], window: Window): Refusal | undefined {
  const values = [SIGNATURE_HEADER, NEXT_SIGNATURE_HEADER].map((name) => request.header(name) ?? "").filter(Boolean);
  if (values.length === 0) return "missing_signature";
  const signatures = decodeSignatures(values, "sha256=", "hex");
  if (signatures.length === 0) return "malformed_signature";
  const timestamp = request.header(TIMESTAMP_HEADER);
  if (!isTimestamp(timestamp)) return "bad_timestamp";
  const matches = secrets.some((secret) => {
    // Anyone could make a MAC with a public key.
    if (isPublicKey(secret)) return false;
    const expected = timestampedMac(secret, timestamp, request.body).digest();
    return signatures.some((signature) => sameBytes(signature, expected));
  });
  return judge(matches, timestamp, window);
}

export function checkStandard(request: SignedRequest, secrets: string[], window: Window): Refusal | undefined {
  const id = request.header(STANDARD_ID_HEADER);
  const entries = request.header(STANDARD_SIGNATURE_HEADER)?.split(" ", MAX_SIGNATURES);
  if (!id || !entries) return "missing_signature";
  const timestamp = request.header(STANDARD_TIMESTAMP_HEADER);
  if (!isTimestamp(timestamp)) return "bad_timestamp";
  const signatures = (version: string): Buffer[] => decodeSignatures(entries, version, "base64");

  const matches = secrets.some((secret) => {
    if (isPublicKey(secret)) {
      const key = loadPublicKey(secret);
      const content = standardContent(id, timestamp, request.body);
      return key !== undefined && signatures("v1a,").some((signature) => verifyBytes(null, content, key, signature));
    }
    // Other libraries take a secret with its `whsec_` left off, so text without one is also tried as base64.
    return [standardKey(secret), decodeStrictly(secret, "base64")].some((key) => {
      const expected = key && standardMac(key, id, timestamp, request.body).digest();
      return expected !== undefined && signatures("v1,").some((signature) => sameBytes(signature, expected));
    });
  });
  return judge(matches, timestamp, window);
}

export interface HmacFormat {
  header: string;
  prefix: string;
  hash: string;
  encoding: Encoding;
}

export function checkHmac(request: SignedRequest, secrets: string[], format: HmacFormat): Refusal | undefined {
  const value = request.header(format.header);
  if (!value) return "missing_signature";
  const signature = decodeSignature(value, format.prefix, format.encoding);
  if (!signature) return "malformed_signature";
  const matches = secrets.some((secret) =>
    sameBytes(signature, createHmac(format.hash, secret).update(request.body).digest()),
  );
  return matches ? undefined : "wrong_signature";
}
