import { expect, test } from "vitest";
import { newCredentials, providers, signProvider } from "../../src/providers/index.js";
import { systemClock } from "../../src/time/clock.js";
import { vectors } from "../providers/vectors.js";
import { newHooks } from "../support/hooks.js";
import { BASE, newSource, send } from "./sending-to.js";

test("the gateway gives every vector its verdict", async () => {
  const { hooks } = await newHooks({ clock: { ...systemClock, now: () => vectors[0].now * 1000 } });
  const sources = new Map();
  for (const vector of vectors) {
    const { provider, secret, name } = vector;
    const [publicUrl, query] = vector.url.split("?");
    const key = provider + secret + publicUrl;
    if (!sources.has(key)) sources.set(key, await hooks.createSource({ name: "In", provider, secret, publicUrl }));
    const { status } = await send(hooks, {
      ...vector,
      url: `${BASE}/sources/${sources.get(key).id}/receive${query ? `?${query}` : ""}`,
    });
    expect(vector.valid ? (provider === "discord" ? [200, 204] : [200]) : [401], `${provider}: ${name}`).toContain(
      status,
    );
  }
});

test("a repeat is one event where the provider has an id, and two where it has none", async () => {
  const { hooks } = await newHooks();
  const keptTwice = [];
  for (const { slug } of providers.filter(({ slug }) => slug !== "custom")) {
    const { secret, signingKey } = newCredentials(slug);
    await hooks.createSource({ name: "In", slug, provider: slug, secret });
    const signed = signProvider(slug, { signingKey, url: `${BASE}/sources/${slug}/receive` });
    for (const _ of [1, 2]) expect((await send(hooks, signed)).status, slug).toBeLessThan(300);
    if ((await hooks.listEvents(slug)).count !== 1) keptTwice.push(slug);
  }
  expect(keptTwice).toEqual(["discord", "lemonsqueezy", "woocommerce", "zoom"]);
});

test.each([
  ["github", "x-github-delivery"],
  ["shopify", "x-shopify-webhook-id"],
  ["linear", "linear-delivery"],
  ["razorpay", "x-razorpay-event-id"],
  ["sentry", "request-id"],
  ["sanity", "idempotency-key"],
  ["twilio", "i-twilio-idempotency-token"],
])("%s: a capture sent under a real event's id does not suppress it", async (provider, name) => {
  const { hooks, sign, events } = await newSource(provider);
  const [capture, real] = [sign({ body: { old: true, webhookTimestamp: Date.now() } }), sign()];
  await send(hooks, { ...capture, headers: { ...capture.headers, [name]: real.headers[name] } });
  await send(hooks, real);
  expect((await events()).at(1)).toMatchObject({ eventId: real.headers[name], payload: real.body.toString() });
});

test("nor does the event itself under another type", async () => {
  const { hooks, sign, events } = await newSource("github");
  const real = sign();
  await send(hooks, { ...real, headers: { ...real.headers, "x-github-event": "ping" } });
  await send(hooks, real);
  expect((await events()).map(({ eventType }) => eventType)).toEqual(["ping", "push"]);
});

test("retries that differ only in their time or number are repeats", async () => {
  const linear = await newSource("linear");
  for (const age of [0, 1000])
    await linear.post({
      body: { type: "Issue", webhookTimestamp: Date.now() - age },
      headers: { "linear-delivery": "d" },
    });
  expect(await linear.events()).toHaveLength(1);
  const hubspot = await newSource("hubspot");
  const item = (objectId, attemptNumber) => `{"eventId":7,"objectId":${objectId},"attemptNumber":${attemptNumber}}`;
  await hubspot.post({ body: `[${item("9007199254740992", 0)}]` });
  await hubspot.post({ body: `[${item("9007199254740992", 1)}, ${item("9007199254740993", 0)}]` });
  expect((await hubspot.events()).map(({ payload }) => payload)).toEqual([
    item("9007199254740992", 0),
    item("9007199254740993", 0),
  ]);
});

