import { hash, randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Secret } from "../secrets/secret.js";
import { sameBytes } from "../signing/check.js";
import type { Store } from "../store/store.js";
import type { Clock } from "../time/clock.js";
import { SECOND } from "../time/duration.js";
import type { Principal } from "./principal.js";

/** How long another process may go on accepting a token that has been revoked or replaced. */
const CACHE_MS: number = SECOND;

function admin(credential: string): Principal {
  return { role: "operator", actor: "admin", remote: true, access: "admin", credential };
}

export function newToken(): string {
  return `hky_${randomBytes(32).toString("base64url")}`;
}

/** Our tokens are random and long, so a slow hash would add nothing. */
export function hashToken(token: string): string {
  return hash("sha256", token);
}

/** Makes and stores the server's admin token. Undefined if there is one and `replace` is not set. */
export async function makeAdminToken(
  store: Store,
  options: { replace: boolean; actor: string },
): Promise<Secret | undefined> {
  const token = newToken();
  const { replace, actor } = options;
  const line = store.audit.line({
    at: await store.now(),
    actor,
    action: "admin_token.created",
    channel: "operator",
    subject: "admin",
  });
  // A sign-in link stands for whichever token is the admin's when it is opened.
  const alongside = replace ? [line, store.passes.eraseOperatorLinks()] : [line];
  return (await store.apiKeys.setAdminTokenHash({ hash: hashToken(token), replace, alongside }))
    ? new Secret(token)
    : undefined;
}

export interface TokenOptions {
  /** Takes the place of a stored admin token. */
  adminToken: string | undefined;
  /** Whether to accept tokens whose hashes are in the database. */
  apiKeys: boolean;
}

/** Tells whose a bearer token is. */
export class Tokens {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #adminHash: Buffer | undefined;
  readonly #admin: Principal | undefined;
  readonly #acceptsStored: boolean;
  readonly #known = new LRUCache<string, { principal: Principal; until: number }>({ max: 10_000 });

  constructor(store: Store, clock: Clock, { adminToken, apiKeys }: TokenOptions) {
    this.#store = store;
    this.#clock = clock;
    this.#adminHash = adminToken === undefined ? undefined : Buffer.from(hashToken(adminToken));
    this.#admin = this.#adminHash && admin(this.#adminHash.toString());
    this.#acceptsStored = apiKeys;
  }

  get enabled(): boolean {
    return this.#adminHash !== undefined || this.#acceptsStored;
  }

  /** The hash of the admin token, if there is one. */
  async adminCredential(): Promise<string | undefined> {
    return this.#admin?.credential ?? (this.#acceptsStored ? this.#store.apiKeys.adminTokenHash() : undefined);
  }

  principalOf(token: string): Promise<Principal | undefined> {
    return this.principalOfHash(hashToken(token));
  }

  async principalOfHash(hash: string): Promise<Principal | undefined> {
    if (this.#adminHash && sameBytes(Buffer.from(hash), this.#adminHash)) return this.#admin;
    if (!this.#acceptsStored) return undefined;
    const known = this.#known.get(hash);
    const now = this.#clock.elapsed();
    if (known && now < known.until) return known.principal;
    const principal = await this.#lookUp(hash);
    if (principal) this.#known.set(hash, { principal, until: now + CACHE_MS });
    return principal;
  }

  /** After a key was revoked in this process. */
  forget(): void {
    this.#known.clear();
  }

  async #lookUp(hash: string): Promise<Principal | undefined> {
    const key = await this.#store.apiKeys.find("hash", hash);
    if (!key)
      return !this.#adminHash && (await this.#store.apiKeys.adminTokenHash()) === hash ? admin(hash) : undefined;
    if (key.revokedAt !== null) return undefined;
    const scope =
      key.tenant === null ? ({ role: "operator" } as const) : ({ role: "tenant", tenant: key.tenant } as const);
    return {
      ...scope,
      actor: `key:${key.name}`.slice(0, 255).toWellFormed(),
      remote: true,
      access: key.access,
      credential: hash,
    };
  }
}
