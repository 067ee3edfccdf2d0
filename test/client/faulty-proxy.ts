import { createServer, type ServerResponse } from "node:http";
import { createClient } from "../../src/client/node.js";
import { toNodeListener } from "../../src/http/adapters/node.js";
import { ADMIN_TOKEN, newHooks } from "../support/hooks.js";
import { listenForTest } from "../support/receiver.js";
import { Log } from "../support/signals.js";

/** Deals with one request. `forward` lets the real server do the work, and gives its answer. */
export type Fault = (response: ServerResponse, forward: () => Promise<Response>) => unknown;

export const dropAnswer: Fault = async (response, forward) => {
  await forward();
  response.destroy();
};

export const cutAnswer: Fault = async (response, forward) => {
  const { status } = await forward();
  response.writeHead(status, { "content-length": 1000 }).write("{", () => response.destroy());
};

export const hang: Fault = () => {};

export function refuse(status: number, headers = {}, body = ""): Fault {
  return (response) => response.writeHead(status, headers).end(body);
}

/** A real server behind a proxy, which spends one of `faults` on each request and passes the rest on. */
export async function behindProxy(hookyardOptions = {}) {
  const instance = await newHooks(hookyardOptions);
  const upstream = `http://127.0.0.1:${await listenForTest(createServer(toNodeListener(instance.hooks)))}`;
  const faults: Fault[] = [];
  const seen = new Log<{ line: string; at: number }>();
  const proxy = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = Buffer.concat(await request.toArray());
    const forward = () =>
      fetch(upstream + url, {
        method,
        headers: { authorization: headers.authorization },
        body: body.length > 0 ? body : undefined,
      });
    seen.push({ line: `${method} ${url}`, at: performance.now() });
    const fault = faults.shift();
    if (fault) return fault(response, forward);
    const answer = await forward();
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(Buffer.from(await answer.arrayBuffer()));
  });
  const url = `http://127.0.0.1:${await listenForTest(proxy)}`;
  const clientWith = (options = {}) => createClient({ url, token: ADMIN_TOKEN, ...options });
  return { ...instance, url, faults, seen, clientWith, client: clientWith() };
}
