import { once } from "node:events";
import type { Socket } from "node:net";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import { buildConnector } from "undici";
import { AddressRefusal, type Destination } from "./address-policy.js";
import { type Dialer, dialAny } from "./dialer.js";
import { FailureError, tlsFailure } from "./failure.js";
import type { UnaskedContinues } from "./unasked-continue.js";

/** PEM text: a client certificate with its key, the authorities to trust instead of the usual ones, or both. */
export interface TlsCredentials {
  cert?: string | undefined;
  key?: string | undefined;
  ca?: string | undefined;
}

export interface ConnectorOptions {
  internal: boolean;
  tls: SecureContextOptions | undefined;
  /** For DNS, TCP and TLS together. */
  timeout: number;
  addressesOf(destination: Destination): Promise<string[]>;
  dialer: Dialer;
  /** Holds each connection being opened, so that a stop can end it. */
  opening: Set<AbortController>;
  continues: UnaskedContinues;
}

const errorsOnUsedSockets = new WeakSet<Error>();

/** Whether the error ended a connection that had carried an answer before, which the peer may have been closing as idle. */
export function endedUsedSocket(error: Error): boolean {
  return errorsOnUsedSockets.has(error);
}

/** Opens undici's connections, only ever to addresses that were checked for that connection. */
export function createConnector(options: ConnectorOptions): buildConnector.connector {
  let startTls: buildConnector.connector | undefined;

  function secure(socket: Socket, request: buildConnector.Options, signal: AbortSignal): Promise<Socket> {
    startTls ??= buildConnector({
      secureContext: createSecureContext(options.tls),
      rejectUnauthorized: true,
      allowH2: false,
      timeout: 0,
    } as buildConnector.BuildOptions);
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => socket.destroy());
      socket.on("error", (error) => reject(tlsFailure(error)));
      startTls?.({ ...request, httpSocket: socket }, (error, tlsSocket) =>
        error ? reject(tlsFailure(error)) : resolve(tlsSocket),
      );
    });
  }

  async function open(request: buildConnector.Options, signal: AbortSignal): Promise<Socket> {
    const { protocol, hostname } = request;
    const addresses = await options.addressesOf({ protocol, hostname, internal: options.internal }).catch((error) => {
      throw error instanceof AddressRefusal ? new FailureError("address_refused", `Not sent: ${error.message}`) : error;
    });
    const port = Number(request.port) || (protocol === "https:" ? 443 : 80);
    const socket = await dialAny(options.dialer, addresses, port, signal).catch((error: Error) => {
      throw new FailureError("connect", `Could not connect: ${error.message}`);
    });
    return protocol === "https:" ? secure(socket, request, signal) : socket;
  }

  return (request, callback) => {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), options.timeout).unref();
    options.opening.add(deadline);
    const timedOut = once(deadline.signal, "abort").then((): never => {
      throw new FailureError("timeout", "Timed out while connecting");
    });
    Promise.race([timedOut, open(request, deadline.signal)])
      .finally(() => {
        clearTimeout(timer);
        options.opening.delete(deadline);
      })
      .then(
        (socket) => {
          // Added before undici's own listener, so the error is marked by the time that a request hears of it.
          socket.on("error", (error) => {
            if (socket.bytesRead > 0) errorsOnUsedSockets.add(error);
            // TLS 1.3 refuses a client after the handshake. Left open, the socket's end would replace that reason.
            else socket.destroy(error);
          });
          options.continues.watch(socket, `${request.hostname}:${request.port}`);
          callback(null, socket);
        },
        (error: Error) => callback(error, null),
      );
  };
}
