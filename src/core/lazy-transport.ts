import type { HttpTransportOptions } from "../egress/http-transport.js";
import type { Transport } from "../egress/transport.js";
import { parseUrl } from "../egress/url.js";

export interface LazyTransport extends Transport {
  /** Must have resolved before the first `post`. */
  load(): Promise<unknown>;
}

/** The HTTP client is a fifth of the package's time to load, and a process that only emits or receives never needs it. */
export function lazyHttpTransport(options: HttpTransportOptions): LazyTransport {
  // Refused now, with the other options.
  if (options.proxy) parseUrl(options.proxy, "proxy");
  let transport: Transport | undefined;
  async function load(): Promise<Transport> {
    const { createHttpTransport } = await import("../egress/http-transport.js");
    transport ??= createHttpTransport(options);
    return transport;
  }
  return {
    load,
    check: async (url, internal) => (transport ?? (await load())).check(url, internal),
    post: (post) => (transport as Transport).post(post),
    close: async () => transport?.close(),
  };
}
