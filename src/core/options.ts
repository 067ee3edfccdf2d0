import { z } from "zod";
import type { Authorize } from "../access/principal.js";
import type { Dialer } from "../egress/dialer.js";
import type { Resolver } from "../egress/resolver.js";
import type { Transport } from "../egress/transport.js";
import { fieldError } from "../errors/hookyard-error.js";
import { type DeclaredSource, declaredSourcesField } from "../inbound/declared-sources.js";
import { parseInput } from "../input/parse.js";
import { type Declarations, declarationsField } from "../outbound/catalogue/declaration.js";
import type { Logger } from "../report/logger.js";
import { type PanelOptions, panelField } from "../settings/panel.js";
import { type SettingOptions, settingFields } from "../settings/settings.js";
import type { Store } from "../store/store.js";
import type { Clock } from "../time/clock.js";
import { type Database, databaseField } from "./database.js";

export interface HookyardOptions<Declared extends Declarations = Declarations> extends SettingOptions {
  /** Required, unless `store` is given. */
  database?: Database;
  /** 32 or more characters, which encrypt the stored secrets. Required, except with `":memory:"`. */
  secretKey?: string | undefined;
  /** The catalogue: an array of names, or names with their schemas. */
  eventTypes?: Declared;
  /** Third parties that send to this application, by slug. Each is received at `/sources/<slug>/receive`. */
  sources?: Record<string, DeclaredSource>;
  /** Turns on the HTTP API, for this bearer token as the operator. */
  adminToken?: string | undefined;
  /** Turns on the HTTP API, for the keys that `createApiKey` makes. */
  apiKeys?: boolean;
  /** Turns on the HTTP API, for whoever the host's own sign-in vouches for. */
  authorize?: Authorize;
  /** How the panel looks, and who may frame it. It is served wherever the API is; false turns it off. */
  panel?: PanelOptions | boolean;
  /** By default, warnings and errors go to the console. */
  logger?: Logger;
  /** Another implementation of the store, whose interface may change in any release. */
  store?: Store;
  /** For tests: what stands in for time, jitter, DNS, TCP, or the whole HTTP client. */
  clock?: Clock;
  random?: () => number;
  resolver?: Resolver;
  dialer?: Dialer;
  transport?: Transport;
}

export const secretKeyField: z.ZodString = z
  .string()
  .trim()
  .min(32, "must have at least 32 characters. Make one with: openssl rand -base64 32");
export const adminTokenField: z.ZodString = z
  .string()
  .trim()
  .min(1)
  .regex(/^[\x20-\x7e]*$/, "must be ASCII, since it travels in a header");

function having<Value>(...methods: string[]): z.ZodOptional<z.ZodType<Value>> {
  const has = (value: unknown): boolean =>
    methods.every((name) => typeof (value as Record<string, unknown> | null)?.[name] === "function");
  return z.custom<Value>(has, `must have the methods ${methods.join(", ")}`).optional();
}

function callback<Value>(): z.ZodOptional<z.ZodType<Value>> {
  return z.custom<Value>((value) => typeof value === "function", "must be a function").optional();
}

const options = z.strictObject({
  ...settingFields,
  database: databaseField.optional(),
  secretKey: secretKeyField.optional(),
  eventTypes: declarationsField.prefault([]),
  sources: declaredSourcesField.prefault({}),
  adminToken: adminTokenField.optional(),
  apiKeys: z.boolean().default(false),
  authorize: callback<Authorize>(),
  panel: panelField,
  logger: having<Logger>("info", "warn", "error"),
  store: having<Store>("accept", "acceptsAtOnce", "claim", "settle"),
  clock: having<Clock>("now", "elapsed", "after"),
  random: callback<() => number>(),
  resolver: callback<Resolver>(),
  dialer: callback<Dialer>(),
  transport: having<Transport>("check", "post", "close"),
});

export type CheckedOptions = z.output<typeof options>;

export function checkOptions(given: HookyardOptions): CheckedOptions {
  const checked = parseInput(options, given ?? {}, "invalid_options");
  if (checked.database === undefined && !checked.store)
    throw fieldError("invalid_options", "database", 'is required: a path such as "hookyard.db"');
  if (checked.secretKey === undefined && checked.database !== ":memory:") {
    throw fieldError(
      "invalid_options",
      "secretKey",
      "is required, to encrypt the stored secrets. Make one with: openssl rand -base64 32",
    );
  }
  return checked;
}
