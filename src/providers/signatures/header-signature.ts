import { decodeSignatures } from "../../signing/check.js";
import type { Encoding } from "../../signing/keys.js";
import type { ProviderRequest } from "../provider-request.js";
import type { Signature } from "../scheme.js";
import { type Algorithm, type Content, HMAC_SHA256 } from "./algorithms.js";

/** A signature that travels in a header. The defaults are a hex HMAC-SHA256 of the body. */
export interface HeaderSignature {
  /** Of several names, the first that is there counts. */
  header: string | string[];
  prefix?: string;
  /** The header is a list such as `t=…,v1=…`, with these names. Any one of its signatures may match. */
  list?: { timestamp: string; signature: string; separator: string };
  algorithm?: Algorithm;
  encoding?: Encoding;
  /** A template with `{body}`, `{timestamp}` and `{url}`, or a function that gives each form that may have been signed. */
  content?: string | ((request: ProviderRequest, timestamp: string) => Content[]);
  timestamp?: {
    /** Where it is, unless it is in the list. */
    header?: string;
    field?: string;
    unit: keyof typeof UNITS;
    /** Milliseconds either way. Without it, any time passes. */
    window?: number;
  };
}

const digits = (text: string): number => (/^\d{1,15}$/.test(text) ? Number(text) : Number.NaN);
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/;

const UNITS = {
  s: { parse: (text: string) => digits(text) * 1000, format: (ms: number) => String(Math.floor(ms / 1000)) },
  ms: { parse: digits, format: (ms: number) => String(ms) },
  rfc3339: {
    parse: (text: string) => (RFC_3339.test(text) ? Date.parse(text) : Number.NaN),
    format: (ms: number) => new Date(ms).toISOString(),
  },
};

function compile(template: string): (request: ProviderRequest, timestamp: string) => Content[] {
  const pieces = template.split(/(\{\w+\})/).filter(Boolean);
  return (request, timestamp) => [
    pieces.map((piece) => {
      if (piece === "{body}") return request.body;
      if (piece === "{url}") return request.url;
      return piece === "{timestamp}" ? timestamp : piece;
    }),
  ];
}

function valuesNamed(elements: string[], name: string): string[] {
  const start = `${name}=`;
  return elements.filter((element) => element.startsWith(start)).map((element) => element.slice(start.length));
}

export function headerSignature(format: HeaderSignature): Signature {
  const { prefix = "", list, algorithm = HMAC_SHA256, encoding = "hex", content = "{body}", timestamp } = format;
  const headers = [format.header].flat();
  const contents = typeof content === "string" ? compile(content) : content;
  const unit = UNITS[timestamp?.unit ?? "s"];

  /** A list with two timestamps is a repeated header, and has no signature that counts. */
  function read(request: ProviderRequest, value: string): { texts: string[]; sentAt: string } {
    if (!list) return { texts: [value], sentAt: (timestamp?.header && request.header(timestamp.header)) ?? "" };
    const elements = value.split(/[,;]/).map((element) => element.trim());
    const [sentAt = "", another] = valuesNamed(elements, list.timestamp);
    return { texts: another === undefined ? valuesNamed(elements, list.signature) : [], sentAt };
  }

  return {
    headers,
    secretProblem: algorithm.secretProblem,
    newCredentials: algorithm.newCredentials,

    check(request, secrets, now) {
      const value = headers.map(request.header).find(Boolean);
      if (!value) return "missing_signature";
      const { texts, sentAt } = read(request, value);
      const signatures = decodeSignatures(texts, prefix, encoding);
      if (signatures.length === 0) return "malformed_signature";
      if (timestamp && !timestamp.field && Number.isNaN(unit.parse(sentAt))) return "bad_timestamp";
      const matches = contents(request, sentAt).some((each) =>
        secrets.some((secret) => algorithm.matches(secret, each, signatures)),
      );
      if (!matches) return "wrong_signature";
      // The clock comes last, so that `stale_timestamp` tells the operator that the secret was right.
      if (timestamp?.window === undefined) return undefined;
      const time = unit.parse(timestamp.field ? (request.json.at(timestamp.field).text ?? "") : sentAt);
      if (Number.isNaN(time)) return "bad_timestamp";
      return Math.abs(unit.parse(unit.format(now)) - time) <= timestamp.window ? undefined : "stale_timestamp";
    },

    sign(request, signingKey, now) {
      const sentAt = unit.format(now);
      const signature = algorithm.sign(signingKey, contents(request, sentAt)[0] as Content).toString(encoding);
      const value = list
        ? `${list.timestamp}=${sentAt}${list.separator}${list.signature}=${signature}`
        : prefix + signature;
      return { headers: { [headers[0] as string]: value, ...(timestamp?.header && { [timestamp.header]: sentAt }) } };
    },
  };
}

/** Stripe's format, which others have copied. */
export const T_AND_V1 = {
  list: { timestamp: "t", signature: "v1", separator: "," },
  content: "{timestamp}.{body}",
} satisfies Partial<HeaderSignature>;
