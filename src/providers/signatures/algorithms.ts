import { createHmac, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from "node:crypto";
import { sameBytes } from "../../signing/check.js";
import { decodeStrictly, ed25519Key, loadPrivateKey } from "../../signing/keys.js";
import type { Credentials, Signature } from "../scheme.js";

/** The signed bytes, in pieces, so that a large body is not copied. */
export type Content = (string | Buffer)[];

export interface Algorithm extends Pick<Signature, "secretProblem" | "newCredentials"> {
  /** Whether any of the signatures is right. */
  matches(secret: string, content: Content, signatures: Buffer[]): boolean;
  sign(signingKey: string, content: Content): Buffer;
}

/** `keysOf` gives the keys that a secret may stand for, the likeliest first. */
export function hmac(hash: string, keysOf: (secret: string) => (string | Buffer)[] = (secret) => [secret]): Algorithm {
  const digest = (key: string | Buffer, content: Content): Buffer =>
    content.reduce((mac, piece) => mac.update(piece), createHmac(hash, key)).digest();
  return {
    matches: (secret, content, signatures) =>
      keysOf(secret).some((key) => {
        const expected = digest(key, content);
        return signatures.some((signature) => sameBytes(signature, expected));
      }),
    sign: (secret, content) => digest(keysOf(secret)[0] as string | Buffer, content),
  };
}

export const HMAC_SHA256: Algorithm = hmac("sha256");
export const HMAC_SHA1: Algorithm = hmac("sha1");

function publicKeyAlgorithm(
  hash: string | null,
  load: (secret: string) => KeyObject | undefined,
  expected: string,
  generate: () => { secret: string; privateKey: KeyObject },
): Algorithm {
  const whole = (content: Content): Buffer =>
    Buffer.concat(content.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece)));
  // Loading a key takes longer than checking a signature with it.
  let last: { secret: string; key: KeyObject | undefined } | undefined;
  const keyOf = (secret: string): KeyObject | undefined => {
    if (last?.secret !== secret) last = { secret, key: load(secret) };
    return last.key;
  };
  return {
    matches(secret, content, signatures) {
      const key = keyOf(secret);
      return key !== undefined && signatures.some((signature) => verify(hash, whole(content), key, signature));
    },
    sign: (signingKey, content) => sign(hash, whole(content), loadPrivateKey(signingKey)),
    secretProblem: (secret) => (keyOf(secret) ? undefined : `must be ${expected}`),
    newCredentials(): Credentials {
      const { secret, privateKey } = generate();
      return { secret, signingKey: privateKey.export({ type: "pkcs8", format: "der" }).toString("base64") };
    },
  };
}

const spki = (key: KeyObject): Buffer => key.export({ type: "spki", format: "der" });

function loadP256(secret: string): KeyObject | undefined {
  const der = decodeStrictly(secret.replace(/-----[A-Z ]+-----|\s/g, ""), "base64");
  try {
    const key = der && createPublicKey({ key: der, type: "spki", format: "der" });
    return key?.asymmetricKeyDetails?.namedCurve === "prime256v1" ? key : undefined;
  } catch {
    return undefined;
  }
}

export const ECDSA_P256: Algorithm = publicKeyAlgorithm("sha256", loadP256, "a P-256 public key in base64", () => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return { secret: spki(publicKey).toString("base64"), privateKey };
});

export const ED25519: Algorithm = publicKeyAlgorithm(
  null,
  (secret) => ed25519Key(decodeStrictly(secret, "hex")),
  "an Ed25519 public key of 64 hex digits",
  () => {
    const { publicKey, privateKey } = generateKeyPairSync("ed25519");
    return { secret: spki(publicKey).subarray(-32).toString("hex"), privateKey };
  },
);