test("a batch is an event for each new item, with the whole request beside it", async () => {
  const { api, post, events } = await newSource("sendgrid");
  const item = (id) => `{"sg_event_id":"${id}", "event":"open","n":12345678901234567890}`;
  await post({ body: `[${item("a")}]` });
  const body = `[${item("a")},${item("b")},${item("b")},{"event":"open"}]\r\n`;
  await post({ body });
  const stored = await events();
  expect(stored.map(({ payload }) => payload)).toEqual([item("a"), item("b"), '{"event":"open"}']);
  expect((await api("GET", `/events/${stored[1].id}/body`)).bytes.toString()).toBe(body);
});

test("the statuses of one WhatsApp message are three events, each with its metadata and contacts", async () => {
  const { post, events } = await newSource("whatsapp");
  const shared = { metadata: { phone_number_id: "1" }, contacts: [{ wa_id: "2" }] };
  const envelope = (...names) => ({
    object: "whatsapp_business_account",
    entry: [
      {
        id: "1",
        changes: [
          { field: "messages", value: { ...shared, statuses: names.map((status) => ({ id: "wamid.1", status })) } },
        ],
      },
    ],
  });
  await post({ body: envelope("sent") });
  await post({ body: envelope("sent", "delivered", "read") });
  expect((await events()).map(({ eventType, payload }) => [eventType, JSON.parse(payload)])).toEqual(
    ["sent", "delivered", "read"].map((status) => [`whatsapp_business_account.messages.${status}`, envelope(status)]),
  );
});

test("WhatsApp items that share an id but say something else are all kept, once", async () => {
  const { post, events } = await newSource("whatsapp");
  const paying = (id) => ({ id: "wamid.2", type: "payment", status: "pending", payment: { transaction: { id } } });
  const statuses = (status, ...each) => each.map((parts) => ({ statuses: [{ id: "wamid.3", status, ...parts }] }));
  const values = [
    ...statuses("delivered", { timestamp: "1" }, { timestamp: "2" }),
    ...statuses("read", { recipient_participant_user_id: "a" }, { recipient_participant_user_id: "b" }),
    ...statuses("failed", { errors: [{ code: 131026 }] }, { errors: [{ code: 131047 }] }),
    { messages: [{ id: "wamid.1", type: "unsupported" }] },
    { messages: [{ id: "wamid.1", type: "text" }] },
    { statuses: [paying("first")] },
    { statuses: [paying("second")] },
  ];
  const bodies = values.map((value) => ({ entry: [{ changes: [{ field: "messages", value }] }] }));
  for (const body of [...bodies, ...bodies]) await post({ body });
  expect((await events()).map(({ payload }) => JSON.parse(payload))).toEqual(bodies);
});

test("a Messenger batch is an event for each new item, and a deletion is not a repeat of its message", async () => {
  const { post, events } = await newSource("meta");
  const envelope = (...messages) => ({
    object: "page",
    entry: [{ id: "1", messaging: messages.map((message) => ({ timestamp: 1, message })) }],
  });
  const messages = [{ mid: "a" }, { mid: "b" }, { mid: "a", is_deleted: true }];
  await post({ body: envelope(messages[0]) });
  await post({ body: envelope(...messages) });
  expect((await events()).map(({ payload }) => JSON.parse(payload))).toEqual(messages.map((each) => envelope(each)));
});

test("SendGrid events of two types are two events, even under one id", async () => {
  const { post, events } = await newSource("sendgrid");
  await post({ body: ["processed", "delivered", "delivered"].map((event) => ({ sg_event_id: "a", event })) });
  expect((await events()).map(({ eventType }) => eventType)).toEqual(["processed", "delivered"]);
});

test.each([
  ["timestamped", {}, { "x-webhook-id": "a", "x-webhook-event": "paid" }],
  ["custom", { scheme: { auth: "hmac", idPath: "id", typeHeader: "X-Kind" } }, { "x-kind": "paid" }],
])("%s: a retry with a new body is a repeat", async (provider, input, headers) => {
  const { post } = await newSource(provider, input);
  const first = await post({ body: { id: "a", attempt: 1 }, headers });
  const retry = await post({ body: { id: "a", attempt: 2 }, headers });
  expect(retry.json).toEqual({ id: first.json.id, status: "already_processed" });
});

