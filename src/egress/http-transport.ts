import { LRUCache } from "lru-cache";
import { Agent } from "undici";
import { Roster } from "../memory/roster.js";
import type { Clock } from "../time/clock.js";
import { isPrivate } from "./address-class.js";
import type { AddressPolicy, Destination } from "./address-policy.js";
import { createConnector } from "./connector.js";
import { type Dialer, dialDirectly } from "./dialer.js";
import { Exchange, type ExchangeHost } from "./exchange.js";
import { checkedAddresses } from "./guard.js";
import { dialThrough } from "./proxy.js";
import { createResolver, type Resolver } from "./resolver.js";
import type { Answer, Post, Transport } from "./transport.js";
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
  // An evicted agent needs no closing: its requests finish, and its idle connections time out.
  const agents = new LRUCache<string, Agent>({ max: 10_000 });

  function agentFor({ identity }: Post, fresh: boolean): Agent {
    const key = fresh ? `fresh ${identity.key}` : identity.key;
    let agent = agents.get(key);
    if (!agent) {
      const { internal, tls, timeout = options.timeout } = identity;
      const dialer = internal ? inward : outward;
      agent = new Agent({
        connect: createConnector({ internal, tls, dialer, addressesOf, opening, continues, timeout }),
        // Each exchange has its own deadline.
        headersTimeout: 0,
        bodyTimeout: 0,
        keepAliveMaxTimeout: 10_000,
      });
      agents.set(key, agent);
    }
    return agent;
  }

  const host: ExchangeHost = { clock: options.clock, agentFor, active: new Roster() };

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
      const closing = [...agents.values()];
      agents.clear();
      await Promise.all(closing.map((agent) => agent.destroy()));
    },
  };
}
