import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { drip, OK, startRawServer } from "../support/raw-server.js";
import { listenForTest, startReceiver } from "../support/receiver.js";
import { gate } from "../support/signals.js";
import { never, newSender } from "./sender.js";

const answer = (body: Buffer, headers = "") =>
  Buffer.concat([Buffer.from(`HTTP/1.1 200 OK\r\n${headers}content-length: ${body.length}\r\n\r\n`), body]);

describe("the deadline", () => {
  test.each([
    ["silence", () => {}],
    ["dripping headers", (socket) => socket.write("HTTP/1.1 200 OK\r\nx: ") && drip(socket, "a")],
    ["endless 102s", (socket) => drip(socket, "HTTP/1.1 102 Processing\r\n\r\n")],
  ])("ends %s, and closes the socket", async (_, behave) => {
    const { url, opened, allClosed } = await startRawServer(behave);
    const { sendTo } = await newSender();
    const attempt = await sendTo({ url, timeout: 300 });
    expect(attempt).toMatchObject({ errorCode: "timeout", error: expect.stringContaining("Timed out after 300ms") });
    expect(attempt.durationMs).toBeGreaterThan(250);
    await opened.first(1);
    await allClosed();
    expect(opened.items).toHaveLength(1);
  });

  test("ends a request that is never read", async () => {
    const port = await listenForTest(createServer({ pauseOnConnect: true }));
    const { subscribe } = await newSender({ timeout: 300, maxPayload: 16e6 });
    const { send } = await subscribe({ url: `http://127.0.0.1:${port}/` });
    expect(await send("x".repeat(8e6))).toMatchObject({ errorCode: "timeout" });
  });

  test("ends a TLS handshake, and its socket, by the subscription's own timeout", async () => {
    const { port, opened, allClosed } = await startRawServer(() => {});
    const { sendTo } = await newSender({ timeout: "1h" });
    const { error } = await sendTo({ url: `https://a.test:${port}/`, timeout: 200 });
    expect(error).toBe("Timed out after 200ms while connecting");
    await opened.first(1);
    await allClosed();
  });

  test("of one subscription does not cut short another's connecting", async () => {
    const { url, port } = await startRawServer((socket) => socket.end(OK));
    const { sendTo } = await newSender({
      timeout: 50,
      dialer: () => delay(200).then(() => connect(port, "127.0.0.1")),
    });
    expect(await sendTo({ url })).toMatchObject({ errorCode: "timeout" });
    expect(await sendTo({ url, timeout: "30s" })).toMatchObject({ status: 200 });
  });

  test("ends DNS that never answers", async () => {
    let resolve = async () => ["127.0.0.1"];
    const { subscribe } = await newSender({ timeout: 100, resolver: () => resolve(), dialer: never });
    const { send } = await subscribe({ url: "https://a.test/" });
    resolve = never;
    expect(await send()).toMatchObject({ errorCode: "timeout" });
  });

  test("survives garbage collection, and nothing is sent on a connection that opens later", async () => {
    const { url, port, requests, opened, allClosed } = await startRawServer();
    const late = gate();
    const dialer = async () => {
      setImmediate(() => globalThis.gc?.());
      await late.opened;
      const socket = connect(port, "127.0.0.1");
      await once(socket, "connect");
      return socket;
    };
    const { sendTo } = await newSender({ timeout: 200, dialer });
    expect(await sendTo({ url })).toMatchObject({ errorCode: "timeout" });
    late.open();
    await opened.first(1);
    await allClosed();
    expect(requests.items).toEqual([]);
  });
});

describe("the status line decides", () => {
  const bomb = gzipSync(Buffer.alloc(1e7));
  test.each([
    ["NUL and bad UTF-8", answer(Buffer.from([0x1f, 0x8b, 0, 0xff, 0x21])), "\x1f\ufffd\0\ufffd!"],
    ["an emoji across the cut", answer(Buffer.from(`${"a".repeat(1022)}🎉`)), "a".repeat(1022)],
    ["a gzip bomb", answer(bomb, "content-encoding: gzip\r\n"), new TextDecoder().decode(bomb.subarray(0, 1024))],
    ["a body cut short", "HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\nhello", "hello"],
    ["broken chunks", "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nhi\r\nzz\r\n", "hi"],
    ["HTTP/1.0", "HTTP/1.0 200 OK\r\n\r\nhi", "hi"],
    ["early hints", `HTTP/1.1 103 Early Hints\r\n\r\n${OK}`, ""],
  ])("with %s", async (_, bytes, response) => {
    const { url, requests } = await startRawServer((socket) => socket.end(bytes));
    expect(await (await newSender()).sendTo({ url })).toMatchObject({ state: "delivered", response });
    expect(requests.items).toHaveLength(1);
  });

  test.each([
    ["an endless body", "x".repeat(65_536), "1m", /^x{1024}$/],
    ["a dripping body", "x", "1s", /^x+$/],
  ])("with %s, whose socket is closed", async (_, piece, timeout, kept) => {
    const server = await startRawServer((socket) => socket.write("HTTP/1.1 200 OK\r\n\r\nx") && drip(socket, piece));
    const attempt = await (await newSender()).sendTo({ url: server.url, timeout });
    expect(attempt).toMatchObject({ state: "delivered", response: expect.stringMatching(kept) });
    await server.allClosed();
    expect(server.opened.items).toHaveLength(1);
  });

  test.each([301, 302, 303, 307, 308])("with a %i, which is shown and not followed", async (status) => {
    const elsewhere = await startRawServer();
    const { url } = await startReceiver(
      (_, response) => void response.writeHead(status, { location: elsewhere.url }).end(),
    );
    expect(await (await newSender()).sendTo({ url })).toMatchObject({
      state: "failed",
      status,
      error: `Redirects are not followed. It pointed to ${elsewhere.url}`,
    });
    expect(elsewhere.opened.items).toEqual([]);
  });
});