test("a Mailgun signature expires before its token is forgotten", async () => {
  const { post } = await newSource("mailgun");
  const aged = async (days) => (await post({ now: new Date(Date.now() - days * 86_400_000) })).status;
  expect([await aged(29), await aged(31)]).toEqual([200, 401]);
});

test("Adyen's failure and success of one payment are two events", async () => {
  const { post, events } = await newSource("adyen");
  const item = (success) => ({ NotificationRequestItem: { eventCode: "CAPTURE", pspReference: "P1", success } });
  expect((await post({ body: { notificationItems: [item("false"), item("true"), item("true")] } })).text).toBe(
    "[accepted]",
  );
  expect((await events()).map(({ eventId }) => eventId)).toEqual(["CAPTURE:P1:false", "CAPTURE:P1:true"]);
});

test("no id or shape loses a named provider's event", async () => {
  const { hooks, post, events } = await newSource("stripe");
  const long = "x".repeat(10_000);
  const odd = [`${long}1`, `${long}2`, "\0", "\ud800", "\ud801", "a\x1fb"].map((id) =>
    JSON.stringify({ id, type: id }),
  );
  const shapeless = [Buffer.of(0, 0xff), "payload=%7B%7D", "", "[]"];
  for (const body of [...odd, ...odd, ...shapeless]) expect((await post({ body })).status).toBe(200);
  const stored = await Promise.all((await events()).map(({ id }) => hooks.getEventPayload(id)));
  expect(stored).toEqual([...odd, ...shapeless].map((body) => Buffer.from(body)));
});

test("a Mailgun signature cannot be used for other content", async () => {
  const { hooks, sign, events, rejections } = await newSource("mailgun");
  const signed = sign();
  await send(hooks, signed);
  expect((await send(hooks, { ...signed, body: signed.body.toString().replace("delivered", "failed") })).status).toBe(
    401,
  );
  expect(await events()).toMatchObject([{ eventType: "delivered" }]);
  expect(await rejections()).toMatchObject([{ reason: "reused_token" }]);
});

test("a Mailgun retry with a new token is a repeat, and uses that token up", async () => {
  const { hooks, sign, post, events } = await newSource("mailgun");
  const body = (timestamp) => ({ "event-data": { id: "a", event: "delivered", timestamp } });
  const [first, retry] = [await post({ body: body(1) }), sign({ body: body(1) })];
  for (const _ of [1, 2])
    expect((await send(hooks, retry)).json).toEqual({ id: first.json.id, status: "already_processed" });
  expect((await send(hooks, { ...retry, body: retry.body.toString().replace('"a"', '"b"') })).status).toBe(401);
  // An id is unique only within a day.
  await post({ body: body(86_401) });
  expect((await events()).map(({ eventId }) => eventId)).toEqual(["a", "a"]);
});

test("of requests with one Mailgun token, one is stored, even at once or after its payload is erased", async () => {
  const { hooks, sign, post, events } = await newSource("mailgun");
  const signed = sign({ body: { "event-data": { id: "ID" } } });
  const under = async (id) => (await send(hooks, { ...signed, body: signed.body.toString().replace("ID", id) })).status;
  const [other, ...statuses] = await Promise.all([post(), ...["a", "b", " ", ""].map(under)]);
  expect([other.status, ...statuses.sort()]).toEqual([200, 200, 401, 401, 401]);
  for (const { messageId } of await events()) await hooks.erasePayload(messageId);
  expect(await under("c")).toBe(401);
  expect(await events()).toHaveLength(2);
});

