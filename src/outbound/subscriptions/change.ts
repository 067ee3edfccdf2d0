import { auditLine } from "../../access/audit.js";
import type { Caller } from "../../access/caller.js";
import type { Context } from "../../access/context.js";
import { findOwned } from "../../access/find.js";
import { writeSecret } from "../../access/secret-write.js";
import { HookyardError } from "../../errors/hookyard-error.js";
import type { StoredSubscription } from "../../store/subjects/subscriptions.js";

export function requireLive(subscription: StoredSubscription): StoredSubscription {
  if (subscription.state === "revoked") throw new HookyardError("wrong_state", `${subscription.id} has been revoked`);
  return subscription;
}

export async function findLive({ store }: Context, caller: Caller, id: string): Promise<StoredSubscription> {
  return requireLive(await findOwned(caller, "sub", id, store.subscriptions));
}

export interface Change {
  subscription: StoredSubscription;
  /** Forgets its failures, and closes its breaker. */
  resetHealth?: boolean;
  detail?: object;
}

/**
 * Reads a subscription, changes it and saves it with an audit line, starting again if another change came in between.
 * `change` gives undefined where there is nothing to do.
 */
export async function changeSubscription(
  context: Context,
  caller: Caller,
  { id, actor, action }: { id: string; actor: string; action: string },
  change: (current: StoredSubscription) => Change | undefined | Promise<Change>,
): Promise<StoredSubscription> {
  const { store, clock, acceptor } = context;
  for (;;) {
    const current = await findOwned(caller, "sub", id, store.subscriptions);
    if (current.settings.internal && caller.role !== "operator") {
      throw new HookyardError("forbidden", `${current.id} is internal, so only the operator may change it`);
    }
    const changed = await change(current);
    if (!changed) return current;
    const { channel } = current;
    const subscription = { ...changed.subscription, version: current.version + 1, updatedAt: clock.now() };
    const line = auditLine(context, {
      actor,
      role: caller.role,
      action,
      channel,
      subject: current.id,
      detail: changed.detail,
    });
    const resetHealth = changed.resetHealth ?? false;
    // Even a change that leaves the secrets alone writes them back.
    if (
      await writeSecret(context, (keyCheck) =>
        store.subscriptions.replace({ subscription, resetHealth, alongside: [...keyCheck, line] }),
      )
    ) {
      acceptor.forget(channel);
      return resetHealth ? { ...subscription, failingSince: null, lastError: null, probeAt: null } : subscription;
    }
  }
}
