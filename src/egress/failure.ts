import { messageOf } from "../errors/hookyard-error.js";
import { isUnaskedAnswer } from "./unasked-continue.js";

/** Why an attempt got no usable answer. */
export type FailureCode =
  | "address_refused"
  | "dns"
  | "connect"
  | "tls"
  | "timeout"
  | "connection_lost"
  | "bad_response"
  | "redirect"
  | "oauth"
  | "handler"
  | "interrupted";

export interface Failure {
  code: FailureCode;
  /** In plain words, and fit for the subscription's owner to read. */
  message: string;
}

/** Carries a `Failure` through undici, which wants an error. */
export class FailureError extends Error {
  readonly failure: Failure;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.failure = { code, message };
  }
}

const UNKNOWN_ISSUER = "the certificate's issuer is not trusted, or the server left out an intermediate certificate";
const CLIENT_REFUSED = "the server did not accept the client certificate";

const PLAIN_WORDS: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the other side reset the connection",
  EPIPE: "the other side stopped reading",
  EHOSTUNREACH: "there is no route to the host",
  ENETUNREACH: "there is no route to the network",
  ETIMEDOUT: "the host did not answer",
  ENOTFOUND: "the name has no address",
  CERT_HAS_EXPIRED: "the certificate has expired",
  CERT_NOT_YET_VALID: "the certificate is not valid yet",
  DEPTH_ZERO_SELF_SIGNED_CERT: "the certificate is self-signed",
  SELF_SIGNED_CERT_IN_CHAIN: "the certificate's issuer is not trusted",
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNKNOWN_ISSUER,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNKNOWN_ISSUER,
  ERR_TLS_CERT_ALTNAME_INVALID: "the certificate is for another name",
  ERR_SSL_WRONG_VERSION_NUMBER: "this port does not speak https",
  ERR_SSL_PACKET_LENGTH_TOO_LONG: "this port does not speak https",
  ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED: "the server requires a client certificate",
  ERR_SSL_TLSV1_ALERT_UNKNOWN_CA: CLIENT_REFUSED,
  "ERR_SSL_SSL/TLS_ALERT_BAD_CERTIFICATE": CLIENT_REFUSED,
};

/** A socket's or OpenSSL's error in words, with the code to search for, and without the address that Node's has. */
export function reasonOf(error: unknown): string {
  const { code = "", reason, syscall } = error as NodeJS.ErrnoException & { reason?: string };
  if (PLAIN_WORDS[code]) return `${PLAIN_WORDS[code]} (${code})`;
  // OpenSSL's message is a line of internal locations; `reason` is its readable part.
  return reason ?? (syscall ? `${syscall} failed (${code})` : messageOf(error));
}

export function tlsFailure(error: Error): FailureError {
  return new FailureError("tls", `TLS failed: ${reasonOf(error)}`);
}

export function toFailure(error: Error & { code?: string }): Failure {
  if (error instanceof FailureError) return error.failure;
  if (error.code?.startsWith("ERR_SSL_")) return tlsFailure(error).failure;
  if (isUnaskedAnswer(error)) {
    const message = 'An answer came unasked, such as "100 Continue". Later attempts will read past that one';
    return { code: "bad_response", message };
  }
  if (
    error.name === "HTTPParserError" ||
    error.code === "UND_ERR_HEADERS_OVERFLOW" ||
    error.code === "UND_ERR_RES_CONTENT_LENGTH_MISMATCH" ||
    error.message === "bad upgrade"
  ) {
    return { code: "bad_response", message: `The answer is not valid HTTP: ${messageOf(error)}` };
  }
  return { code: "connection_lost", message: `The connection closed before an answer came: ${reasonOf(error)}` };
}
