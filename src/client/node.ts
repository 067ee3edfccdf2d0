// What `hookyard/client` is on Node.
import { clientOver } from "./client.js";
import type * as portable from "./index.js";
import { sendFromNode } from "./send-from-node.js";

export * from "./index.js";

/** Checks the options, and sends nothing. `createClient<typeof eventTypes>(…)` types its emits from the catalogue. */
export const createClient: typeof portable.createClient = (options) => clientOver(sendFromNode, options);
