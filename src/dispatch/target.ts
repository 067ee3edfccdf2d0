import { createSecretKey, type KeyObject } from "node:crypto";
import { LRUCache } from "lru-cache";
import { AccessToken } from "../egress/oauth.js";
import type { Identity } from "../egress/transport.js";
import { basicAuthorization } from "../egress/url.js";
import { unpooled } from "../memory/unpooled.js";
import { loadPrivateKey, standardKey } from "../signing/keys.js";
import type { StoredSubscription } from "../store/subjects/subscriptions.js";
import { spellingsOf } from "./mask.js";
import type { Services } from "./services.js";
import type { SubscriptionSecrets } from "./subscription-secrets.js";

export interface Signer {
  /** The whole text of the secret. */
  key: KeyObject;
  standardKey: KeyObject;
  privateKey: KeyObject | undefined;
  expiresAt: number;
}

/** A subscription's URL and secrets, decrypted and parsed once for each version of it. */
export interface Target {
  version: number;
  identity: Identity;
  origin: string;
  path: string;
  /** Newest first. */
  signers: Signer[];
  /** Custom headers and Basic auth, by lower-case name. */
  headers: Map<string, string>;
  accessToken: AccessToken | undefined;
  /** What must not be stored if an endpoint repeats it in its response. */
  confidential: Buffer[];
}

function compile({ vault, transport, clock }: Services, subscription: StoredSubscription): Target {
  const { id, version, url, timeout, settings } = subscription;
  const {
    keys,
    headers: custom = {},
    basic,
    oauth2,
    tls,
  } = vault.unseal<SubscriptionSecrets>(id, subscription.secrets);
  const headers = new Map(Object.entries(custom).map(([name, value]) => [name.toLowerCase(), value]));
  if (basic !== undefined) headers.set("authorization", basicAuthorization(basic));
  const ownConnections = headers.size > 0 || oauth2 !== undefined || tls !== undefined;
  const { internal } = settings;
  const key = ownConnections ? `${id} ${version}` : `${internal ? "internal" : "public"} ${timeout}`;
  const identity: Identity = { key, internal, tls, timeout: timeout ?? undefined };
  const { origin, pathname, search } = new URL(url as string);
  return {
    version,
    identity,
    origin,
    path: pathname + search,
    signers: keys.map(({ secret, privateKey, expiresAt }) => ({
      key: createSecretKey(secret, "utf8"),
      standardKey: createSecretKey(standardKey(secret) as Buffer),
      privateKey: privateKey === undefined ? undefined : loadPrivateKey(privateKey),
      expiresAt: expiresAt ?? Number.POSITIVE_INFINITY,
    })),
    headers,
    accessToken: oauth2 && new AccessToken(oauth2, identity, transport, clock),
    confidential: spellingsOf([
      ...[...headers.values()].map((value) => value.replace(/^(basic|bearer) /i, "")),
      ...(basic === undefined ? [] : [basic.slice(basic.indexOf(":") + 1)]),
      ...(oauth2 ? [oauth2.clientSecret] : []),
      ...keys.map(({ secret }) => secret),
    ]).map(unpooled),
  };
}

export class Targets {
  readonly #cache = new LRUCache<string, Target>({ max: 50_000 });
  readonly #services: Services;

  constructor(services: Services) {
    this.#services = services;
  }

  of(subscription: StoredSubscription): Target {
    let target = this.#cache.get(subscription.id);
    if (target?.version !== subscription.version) {
      target = compile(this.#services, subscription);
      this.#cache.set(subscription.id, target);
    }
    return target;
  }
}
