import { randomBytes } from "node:crypto";
import { Vault } from "../secrets/vault.js";
import type { Statement } from "../store/connection.js";
import type { Store } from "../store/store.js";
import type { PassRow } from "../store/subjects/passes.js";
import { hashToken } from "./tokens.js";

/** What a one-time link, or the session that it becomes, lets its holder do in the panel. */
export interface Grant {
  /** Null for the operator. */
  tenant: string | null;
  readOnly: boolean;
  actor: string;
  /** The hash of the token behind it, which takes the grant along when it is revoked or replaced. */
  credential?: string | undefined;
}

export interface PassInput {
  kind: PassRow["kind"];
  grant: Grant;
  now: number;
  lifetime: number;
  alongside: Statement[];
}

/** The grant is sealed with the token, since it may hold the hash of a token that a person chose. */
function newPass({ kind, grant, now, lifetime }: PassInput): { token: string; pass: PassRow } {
  const token = randomBytes(32).toString("base64url");
  const sealed = new Vault(token).seal(kind, grant);
  return { token, pass: { hash: hashToken(token), kind, tenant: grant.tenant, sealed, expiresAt: now + lifetime } };
}

/** Returns the pass's token. */
export async function issuePass(store: Store, input: PassInput): Promise<string> {
  const { token, pass } = newPass(input);
  await store.passes.create({ pass, now: input.now, alongside: input.alongside });
  return token;
}

/** Ends one pass and issues another, in one step. Undefined if the first has been ended already. */
export async function exchangePass(store: Store, given: string, input: PassInput): Promise<string | undefined> {
  const { token, pass } = newPass(input);
  return (await store.passes.replace({ hash: hashToken(given), pass, alongside: input.alongside })) ? token : undefined;
}

export async function findGrant(
  store: Store,
  kind: PassRow["kind"],
  token: string,
  now: number,
): Promise<Grant | undefined> {
  const pass = await store.passes.find(hashToken(token));
  return pass?.kind === kind && now < pass.expiresAt ? new Vault(token).unseal<Grant>(kind, pass.sealed) : undefined;
}

export function endPass(store: Store, token: string): Promise<void> {
  return store.passes.delete(hashToken(token));
}
