import { once } from "node:events";
import { createServer } from "node:net";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { limits } from "../../src/input/limits.js";
import { ADMIN_TOKEN } from "../support/hooks.js";
import { behindProxy, cutAnswer, dropAnswer, hang, refuse } from "./faulty-proxy.js";

const url = "http://127.0.0.1:9/hook";

test("an emit whose answer is lost after the commit is stored once, and is not called a duplicate", async () => {
  const { hooks, client, faults, seen } = await behindProxy();
  faults.push(dropAnswer, cutAnswer);
  const emitted = await client.emit("invoice.paid", { n: 1 });
  expect([seen.items.length, emitted.duplicate]).toEqual([3, false]);
  expect((await hooks.listMessages()).messages).toMatchObject([{ id: emitted.id }]);

  faults.push(dropAnswer);
  const item = { type: "invoice.paid", payload: { n: 1 } };
  expect(await client.emitBatch([item, item])).toMatchObject([{ duplicate: false }, { duplicate: false }]);
  await client.emit("invoice.paid", { n: 1 });
  expect((await hooks.listMessages()).count).toBe(4);
});

test("a call that would take effect twice is not repeated once the server may have done it", async () => {
  const { hooks, client, faults, seen } = await behindProxy();
  faults.push(dropAnswer);
  await expect(client.subscribe({ url })).rejects.toMatchObject({ code: "no_answer" });
  const { subscriptions } = await hooks.listSubscriptions();
  expect(subscriptions).toHaveLength(1);
  const { id } = await hooks.ping(subscriptions[0].id);
  const calls = [
    () => client.rotate(subscriptions[0].id),
    () => client.ping(subscriptions[0].id),
    () => client.recover(subscriptions[0].id, { since: new Date(0) }),
    () => client.retry(id),
    () => client.cancel(id),
    () => client.createApiKey({ name: "CI", access: "read" }),
    () => client.createSource({ name: "Shop", secret: "s" }),
    () => client.createEventType({ name: "a.b" }),
  ];
  for (const call of calls) {
    faults.push(refuse(503));
    await expect(call()).rejects.toMatchObject({ code: "bad_answer" });
  }
  expect(seen.items).toHaveLength(1 + calls.length);
});

test("any call is repeated after a 429, no sooner than Retry-After says, unless that is too long", async () => {
  const { client, faults, seen } = await behindProxy();
  faults.push(refuse(429, { "retry-after": "1" }));
  await client.subscribe({ url });
  expect(seen.items[1].at - seen.items[0].at).toBeGreaterThan(1000);

  for (const retryAfter of ["3600", new Date(Date.now() + 3_600_000).toUTCString()]) {
    faults.push(refuse(429, { "retry-after": retryAfter }));
    await expect(client.listMessages()).rejects.toMatchObject({ code: "too_many_requests" });
  }
});

test("any call is repeated while nothing listens", async () => {
  const { clientWith, url: live } = await behindProxy();
  const closed = createServer().listen(0, "127.0.0.1");
  await once(closed, "listening");
  const dead = `http://127.0.0.1:${closed.address().port}`;
  await once(closed.close(), "close");
  const bases = [dead, live];
  const client = clientWith({ fetch: (to, init) => fetch(to.replace(live, bases.shift()), init) });
  expect((await client.subscribe({ url })).subscription.url).toBe(url);
  await expect(clientWith({ url: dead, retries: 0 }).eventTypes()).rejects.toThrow(/got no answer: .*ECONNREFUSED/);
});

test("retries end at their limit, and a refusal is not retried", async () => {
  const { clientWith, faults, seen } = await behindProxy();
  faults.push(refuse(500), refuse(502));
  await expect(clientWith({ retries: 1 }).listMessages()).rejects.toThrow(/status 502/);
  await expect(clientWith().emit("no.such", {})).rejects.toMatchObject({ code: "unknown_event_type" });
  expect(seen.items).toHaveLength(3);
});

test("the timeout covers the answer's body, and a signal ends a try or a wait", async () => {
  const { client, clientWith, faults, seen } = await behindProxy();
  faults.push((response) => response.writeHead(200).write("{"));
  await expect(clientWith({ timeout: "500ms", retries: 0 }).listMessages()).rejects.toThrow(/none came within 500ms/);

  const reason = new Error("No longer needed");
  faults.splice(0, 1, hang);
  const [hanging, before] = [new AbortController(), seen.items.length];
  const call = client.emit("invoice.paid", {}, { signal: hanging.signal });
  await seen.first(before + 1);
  hanging.abort(reason);
  await expect(call).rejects.toBe(reason);
  await expect(client.pause("sub_1", { signal: hanging.signal })).rejects.toBe(reason);
  expect(seen.items).toHaveLength(before + 1);

  const waiting = new AbortController();
  const busy = async () => {
    setTimeout(() => waiting.abort(reason), 20);
    return new Response("", { status: 503, headers: { "retry-after": "60" } });
  };
  await expect(clientWith({ fetch: busy }).eventTypes({ signal: waiting.signal })).rejects.toBe(reason);
});

test("another service's answer is an error that says so, and the token shows nowhere", async () => {
  const { clientWith, faults } = await behindProxy();
  const client = clientWith({ retries: 0 });
  const echo = `<p>Bearer ${ADMIN_TOKEN}</p>`;
  const cases = [
    [refuse(200, { "content-type": "text/html" }, echo), /not Hookyard's. Is url right/],
    [refuse(200, { "content-type": "application/json" }, "{}"), /not Hookyard's/],
    [refuse(301, { location: "/elsewhere" }), /redirects to \/elsewhere/],
    [refuse(400, { "content-type": "application/problem+json" }, echo), /status 400/],
    [(response) => response.socket.end(echo), /got no answer/],
  ];
  for (const [fault, message] of cases) {
    faults.push(fault);
    const error = await client.emit("invoice.paid", {}).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(inspect([error, client], { depth: null, showHidden: true })).not.toContain(ADMIN_TOKEN);
  }
  faults.push(cases[0][0]);
  await expect(client.getPayload("msg_1")).rejects.toMatchObject({ code: "bad_answer" });
});

test("a tenant's sends by hand end in a 429 that says how long to wait", async () => {
  const { hooks, clientWith } = await behindProxy({ apiKeys: true });
  const { subscription } = await hooks.subscribe({ url, tenant: "acme" });
  const { token } = await hooks.createApiKey({ name: "Acme", access: "admin", tenant: "acme" });
  let last: Response;
  const direct = async (to, init) => (last = await hooks.fetch(new Request(to, init)));
  const client = clientWith({ token: token.reveal(), retries: 0, fetch: direct });
  for (let sent = 0; sent < limits.manualSends; sent++) await client.ping(subscription.id);
  await expect(client.ping(subscription.id)).rejects.toMatchObject({ code: "too_many_requests" });
  expect([last.status, last.headers.get("retry-after")]).toEqual([429, "60"]);
});

test("through fetch too, a cut answer is tried again, a slow one times out, and no redirect is followed", async () => {
  const { hooks, clientWith, faults } = await behindProxy();
  faults.push(cutAnswer);
  await clientWith({ fetch }).emit("invoice.paid", {});
  expect((await hooks.listMessages()).count).toBe(1);
  faults.push(refuse(301, { location: "/messages" }));
  await expect(clientWith({ fetch }).listMessages()).rejects.toThrow(/redirects to \/messages/);
  faults.push((response) => response.writeHead(200).write("{"));
  await expect(clientWith({ fetch, timeout: "200ms", retries: 0 }).listMessages()).rejects.toThrow(/none came within/);
});