test("unsigned handshakes are answered, and are no events", async () => {
  const meta = await newSource("meta", { verifyToken: "word" });
  const check = (token) =>
    send(meta.hooks, { url: `${meta.url}?hub.mode=subscribe&hub.verify_token=${token}&hub.challenge=<b>` });
  const answer = await check("word");
  expect([answer.status, answer.text, answer.headers.get("content-type")]).toEqual([200, "<b>", "text/plain"]);
  expect((await check("other")).status).toBe(401);
  await meta.hooks.updateSource("in", { verifyToken: null });
  expect((await check("")).status).toBe(401);
  for (const [provider, body] of [
    ["woocommerce", "webhook_id=3"],
    ["slack", "token=abc&ssl_check=1"],
  ]) {
    const { hooks, url, events } = await newSource(provider);
    expect((await send(hooks, { url, method: "POST", body })).status).toBe(200);
    expect((await send(hooks, { url, method: "POST", body: `${body}x` })).status).toBe(401);
    expect(await events()).toEqual([]);
  }
});

test("Notion's verification token reaches the operator alone, and counts only once it is made the secret", async () => {
  const { hooks, api, url, post, logs, events } = await newSource("notion", { secret: undefined }, { apiKeys: true });
  const offer = (token) => send(hooks, { url, method: "POST", body: JSON.stringify({ verification_token: token }) });
  expect(await offer("secret_abc")).toMatchObject({ status: 200, text: "" });
  expect((await post({ signingKey: "secret_abc" })).status).toBe(401);
  const path = "/sources/in/verification-tokens";
  expect((await api("GET", path)).json.verification_tokens).toMatchObject([{ token: "secret_abc" }]);
  const reader = (await api("POST", "/api-keys", { name: "Reader", access: "read" })).json.token;
  expect((await api("GET", path, undefined, { authorization: `Bearer ${reader}` })).status).toBe(403);
  expect(
    JSON.stringify([logs.items, await events(), await hooks.listVerificationTokens("in"), await hooks.listAudit()]),
  ).not.toContain("secret_abc");

  await hooks.updateSource("in", { secret: "secret_abc" });
  expect((await post({ signingKey: "secret_abc" })).status).toBe(200);
  expect(await hooks.listVerificationTokens("in")).toEqual([]);
  for (let count = 1; count < 10; count++) await offer(`forged_${count}`);
  expect((await offer("forged")).status).toBe(429);
});

test("each provider has its own body limit", async () => {
  const body = (mib) => JSON.stringify({ text: "x".repeat(mib * 1024 * 1024) });
  const meta = await newSource("meta");
  expect([(await meta.post({ body: body(2) })).status, (await meta.post({ body: body(3) })).status]).toEqual([
    200, 413,
  ]);
  expect((await (await newSource("stripe")).post({ body: body(1) })).status).toBe(413);
  expect((await (await newSource("github")).post({ body: body(4) })).status).toBe(200);
});

test("Twilio's GET is stored as a form, and gets TwiML", async () => {
  const { post, url, events } = await newSource("twilio");
  expect((await post({ method: "GET", url: `${url}/?CallSid=CA1` })).text).toBe("<Response/>");
  expect(await events()).toMatchObject([
    { payload: "CallSid=CA1", headers: { "content-type": "application/x-www-form-urlencoded" } },
  ]);
});

test.each([
  {
    auth: "hmac",
    header: "X-Mac",
    prefix: "v1=",
    hash: "sha512",
    encoding: "base64",
    idPath: "$.items[0].id",
    typeHeader: "X-Kind",
  },
  { auth: "token", header: "X-Partner", idHeader: "X-Id", typePath: "meta.kind" },
  { auth: "token", idPath: "id", typePath: "type" },
  { auth: "basic", idPath: "id", typePath: "type" },
])("a custom source with $auth finds its id and type, and keeps no credential", async (scheme) => {
  const { hooks, sign, post, events } = await newSource("custom", { scheme });
  const signed = sign();
  for (const status of ["processed", "already_processed"]) expect((await send(hooks, signed)).json.status).toBe(status);
  expect((await post({ signingKey: "user:wrong" })).status).toBe(401);
  const [event] = await events();
  expect(event).toMatchObject({ eventId: expect.stringMatching(/^[0-9a-f]{24}$/), eventType: "order.created" });
  expect(event.headers).not.toHaveProperty(scheme.header?.toLowerCase() ?? "authorization");
});
