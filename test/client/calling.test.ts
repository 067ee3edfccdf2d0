import { createHmac } from "node:crypto";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { z } from "zod";
import { createClient, HookyardError, rawJson, Secret } from "../../src/client/node.js";
import { ADMIN_TOKEN } from "../support/hooks.js";
import { startReceiver } from "../support/receiver.js";
import { behindProxy } from "./faulty-proxy.js";

const IN_PROCESS_ONLY = ["start", "drain", "stop", "on", "fetch", "tenant", "emitSync", "openapi"];

test("the client has every call of the library", async () => {
  const { hooks, client } = await behindProxy();
  const calls = Object.keys(hooks).filter((name) => !IN_PROCESS_ONLY.includes(name));
  expect(Object.keys(client).sort()).toEqual(calls.sort());
});

test("its calls give what the library's give", async () => {
  const { hooks, client } = await behindProxy({ retrySchedule: [] });
  const receiver = await startReceiver(() => 500);
  const input = { url: receiver.url, tenant: "acme", rateLimit: 50, headers: { X_myHeader: "1" } };
  const { subscription, secret } = await client.subscribe(input);
  const { id } = subscription;
  expect(subscription).toEqual(await hooks.getSubscription(id));
  expect([secret instanceof Secret, secret.reveal().slice(0, 6), subscription.headerNames.length]).toEqual([
    true,
    "whsec_",
    1,
  ]);

  const message = await client.emit("invoice.paid", {}, { tenant: "acme", deliverAt: new Date(1), actor: "me" });
  expect(message).toMatchObject({ tenant: "acme", deliverAt: new Date(1), actor: "me" });
  await hooks.drain();
  const [failed] = (await client.listDeliveries({ state: "failed" })).deliveries;
  expect(await client.getSubscription(id)).toEqual(await hooks.getSubscription(id));
  const retried = await client.retry(failed.id);
  expect([retried.retryOf, (await client.tryNow(retried.id)).state]).toEqual([failed.id, "pending"]);
  expect(await client.cancel((await client.ping(id)).id)).toMatchObject({ state: "cancelled" });
  const recovery = await client.recover(id, { since: new Date(0), includeMissed: true });
  const imported = new Secret("a secret that the receiver has");
  expect((await client.rotate(id, { secret: imported })).secret.reveal()).toBe(imported.reveal());
  expect(await client.updateSubscription(id, { rateLimit: null })).toMatchObject({ rateLimit: null });
  expect([(await client.pause(id)).state, (await client.resume(id)).state]).toEqual(["paused", "active"]);
  const example = { snake_case: { createdAt: "soon" } };
  await client.createEventType({ name: "a/b", example });
  expect(await client.updateEventType("a/b", { description: "d" })).toMatchObject({ description: "d", example });
  const { apiKey, token } = await client.createApiKey({ name: "CI", access: "read" });
  expect([token instanceof Secret, (await client.revokeApiKey(apiKey.id)).revokedAt]).toEqual([true, expect.any(Date)]);

  expect(await client.createPortalLink({ tenant: "acme", readOnly: true })).toEqual({
    url: expect.stringMatching(/^http.*\/panel\//),
    expiresAt: expect.any(Date),
  });

  const source = await client.createSource({ name: "Shop", secret: "s", slug: "shop" });
  const body = '{"event_id":"1","event_type":"sold"}';
  const headers = { "x-webhook-signature": `sha256=${createHmac("sha256", "s").update(body).digest("hex")}` };
  await fetch(source.receiveUrl, { method: "POST", headers, body });
  await fetch(source.receiveUrl, { method: "POST", body });
  await client.rotateSource("shop", { secret: "t", overlap: "1h" });
  expect(await client.updateSource(source.id, { name: "Store" })).toMatchObject({ name: "Store" });
  await client.subscribe({ url: receiver.url, sourceId: source.id });
  expect((await client.replayEvent(1)).deliveryIds).toHaveLength(1);
  for (const bytes of [await client.getEventPayload(1), await client.getEventBody(1)])
    expect(new TextDecoder().decode(bytes)).toBe(body);
  const notion = await client.createSource({ name: "Notes", provider: "notion" });
  await fetch(notion.receiveUrl, { method: "POST", body: '{"verification_token":"secret_1"}' });
  expect((await client.listVerificationTokens(notion.id))[0].token.reveal()).toBe("secret_1");
  expect(await client.getSource("shop")).toMatchObject(await hooks.getSource("shop"));
  expect(await client.listSources()).toMatchObject(await hooks.listSources());

  for (const [name, ...args] of [
    ["eventTypes"],
    ["listMessages", { since: new Date(0), tenant: "acme" }],
    ["getMessage", message.id],
    ["listDeliveries"],
    ["getDelivery", failed.id],
    ["listSubscriptions", { failing: false }],
    ["listRecoveries"],
    ["getRecovery", recovery.id],
    ["listApiKeys"],
    ["getApiKey", apiKey.id],
    ["listAudit"],
    ["listEvents", "shop"],
    ["getEvent", 1],
    ["listRejections", "shop"],
  ]) {
    expect(await client[name](...args), name).toEqual(await hooks[name](...args));
  }

  expect((await client.revoke(id)).state).toBe("revoked");
  expect(await client.erasePayload(message.id)).toBeUndefined();
  await expect(client.getPayload(message.id)).rejects.toMatchObject({ code: "payload_erased" });
  expect(await client.eraseTenant("acme")).toEqual({ messages: 2 });
});

test("a payload's exact text goes there and back, and any text can be a key", async () => {
  const { client } = await behindProxy();
  const text = '{ "id": 12345678901234567890,\n "naïve_Name": 1.0 }';
  const key = { idempotencyKey: '"注文" 1' };
  const one = await client.emit("invoice.paid", rawJson(`\uFEFF${text}`), key);
  const batch = [{ type: "invoice.paid", payload: rawJson(new TextEncoder().encode(text)) }];
  const [other] = await client.emitBatch(batch, key);
  for (const { id } of [one, other]) expect(new TextDecoder().decode(await client.getPayload(id))).toBe(text);
  expect(await client.emit("invoice.paid", rawJson(text), key)).toEqual({ ...one, duplicate: true });
  expect(await client.emitBatch(batch, key)).toEqual([{ ...other, duplicate: true }]);
});

test("a list is a page when awaited, and fetches further pages only as a loop needs them", async () => {
  const { client, seen } = await behindProxy();
  const emitted = await client.emitBatch([1, 2, 3, 4, 5].map((payload) => ({ type: "invoice.paid", payload })));
  const ids = [];
  for await (const { id } of client.listMessages({ limit: 2 })) ids.push(id);
  expect(ids).toEqual(emitted.map(({ id }) => id).reverse());
  for await (const _ of client.listMessages({ limit: 2 })) break;
  expect(seen.items).toHaveLength(1 + 3 + 1);
  expect(await client.listMessages({ limit: 2, cursor: null })).toMatchObject({ count: 2, nextCursor: ids[1] });
});

test("errors have the library's codes and field names, and nothing is lost on the way into JSON", async () => {
  const eventTypes = { "invoice.paid": z.object({ line_total: z.number() }), any: null };
  const { hooks, client } = await behindProxy({ eventTypes });
  for (const call of [
    (on) => on.emit("invoice.paid", {}),
    (on) => on.emit("any", { total: Number.NaN }),
    (on) => on.emit("any", { total: 1n }),
    (on) => on.emit("any", undefined),
    (on) => on.emit("any", {}, { tenant: undefined }),
    (on) => on.emit("any", {}, { deliverAt: new Date("never") }),
    (on) => on.emitBatch([{ type: "any", payload: new Map() }]),
    (on) => on.emitBatch([{ type: "any", payload: 1, tenant: undefined }]),
    (on) => on.listMessages({ tenant: undefined }),
    (on) => on.listMessages({ tenant: null }),
    (on) => on.listDeliveries({ subscriptionId: "" }),
    (on) => on.subscribe({ url: "http://127.0.0.1:9/", rateLimit: Number.NaN }),
    (on) => on.subscribe({ url: "http://127.0.0.1:9/", maxConcurrency: 0 }),
    (on) => on.subscribe({ url: "http://127.0.0.1:9/", headers: { "X-Key": undefined } }),
    (on) => on.subscribe({ url: "http://127.0.0.1:9/", headers: { "X-Key": new Secret("1") } }),
    (on) => on.getMessage("a/../?b"),
  ]) {
    const [remote, local] = await Promise.all([client, hooks].map((on) => call(on).catch((error) => error)));
    const essence = ({ code, fields }) => [code, fields.map(({ field }) => field)];
    expect(remote, String(call)).toBeInstanceOf(HookyardError);
    expect(essence(remote), String(call)).toEqual(essence(local));
  }
  for (const id of ["", ".", "..", undefined]) {
    await expect(client.getMessage(id)).rejects.toMatchObject({ code: "invalid_input" });
    await expect(client.listEvents(id)).rejects.toMatchObject({ code: "invalid_input" });
  }
});

test("a URL and a token work as people paste them, and bad ones are refused without being shown", async () => {
  const { url, clientWith } = await behindProxy({ basePath: "/hooks" });
  for (const each of [`${url}/hooks`, ` ${url}/hooks/\n`, new URL(`${url}/hooks//`)])
    expect(await clientWith({ url: each, token: `\uFEFF${ADMIN_TOKEN}\r\n` }).eventTypes()).toHaveLength(3);
  await expect(clientWith({ url: `${url}/hooks`, token: new Secret("wrong") }).eventTypes()).rejects.toMatchObject({
    code: "unauthorized",
  });
  for (const bad of [
    { url: undefined },
    { url: "localhost:8470" },
    { url: "http://me:hush@localhost" },
    { token: undefined },
    { token: "hush\nhush" },
    { timeout: "30" },
    { retries: -1 },
    { apiKey: "hush" },
  ]) {
    const error = await (async () => createClient({ url, token: "t", ...bad }))().catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "invalid_options", fields: [{ field: Object.keys(bad)[0] }] });
    expect(inspect(error)).not.toContain("hush");
  }
});
