import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import type { Socket } from "node:net";
import type { Send } from "./send.js";

const CONNECT_TIMEOUT_MS = 10_000;

/** Apart from the call's own timeout, since a request that was certainly not sent may be repeated. */
function limitConnecting(socket: Socket): void {
  if (!socket.connecting) return;
  const giveUp = (): void => {
    const error = new Error(`no connection was made within ${CONNECT_TIMEOUT_MS / 1000} s`);
    socket.destroy(Object.assign(error, { code: "CONNECT_TIMEOUT" }));
  };
  const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
  for (const event of ["connect", "close"]) socket.once(event, () => clearTimeout(timer));
}

/** Through Node's global agents. Its `fetch` takes several times the CPU for a call, and a tenth of a second to load. */
export const sendFromNode: Send = (url, { method, headers, body, signal }) =>
  new Promise((resolve, reject) => {
    // Node does not work it out for a DELETE.
    const length = body === undefined ? undefined : { "content-length": Buffer.byteLength(body) };
    const open = url.startsWith("https:") ? httpsRequest : httpRequest;
    const request = open(url, { method, headers: { ...headers, ...length } }, (response) => {
      const chunks: Buffer[] = [];
      const header = (name: string): string | undefined => response.headers[name]?.toString();
      response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
      // A copy, since a small Buffer shares its memory with others.
      response.on("end", () =>
        resolve({ status: response.statusCode as number, header, bytes: new Uint8Array(Buffer.concat(chunks)) }),
      );
    });
    signal.addEventListener("abort", () => {
      reject(signal.reason);
      request.destroy();
    });
    request.on("socket", limitConnecting).on("error", reject).end(body);
  });
