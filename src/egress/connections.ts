import { type buildConnector, Client } from "undici";

/**
 * One identity's connections, each a `Client` that carries one request at a time. The one that came free last is taken
 * first, which keeps few in use. undici's own pool searches all of them for each request.
 */
export class Connections {
  readonly #connect: buildConnector.connector;
  readonly #open: Set<Client>;
  /** By origin. */
  readonly #idle = new Map<string, Client[]>();

  /** `open` holds each client while it has a socket, so that a stop can close it. */
  constructor(connect: buildConnector.connector, open: Set<Client>) {
    this.#connect = connect;
    this.#open = open;
  }

  take(origin: string): Client {
    return this.#idle.get(origin)?.pop() ?? this.fresh(origin);
  }

  fresh(origin: string): Client {
    // Each exchange has its own deadline.
    const timeouts = { headersTimeout: 0, bodyTimeout: 0, keepAliveMaxTimeout: 10_000 };
    const client: Client = new Client(origin, { connect: this.#connect, allowH2: false, ...timeouts });
    return client.on("connect", () => this.#open.add(client)).on("disconnect", () => this.#forget(origin, client));
  }

  /** For a client whose answer has been read to its end. */
  giveBack(origin: string, client: Client): void {
    const idle = this.#idle.get(origin);
    if (idle) idle.push(client);
    else this.#idle.set(origin, [client]);
  }

  #forget(origin: string, client: Client): void {
    this.#open.delete(client);
    const idle = this.#idle.get(origin) ?? [];
    if (idle.includes(client)) idle.splice(idle.indexOf(client), 1);
    if (idle.length === 0) this.#idle.delete(origin);
  }
}
