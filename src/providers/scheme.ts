import type { Refusal } from "../signing/check.js";
import type { ProviderRequest } from "./provider-request.js";

/** What signing adds to a request, or replaces in it. */
export interface Signed {
  headers?: Record<string, string>;
  body?: Buffer;
  url?: string;
}

export interface Credentials {
  /** What the receiver is given: the shared secret, or the public key. */
  secret: string;
  /** What the sender signs with: the same secret, or the private key. */
  signingKey: string;
}

/** One way of authenticating a request, in both directions. */
export interface Signature {
  /** Where it travels, in lower case. Empty if it is in the body. */
  headers: string[];
  /** It would pass with any body, so it is never stored or forwarded. */
  isCredential?: boolean;
  /** Never throws. */
  check(request: ProviderRequest, secrets: string[], now: number): Refusal | undefined;
  sign(request: ProviderRequest, signingKey: string, now: number): Signed;
  /** What is wrong with a secret, where the scheme does not take any text. */
  secretProblem?: ((secret: string) => string | undefined) | undefined;
  /** Where random hex will not do. */
  newCredentials?: (() => Credentials) | undefined;
}

export interface ProviderReply {
  status: number;
  headers: Record<string, string>;
  body?: string;
}

export interface Handshake extends ProviderReply {
  /** A future secret that came with it, unauthenticated. */
  verificationToken?: string;
}

/** An event as a scheme finds it in a verified request. */
export interface Found {
  /** Without one, the event is never taken for a repeat. */
  eventId: string | undefined;
  eventType: string | undefined;
  payload: Buffer;
  /** What must also be equal for a repeat, where the id is unsigned or not unique. */
  boundTo?: (string | Buffer | undefined)[] | undefined;
  /** All that the signature covers, where it leaves the event out. Another event with the same one is a forgery. */
  nonce?: string | undefined;
}

export interface Sample {
  /** Text is sent as a form, anything else as JSON. */
  body: unknown;
  headers?: Record<string, string>;
  query?: string;
}

/** All that is particular to one provider. */
export interface Scheme {
  name: string;
  /** What the provider calls the secret, and where it shows it. */
  secret: [name: string, where: string];
  needs?: ("publicUrl" | "verifyToken" | "scheme")[];
  signature: Signature;
  /** Where the provider documents bodies that may be larger than the usual limit. */
  maxBody?: number;
  takesGet?: boolean;
  /** A handshake that the provider cannot sign. It is looked for before the signature, and is never an event. */
  unsignedHandshake?(
    request: ProviderRequest,
    verifyToken: string | undefined,
  ): Handshake | "wrong_verify_token" | undefined;
  /** `signer` gives the secret that the request was signed with. */
  handshake?(request: ProviderRequest, signer: () => string): Handshake | undefined;
  /** Finding none means an unexpected shape, and the request is kept whole. */
  events(request: ProviderRequest): Found[];
  /** The id and type are required, at these places, and the answer to a new event is a 201. */
  requires?: { eventId: string; eventType: string; inBody: boolean };
  /** Headers to keep with an event beside the request's own. */
  extraHeaders?(request: ProviderRequest): Record<string, string>;
  /** The answer to an event, where the usual 200 with JSON will not do. */
  reply?: ProviderReply;
  sample(id: string, now: number): Sample;
}

export const MIB: number = 1024 * 1024;
export const EMPTY_REPLY: ProviderReply = { status: 200, headers: {} };

/** It may echo what a stranger sent, so a browser must not guess its type. */
export function textReply(body: string, type: string = "text/plain"): ProviderReply {
  return { status: 200, headers: { "content-type": type, "x-content-type-options": "nosniff" }, body };
}

export function objectReply(value: object): ProviderReply {
  return textReply(JSON.stringify(value), "application/json");
}
