// At run time this entry point imports only pure modules, so that it works wherever `fetch` does.
import type { Declarations } from "../outbound/catalogue/declaration.js";
import { type Client, clientOver } from "./client.js";
import type { ClientOptions } from "./options.js";
import { sendWith } from "./send.js";

export { type ErrorCode, type FieldError, HookyardError } from "../errors/hookyard-error.js";
export { type RawJson, rawJson } from "../outbound/payload.js";
export { Secret } from "../secrets/secret.js";
export type { Abortable, Listing } from "./api.js";
export type { ClientOptions } from "./options.js";
export type { ServedSource } from "./sources.js";
export type { Client };

/** Checks the options, and sends nothing. `createClient<typeof eventTypes>(…)` types its emits from the catalogue. */
export function createClient<const Declared extends Declarations = Record<string, null>>(
  options: ClientOptions,
): Client<Declared> {
  // The global is looked up on each call, since tracing and mocking libraries replace it.
  return clientOver(
    sendWith((...all) => fetch(...all)),
    options,
  );
}
