import type { Declarations, EventTypeName } from "../outbound/catalogue/declaration.js";
import { type AccessClient, accessClient } from "./access.js";
import { Api } from "./api.js";
import { type DeliveryClient, deliveryClient } from "./deliveries.js";
import { type MessageClient, messageClient } from "./messages.js";
import { type ClientOptions, checkOptions } from "./options.js";
import type { Send } from "./send.js";
import { type SourceClient, sourceClient } from "./sources.js";
import { type SubscriptionClient, subscriptionClient } from "./subscriptions.js";

/** The library's calls, made on a server. What they may reach is up to the token. */
export interface Client<Declared extends Declarations = Record<string, null>>
  extends MessageClient<Declared>,
    SubscriptionClient<EventTypeName<Declared>>,
    DeliveryClient,
    SourceClient,
    AccessClient {}

/** `send` is used unless the options have a `fetch`. */
export function clientOver<Declared extends Declarations = Record<string, null>>(
  send: Send,
  options: ClientOptions,
): Client<Declared> {
  const api = new Api(checkOptions(options, send));
  const client: Client = {
    ...messageClient(api),
    ...subscriptionClient(api),
    ...deliveryClient(api),
    ...sourceClient(api),
    ...accessClient(api),
  };
  return client as unknown as Client<Declared>;
}
