import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import type { Send } from "./send.js";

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
    request.on("error", reject).end(body);
  });
