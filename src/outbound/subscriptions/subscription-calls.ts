import { z } from "zod";
import { blankSubscription } from "../../accept/blank-subscription.js";
import { auditLine } from "../../access/audit.js";
import { type Caller, channelFor, reachOf, requireOperator, tenantOption } from "../../access/caller.js";
import { type Context, showOutbox } from "../../access/context.js";
import { findOwned } from "../../access/find.js";
import { writeSecret } from "../../access/secret-write.js";
import type { SubscriptionSecrets } from "../../dispatch/subscription-secrets.js";
import { fieldError, HookyardError } from "../../errors/hookyard-error.js";
import { toSnakeCase } from "../../input/case.js";
import { idField, serialField } from "../../input/fields.js";
import { idRange, type Page, type PageOptions, pageFields, toPage } from "../../input/page.js";
import { parseInput } from "../../input/parse.js";
import { Secret } from "../../secrets/secret.js";
import { flagField } from "../../settings/settings.js";
import type { Channel } from "../../store/channel.js";
import type { SubscriptionState } from "../../store/tables.js";
import type { Catalogue } from "../catalogue/catalogue.js";
import { OPERATOR_PREFIX } from "../catalogue/declaration.js";
import { applyChanges } from "./apply.js";
import { changeSubscription, requireLive } from "./change.js";
import { type SubscribeInput, type SubscriptionChanges, subscribeInput, subscriptionChanges } from "./input.js";
import { withNewKey } from "./signing-keys.js";
import { type Subscription, toSubscription } from "./subscription.js";

export interface SubscriptionListOptions extends PageOptions {
  tenant?: string;
  sourceId?: number;
  state?: SubscriptionState;
  /** Whether its last attempt failed. */
  failing?: boolean;
  /** Part of its URL, label or id. */
  search?: string;
}

/** The only time that the secret is given out. */
export interface SubscriptionWithSecret {
  subscription: Subscription;
  secret: Secret;
}

type Pattern = `${string}*` | `hookyard.${string}`;

export interface SubscriptionCalls<Type extends string = string> {
  subscribe(
    input: (SubscribeInput<Type | Pattern> & { sourceId?: undefined }) | (SubscribeInput & { sourceId: number }),
  ): Promise<SubscriptionWithSecret>;
  updateSubscription(id: string, changes: SubscriptionChanges): Promise<Subscription>;
  getSubscription(id: string): Promise<Subscription>;
  /** Revoked ones stay listed. */
  listSubscriptions(options?: SubscriptionListOptions): Promise<Page<"subscriptions", Subscription>>;
}

export const subscriptionQuery = z.strictObject({
  ...pageFields,
  ...tenantOption,
  sourceId: serialField.optional(),
  state: z.enum(["active", "paused", "revoked"]).optional(),
  failing: flagField.optional(),
  search: idField.optional(),
});

const URL_FIELDS = ["url", "internal", "headers", "basicAuth", "oauth2", "tls"] as const;

async function channelOf({ store }: Context, caller: Caller, input: z.output<typeof subscribeInput>): Promise<Channel> {
  const { sourceId, tenant, eventTypes } = input;
  if (sourceId !== undefined) {
    const channel = reachOf(caller, input) as Channel;
    if (!(await store.sources.find(sourceId)))
      throw fieldError("invalid_input", "sourceId", `there is no source ${sourceId}`);
    return channel;
  }
  const notices = eventTypes?.filter((type) => type.startsWith(OPERATOR_PREFIX)) ?? [];
  if (notices.length === 0) return channelFor(caller, tenant);
  requireOperator(caller, "eventTypes");
  if (tenant !== undefined || notices.length !== eventTypes?.length) {
    throw fieldError(
      "invalid_input",
      "eventTypes",
      "hookyard.* types are in no tenant, and need a subscription of their own",
    );
  }
  return "operator";
}

export function subscriptionCalls(context: Context, catalogue: Catalogue, caller: Caller): SubscriptionCalls {
  const { store, clock, vault, settings } = context;
  return {
    async subscribe(input) {
      const checked = parseInput(subscribeInput, input);
      const channel = await channelOf(context, caller, checked);
      const now = clock.now();
      const blank = blankSubscription(channel, now);
      const ed25519 = checked.signature === "ed25519";
      const { keys, publicKeys } = withNewKey(
        { keys: [], publicKeys: [] },
        { secret: checked.secret, ed25519, overlap: 0, now },
      );
      const start = { subscription: { ...blank, settings: { ...blank.settings, publicKeys } }, secrets: { keys } };
      const subscription = await applyChanges(context, catalogue, caller, start, checked);

      const actor = checked.actor ?? caller.actor;
      const line = auditLine(context, {
        actor,
        role: caller.role,
        action: "subscription.created",
        channel,
        subject: blank.id,
        detail: { url: subscription.url },
      });
      const max = caller.remote && caller.role === "tenant" ? settings.maxSubscriptions : undefined;
      // What was committed before the subscription existed is not for it.
      await showOutbox(context);
      if (
        !(await writeSecret(context, (keyCheck) =>
          store.subscriptions.create({ subscription, max, alongside: [...keyCheck, line] }),
        ))
      ) {
        throw new HookyardError("limit_reached", `A tenant may have at most ${max} subscriptions. Revoke one first`);
      }
      context.acceptor.forget(channel);
      return { subscription: toSubscription(subscription, now), secret: new Secret(keys[0]?.secret as string) };
    },

    async updateSubscription(id, input) {
      const { actor = caller.actor, ...changes } = parseInput(subscriptionChanges, input);
      const updated = await changeSubscription(
        context,
        caller,
        { id, actor, action: "subscription.updated" },
        async (current) => {
          const needsUrl =
            requireLive(current).url === null && URL_FIELDS.find((field) => changes[field] !== undefined);
          if (needsUrl) throw fieldError("invalid_input", needsUrl, "does not apply to an onEvent function");
          const secrets = vault.unseal<SubscriptionSecrets>(current.id, current.secrets);
          const subscription = await applyChanges(
            context,
            catalogue,
            caller,
            { subscription: current, secrets },
            changes,
          );
          const changed = Object.entries(changes).flatMap(([field, value]) =>
            value === undefined ? [] : toSnakeCase(field),
          );
          const moved = subscription.url !== current.url;
          return { subscription, resetHealth: moved, detail: { changed, ...(moved && { url: subscription.url }) } };
        },
      );
      context.dispatcher.expect(0);
      return toSubscription(updated, clock.now());
    },

    getSubscription: async (id) => toSubscription(await findOwned(caller, "sub", id, store.subscriptions), clock.now()),

    async listSubscriptions(options = {}) {
      const query = parseInput(subscriptionQuery, options);
      const rows = await store.subscriptions.list(reachOf(caller, query), query, idRange("sub", query));
      return toPage(
        "subscriptions",
        rows.map((row) => toSubscription(row, clock.now())),
        query,
      );
    },
  };
}