describe("a connection", () => {
  test.each([
    ["garbage", (socket) => socket.write("SSH-2.0-OpenSSH\r\n"), "bad_response"],
    ["huge headers", (socket) => socket.write(`HTTP/1.1 200 OK\r\nx: ${"a".repeat(1e5)}\r\n\r\n`), "bad_response"],
    [
      "an upgrade",
      (socket) => socket.write("HTTP/1.1 101 Go\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n"),
      "bad_response",
    ],
    [
      "a bad header",
      (socket) => socket.write("HTTP/1.1 200 OK\r\ncontent-length: 1\r\nb d: x\r\n\r\n"),
      "bad_response",
    ],
    ["a reset", (socket) => socket.resetAndDestroy(), "connection_lost"],
    ["a close", (socket) => socket.end(), "connection_lost"],
  ])("that answers with %s fails once and is closed", async (_, behave, errorCode) => {
    const { url, requests, allClosed } = await startRawServer(behave);
    expect(await (await newSender()).sendTo({ url })).toMatchObject({ state: "failed", errorCode });
    await allClosed();
    expect(requests.items).toHaveLength(1);
  });

  test.each(["resetAndDestroy", "end"])("gone stale (%s) costs one resend with the same id", async (close) => {
    const { url, requests } = await startRawServer((socket, turn) => (turn ? socket[close]() : socket.write(OK)));
    const { send } = await (await newSender()).subscribe({ url });
    await send();
    expect(await send()).toMatchObject({ state: "delivered", number: 1 });
    expect(requests.items).toHaveLength(3);
    expect(requests.items[2].text).toBe(requests.items[1].text);
  });

  test("is not resent on again when the resend is reset too", async () => {
    const { url, requests } = await startRawServer((socket) =>
      requests.items.length > 1 ? socket.resetAndDestroy() : socket.write(OK),
    );
    const { send } = await (await newSender()).subscribe({ url });
    await send();
    expect(await send()).toMatchObject({ errorCode: "connection_lost" });
    expect(requests.items).toHaveLength(3);
  });

  test("is reused, and closed by stop", async () => {
    const { url, opened, allClosed } = await startRawServer();
    const { hooks, sendTo } = await newSender();
    for (let count = 0; count < 3; count++) await sendTo({ url });
    await hooks.stop();
    await allClosed();
    expect(opened.items).toHaveLength(1);
  });

  test("that is refused says so", async () => {
    const server = createServer();
    const port = await listenForTest(server);
    await once(server.close(), "close");
    const { error } = await (await newSender()).sendTo({ url: `http://127.0.0.1:${port}/` });
    expect(error).toBe("Could not connect: the connection was refused (ECONNREFUSED)");
  });

  test.each(["10.0.0.1", "fd00::1"])("is made to the slow %s when the other family is silent", async (slow) => {
    const { port } = await startRawServer();
    const { sendTo } = await newSender({
      resolver: async () => ["fd00::1", "10.0.0.1"],
      dialer: ({ address }) => (address === slow ? delay(400).then(() => connect(port, "127.0.0.1")) : never()),
    });
    expect(await sendTo({ url: "http://a.test/" })).toMatchObject({ state: "delivered" });
  });

  test("that no address takes lists each cause", async () => {
    const codes = { "10.0.0.1": "EHOSTUNREACH", "fd00::1": "ENETUNREACH" };
    const { sendTo } = await newSender({
      resolver: async () => Object.keys(codes),
      dialer: ({ address }) => Promise.reject(Object.assign(new Error(), { code: codes[address] })),
    });
    expect((await sendTo({ url: "http://a.test/" })).error).toMatch(/no route to the host.*no route to the network/);
  });
});

test("Retry-After lengthens a wait up to a day, and nonsense changes nothing", async () => {
  const inTwoHours = new Date(Date.now() + 7_200_000);
  const [weekday, day, month, year, time] = inTwoHours.toUTCString().replace(",", "").split(" ");
  const cases = [
    ...["7200", "7200.0", inTwoHours.toUTCString(), inTwoHours.toISOString()].map((text) => [text, 2]),
    [`${weekday} ${month} ${day} ${time} ${year}`, 2],
    ...["9".repeat(400), "Fri, 31 Dec 9999 23:59:59 GMT"].map((text) => [text, 24]),
    ...["0", "5", "-1", "1e99", "soon", "", "99:99:99", new Date(0).toUTCString()].map((text) => [text, 1]),
  ];
  const { url } = await startReceiver(
    (request, response) => void response.writeHead(429, { "retry-after": cases[request.url.split("?")[1]][0] }).end(),
  );
  const { sendTo } = await newSender({ retrySchedule: ["1h"], random: () => 0.5 });
  const waits = cases.map(async ([text], index) => {
    const { at, delivery } = await sendTo({ url: `${url}?${index}` });
    return [text, Math.round((Number(delivery.nextAttemptAt) - Number(at)) / 3_600_000)];
  });
  expect(await Promise.all(waits)).toEqual(cases);
});

test("a server that always says 100 Continue fails one attempt, with the cause, and no more", async () => {
  const { url, opened } = await startRawServer((socket) => socket.write(`HTTP/1.1 100 Continue\r\n\r\n${OK}`));
  const { send } = await (await newSender()).subscribe({ url });
  expect(await send()).toMatchObject({ errorCode: "bad_response", error: expect.stringContaining("100 Continue") });
  for (let turn = 0; turn < 3; turn++) expect(await send()).toMatchObject({ state: "delivered", status: 200 });
  expect(opened.items).toHaveLength(2);
});
