import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { Readable } from "node:stream";
import express from "express";
import Fastify from "fastify";
import { Hono } from "hono";
import { expect, onTestFinished, test, vi } from "vitest";
import { toExpress } from "../../src/http/adapters/express.js";
import { toFastify } from "../../src/http/adapters/fastify.js";
import { toNodeListener } from "../../src/http/adapters/node.js";
import { apiOf } from "../support/hooks.js";
import { listenForTest } from "../support/receiver.js";
import { newSource } from "./sending-to.js";

const PREFIX = "/api/hooks";
const served = async (listener) => ({
  origin: `http://127.0.0.1:${await listenForTest(createServer(listener))}`,
  send: fetch,
});
const handled = (handler) => ({ origin: "https://app.example", send: async (request) => handler(request) });

async function fastifyWith(hooks) {
  const app = Fastify({ forceCloseConnections: true });
  app.post(`${PREFIX}/own`, async ({ body }) => body);
  await app.register(toFastify(hooks), { prefix: PREFIX });
  onTestFinished(() => app.close());
  return { origin: await app.listen({ host: "127.0.0.1", port: 0 }), send: fetch };
}

const expressWith = (hooks) =>
  served(
    express()
      .use("/api", express.Router().use("/hooks", toExpress(hooks)))
      .use(express.json())
      .post(`${PREFIX}/own`, ({ body }, response) => response.json(body)),
  );

const hosts = [
  ["node:http", PREFIX, (hooks) => served(toNodeListener(hooks))],
  ["Express", "", expressWith],
  [
    "Express after express.raw()",
    "",
    (hooks) =>
      served(
        express()
          .use(express.raw({ type: () => true, limit: "5mb" }))
          .use(PREFIX, toExpress(hooks)),
      ),
  ],
  ["Fastify", "", fastifyWith],
  ["Hono", PREFIX, (hooks) => handled(new Hono().all(`${PREFIX}/*`, (c) => hooks.fetch(c.req.raw)).fetch)],
  ["a route handler", PREFIX, (hooks) => handled(hooks.fetch)],
];

test.each(hosts)("%s keeps the bytes and knows its URL under a prefix", async (_, basePath, mount) => {
  // Square signs the URL, so this passes only if the prefix is known.
  const { hooks, sign } = await newSource("square", {}, { basePath, maxPayload: 4_000_000 });
  const { origin, send } = await mount(hooks);
  const api = apiOf(send, origin + PREFIX);
  const url = (await api("GET", "/sources/in")).json.receive_url;
  expect(url).toBe(`${origin}${PREFIX}/sources/in/receive`);
  const bodies = [
    '{ "b":1.0,"a":"\\u00e9" }\n',
    "payload=%7B%7D",
    Buffer.of(0xef, 0xbb, 0xbf, 0, 0xff),
    "",
    "x".repeat(2_000_000),
  ];
  for (const body of bodies) {
    const signed = sign({ url: `${url}?a=1`, body });
    const response = await send(new Request(signed.url, signed));
    expect(response.status).toBe(200);
    expect((await api("GET", `/events/${(await response.json()).id}/payload`)).bytes.equals(Buffer.from(body))).toBe(
      true,
    );
  }
  expect((await api("POST", "/sources/in/receive", "{}")).status).toBe(401);
  expect((await api("GET", "/nothing")).status).toBe(404);
});

test.each([
  ["Express", expressWith],
  ["Fastify", fastifyWith],
])("%s still parses the application's own routes", async (_, mount) => {
  const { origin, send } = await mount((await newSource("stripe")).hooks);
  expect(
    (await apiOf(send, origin + PREFIX)("POST", "/own", { a: 1 }, { "content-type": "application/json" })).json,
  ).toEqual({ a: 1 });
});

test("a body that was already read is an error that says how to fix it", async () => {
  const { hooks, sign, rejections } = await newSource("stripe");
  const { origin } = await served(express().use(express.json()).use(toExpress(hooks)));
  const signed = sign({ url: `${origin}/sources/in/receive` });
  const used = new Request(signed.url, signed);
  await used.json();
  for (const response of [await fetch(signed.url, signed), await hooks.fetch(used)]) {
    expect(response.status).toBe(500);
    expect(await response.json()).toMatchObject({
      code: "body_consumed",
      detail: expect.stringContaining("express.json()"),
    });
  }
  expect((await rejections())[0].detail).toContain("express.json()");
});

test("an emoji that is split across chunks verifies", async () => {
  const { hooks, sign } = await newSource("stripe");
  const { origin } = await served(toNodeListener(hooks));
  const signed = sign({ url: `${origin}/sources/in/receive`, body: '"🎉"' });
  const body = Readable.from([signed.body.subarray(0, 3), signed.body.subarray(3)]);
  expect((await fetch(signed.url, { ...signed, body, duplex: "half" })).status).toBe(200);
});

test.each(["before", "after"])("a host may watch the body go by, from %s our listener", async (when) => {
  const { hooks, sign } = await newSource("stripe");
  const listener = toNodeListener(hooks);
  let watched = 0;
  const { origin } = await served((request, response) => {
    if (when === "after") listener(request, response);
    request.on("data", (chunk) => (watched += chunk.length));
    if (when === "before") listener(request, response);
  });
  const signed = sign({ url: `${origin}/sources/in/receive` });
  expect((await fetch(signed.url, signed)).status).toBe(200);
  expect(watched).toBe(signed.body.length);
});

test("a refused body is drained, where the host had set it flowing", async () => {
  const { hooks } = await newSource("stripe");
  const listener = toNodeListener(hooks);
  const drained = Promise.withResolvers();
  const { origin } = await served((request, response) => {
    listener(request.resume().on("end", drained.resolve), response);
  });
  const body = "x".repeat(500_000);
  expect((await fetch(`${origin}/sources/unknown/receive`, { method: "POST", body })).status).toBe(404);
  await drained.promise;
});

test("a sender that does not wait for the answer has its event stored", async () => {
  const { hooks, sign } = await newSource("stripe");
  const { origin } = await served(toNodeListener(hooks));
  const { url, headers, body } = sign({ url: `${origin}/sources/in/receive` });
  await fetch(url, { method: "POST", body: "loads the source" });
  const accepted = new Promise((resolve) => hooks.on("accepted", resolve));
  const lines = [...new Headers(headers)].map(([name, value]) => `${name}: ${value}\r\n`).join("");
  const socket = connect(Number(new URL(origin).port), "127.0.0.1");
  await once(socket, "connect");
  const head = `POST /sources/in/receive HTTP/1.1\r\nhost: a\r\ncontent-length: ${body.length}\r\n${lines}\r\n`;
  socket.write(head + body, () => socket.destroy());
  expect(await accepted).toMatchObject({ tenant: null });
});

test("a host's fake timers hold up no request", async () => {
  const { hooks } = await newSource("stripe");
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  expect((await hooks.fetch(new Request("https://app.example/messages"))).status).toBe(401);
});
