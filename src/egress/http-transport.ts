import { LRUCache } from "lru-cache";
import type { Client } from "undici";
import { Roster } from "../memory/roster.js";
import type { Clock } from "../time/clock.js";
import { isPrivate } from "./address-class.js";
import type { AddressPolicy, Destination } from "./address-policy.js";
import { Connections } from "./connections.js";
import { createConnector } from "./connector.js";
import { type Dialer, dialDirectly } from "./dialer.js";
import { Exchange, type ExchangeHost } from "./exchange.js";
import { checkedAddresses } from "./guard.js";
import { dialThrough } from "./proxy.js";
import { createResolver, type Resolver } from "./resolver.js";
import type { Answer, Identity, Post, Transport } from "./transport.js";
import { UnaskedContinues } from "./unasked-continue.js";
import { hostnameOf } from "./url.js";

export interface HttpTransportOptions {
  policy: AddressPolicy;
  clock: Clock;
  resolver?: Resolver | undefined;
  dialer?: Dialer | undefined;
  proxy?: string | undefined;
  /** How long a connection may take to open, for an identity with no timeout of its own. */
  timeout: number;
}

export function createHttpTransport(options: HttpTransportOptions): Transport {
  const resolver = options.resolver ?? createResolver();
  const direct = options.dialer ?? dialDirectly;
  const outward = options.proxy ? dialThrough(options.proxy) : direct;
  // The proxy is the way out, so the operator's own networks are not reached through it.
  const inward: Dialer = (target) => (isPrivate(target.address) ? direct : outward)(target);
  const addressesOf = (destination: Destination): Promise<string[]> =>
    checkedAddresses(options.policy, resolver, destination);
  const opening = new Set<AbortController>();
  const continues = new UnaskedContinues();
  const open = new Set<Client>();
  // Those that are evicted need no closing: their requests finish, and their idle connections time out.
  const byIdentity = new LRUCache<string, Connections>({ max: 10_000 });

  function connectionsOf({ key, internal, tls, timeout = options.timeout }: Identity): Connections {
    let connections = byIdentity.get(key);
    if (!connections) {
      const dialer = internal ? inward : outward;
      const connect = createConnector({ internal, tls, dialer, addressesOf, opening, continues, timeout });
      connections = new Connections(connect, open);
      byIdentity.set(key, connections);
    }
    return connections;
  }

  const host: ExchangeHost = { clock: options.clock, connectionsOf, active: new Roster() };

  return {
    async check(url: URL, internal: boolean): Promise<void> {
      await addressesOf({ protocol: url.protocol, hostname: hostnameOf(url), internal });
    },

    post(post: Post): Promise<Answer> {
      return new Promise((resolve) => new Exchange(host, post, resolve));
    },

    async close(): Promise<void> {
      for (const exchange of [...host.active.members]) {
        exchange.end({ code: "interrupted", message: "Hookyard stopped before an answer came" });
      }
      for (const connection of opening) connection.abort();
      byIdentity.clear();
      await Promise.all([...open].map((client) => client.destroy()));
    },
  };
}
