import { execFile, execFileSync } from "node:child_process";
import { createServer } from "node:http";
import { promisify } from "node:util";
import express from "express";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { toExpress } from "../../src/http/adapters/express.js";
import { rawJson } from "../../src/index.js";
import { signProvider } from "../../src/providers/index.js";
import { verify, verifyStandard } from "../../src/signing/index.js";
import { ADMIN_TOKEN, newHooks } from "../support/hooks.js";
import { listenForTest, startReceiver } from "../support/receiver.js";
import { ORIGIN, textOf, Visitor } from "./visitor.js";

const URL_TO_NOWHERE = "http://127.0.0.1:9/hook";

async function signedIn(options = {}) {
  const made = await newHooks(options);
  return { ...made, visitor: await new Visitor(made.hooks).signIn() };
}

const newestDelivery = async (hooks) => (await hooks.listDeliveries()).deliveries[0];

test("a secret is shown on one page, once, and is in no URL or readable cookie", async () => {
  const { hooks, visitor } = await signedIn();
  const receiver = await startReceiver();
  const { headers } = await visitor.send("/panel/subscriptions/new", { url: receiver.url });
  const location = headers.get("location");
  const flash = headers.get("set-cookie").split(";")[0];
  const secretIn = ({ html }) => /whsec_[\w+/=]+/.exec(html)?.[0];

  const other = await new Visitor(hooks).signIn();
  expect(
    secretIn(await other.send(location, undefined, { cookie: `${[...other.cookies.values()][0].pair}; ${flash}` })),
  ).toBeUndefined();
  expect(secretIn(await visitor.open("/subscriptions"))).toBeUndefined();
  expect(secretIn(await visitor.send(location, undefined, { "hookyard-refresh": "1" }))).toBeUndefined();
  const shown = await visitor.go(location);
  expect(shown.headers.get("cache-control")).toBe("no-store");
  expect(secretIn(await visitor.go(location))).toBeUndefined();
  expect(decodeURIComponent(flash + visitor.history.join())).not.toContain("whsec_");

  await visitor.go(`${location}/ping`, {});
  await hooks.drain();
  await verifyStandard(receiver.received.items[0].request(), secretIn(shown));
});

test("markup in a label, type, tenant, payload, response or header shows as text on every page", async () => {
  const markup = `"'></pre></textarea></title><img src=x onerror=alert(1)>`;
  const { hooks, visitor } = await signedIn({ retrySchedule: [], panel: { name: markup } });
  const { url } = await startReceiver((_, response) => void response.writeHead(500).end(markup));
  const { subscription } = await hooks.subscribe({
    url: `${url}?${markup}`,
    label: markup,
    tenant: markup,
    actor: markup,
  });
  const message = await hooks.emit("invoice.paid", { [markup]: markup }, { tenant: markup, orderingKey: markup });
  await hooks.createEventType({
    name: "a.b",
    description: markup,
    schema: { properties: { [markup]: { description: markup } } },
  });
  await hooks.createApiKey({ name: markup, access: "read" });
  await hooks.createSource({ name: markup, secret: "s" });
  await hooks.subscribe({ url, sourceId: 1, eventTypes: [markup] });
  for (const signingKey of ["s", "wrong"]) {
    const body = { event_id: markup, event_type: markup };
    const signed = signProvider("generic", {
      signingKey,
      url: `${ORIGIN}/sources/1/receive`,
      body,
      headers: { "user-agent": markup },
    });
    await hooks.fetch(new Request(signed.url, signed));
  }
  await hooks.drain();

  const deliveries = (await hooks.listDeliveries()).deliveries.map(({ id }) => `/deliveries/${id}`);
  const lists = ["", "/subscriptions", "/deliveries", "/messages", "/sources", "/event-types", "/api-keys", "/audit"];
  const details = [
    `/subscriptions/${subscription.id}`,
    `/subscriptions/${subscription.id}/edit`,
    `/messages/${message.id}`,
    "/sources/1",
    "/sources/1/events",
    "/sources/events/1",
    "/event-types/named/a.b",
  ];
  for (const path of [...lists, ...details, ...deliveries, `?tenant=${encodeURIComponent(markup)}`]) {
    const { status, html } = await visitor.open(path);
    expect(status, path).toBe(200);
    expect(html, path).not.toContain("<img src=x");
    expect(textOf(html.slice(html.indexOf("<main"))), path).toContain("<img src=x onerror=alert(1)>");
  }
  expect((await visitor.open(`/messages/${encodeURIComponent(markup)}`)).html).not.toContain("<img src=x");
  expect((await visitor.open(`/messages/${message.id}/payload`)).headers.get("content-type")).toBe(
    "application/octet-stream",
  );
});

test("a payload keeps its digits, and one that is large or erased says so", async () => {
  const { hooks, visitor } = await signedIn();
  const json = String.raw`{"id":9007199254740993,"x":[1e400,{ },[]],"p" : 1.10,"s":"a,\"{b}\": \u00e9"}`;
  const exact = await hooks.emit("invoice.paid", rawJson(json));
  expect((await visitor.open(`/search?q=webhook-id: "${exact.id}"`)).text).toContain(
    String.raw`{
  "id": 9007199254740993,
  "x": [
    1e400,
    {},
    []
  ],
  "p": 1.10,
  "s": "a,\"{b}\": \u00e9"
}`,
  );
  expect((await visitor.open(`/messages/${exact.id}/payload`)).html).toBe(json);

  const large = await hooks.emit("invoice.paid", "é".repeat(400_000));
  const page = await visitor.open(`/messages/${large.id}`);
  expect(page.text).toContain("This is the first 64.0 KiB of 781.3 KiB");
  expect(page.html.length).toBeLessThan(100_000);
  await hooks.erasePayload(large.id);
  expect((await visitor.open(`/messages/${large.id}`)).text).toContain("erased on request");
});

test("the timeline gives each attempt's cause in plain words, and the next retry", async () => {
  const { hooks, visitor } = await signedIn({ retrySchedule: ["0", "0", "3h"], random: () => 0.5 });
  const answers = [
    [302, "moved"],
    [401, Buffer.from([0x1f, 0x8b, 0, 0xff])],
    [500, "out of disk"],
  ];
  const { url } = await startReceiver(
    (_, response, index) => void response.writeHead(answers[index][0], { location: "/new" }).end(answers[index][1]),
  );
  await hooks.subscribe({ url });
  await hooks.emit("invoice.paid", {});
  await hooks.drain();
  expect((await visitor.open(`/deliveries/${(await newestDelivery(hooks)).id}`)).text).toMatch(
    /Next retry in 3 hours.*500 Internal Server Error.*out of disk.*401 Unauthorized.*current secret.*Redirects are not followed.*It pointed to/s,
  );
});

test.for([
  [`{"note":"it's $(touch x) \`y\` é %s \\\\n",\n"n":1.10}`],
  ['{"tab":\t"\u202e"}\r\n'],
  ['{"secret":"imported"}', "an imported secret, with no prefix"],
])("the curl command sends %j, signed", async ([json, imported]) => {
  const { hooks, visitor } = await signedIn();
  const receiver = await startReceiver();
  const { secret } = await hooks.subscribe({ url: `${receiver.url}/it's$HOME?a[]=1&b={2}`, secret: imported });
  await hooks.emit("invoice.paid", rawJson(json));
  await hooks.drain();
  const { html } = await visitor.open(`/deliveries/${(await newestDelivery(hooks)).id}`);
  const command = textOf(/>(body\(\).*?)<\/pre>/s.exec(html)[1]);
  await promisify(execFile)("sh", ["-c", command], {
    env: { PATH: process.env.PATH, WEBHOOK_SECRET: secret.reveal() },
  });

  const [original, copy] = receiver.received.items;
  expect([copy.url, copy.body]).toEqual([original.url, original.body]);
  expect((await verifyStandard(copy.request(), secret.reveal())).id).toBe(original.headers["webhook-id"]);
  await verify(copy.request(), secret.reveal());
});

test("a form that fails keeps what was typed, except secrets, and puts each error by its field", async () => {
  const { hooks, visitor } = await signedIn();
  const typed = {
    url: URL_TO_NOWHERE,
    label: "Billing",
    wants: "some",
    eventTypes: "invoice.paid",
    timeout: "30",
    headers: "X-Key: hunter2",
  };
  const { status, html } = await visitor.open("/subscriptions/new", typed);
  expect(status).toBe(422);
  expect(html).toMatch(/id="field-timeout-note" class="error">Must be a duration with a unit/);
  expect(html).toMatch(/id="field-headers-note" class="error">Enter this again/);
  expect(html).toMatch(/value="Billing".*value="invoice.paid" checked.*<details class="more" open.*value="30"/s);
  expect(html).not.toContain("hunter2");
  expect((await hooks.listSubscriptions()).count).toBe(0);
});

test("an edit changes only what was changed, and keeps credentials unless they are removed", async () => {
  const { hooks, visitor } = await signedIn();
  const { subscription } = await hooks.subscribe({
    url: URL_TO_NOWHERE,
    eventTypes: ["user.*", "invoice.paid"],
    retrySchedule: [],
    rateLimit: 5,
    ordered: true,
    headers: { "X-Key": "hunter2" },
  });
  const path = `/subscriptions/${subscription.id}/edit`;
  const same = {
    url: URL_TO_NOWHERE,
    wants: "some",
    eventTypes: "invoice.paid",
    patterns: "user.*",
    retrySchedule: "none",
    rateLimit: "5",
    "has-ordered": "",
    ordered: "on",
  };
  expect((await visitor.open(path)).html).toMatch(/value="user\.\*".*value="5".*value="none"/s);
  await visitor.open(path, { ...same, label: "Billing" });
  expect((await hooks.listAudit()).audit[0].detail).toEqual({ changed: ["label"] });
  expect((await hooks.getSubscription(subscription.id)).headerNames).toEqual(subscription.headerNames);

  await visitor.open(path, {
    url: URL_TO_NOWHERE,
    wants: "all",
    retrySchedule: "10s, 1h 30m,",
    "has-ordered": "",
    remove: "headers",
    "basicAuth.username": "u",
  });
  expect(await hooks.getSubscription(subscription.id)).toMatchObject({
    label: null,
    eventTypes: null,
    retrySchedule: [10_000, 5_400_000],
    rateLimit: null,
    ordered: false,
    headerNames: [],
    auth: "basic",
  });
});

test("filters and pages live in the URL", async () => {
  const { hooks, visitor } = await signedIn();
  for (const tenant of ["acme", "globex"]) await hooks.subscribe({ url: URL_TO_NOWHERE, tenant });
  await hooks.emit("user.created", {}, { tenant: "acme" });
  await Promise.all(
    Array.from({ length: 60 }, (_, index) => hooks.emit("invoice.paid", {}, { tenant: index % 2 ? "acme" : "globex" })),
  );
  const rowsOf = ({ html }) => html.match(/class="lead"/g)?.length ?? 0;
  for (const list of ["/deliveries", "/messages"]) {
    const first = await visitor.open(`${list}?tenant=acme&type=invoice.paid&state=&since=2020-01-01T00:00`);
    const second = await visitor.go(textOf(/href="([^"]*cursor=[^"]*)"/.exec(first.html)[1]));
    expect([rowsOf(first), rowsOf(second)]).toEqual([25, 5]);
    expect((await visitor.open(`${list}?until=2020-01-01T00:00`)).text).toContain("Nothing matches");
  }
  expect(rowsOf(await visitor.open("/deliveries?state=pending&type=user.created"))).toBe(1);
  expect(rowsOf(await visitor.open("/deliveries?state=failed"))).toBe(0);
});

test("a type filter keeps to its tenant, whether the type is rare or common", async () => {
  const { hooks } = await newHooks();
  for (const tenant of ["acme", "globex"]) await hooks.subscribe({ url: URL_TO_NOWHERE, tenant });
  const emit = (type: string, tenant: string, length: number) =>
    hooks.emitBatch(Array.from({ length }, () => ({ type, tenant, payload: 0 })));
  for (const type of ["invoice.paid", "user.created"])
    await Promise.all([emit(type, "acme", 2), emit(type, "globex", 1)]);
  for (let batch = 0; batch < 10; batch++) await emit("invoice.paid", "globex", 1000);
  for (const type of ["invoice.paid", "user.created"]) {
    const acmes = Array(2).fill({ tenant: "acme", type });
    expect((await hooks.tenant("acme").listMessages({ type })).messages).toMatchObject(acmes);
    expect((await hooks.tenant("acme").listDeliveries({ type })).deliveries).toMatchObject(acmes);
  }
});

test("formatDate and formatLogTime get the request, the second falls back to the first, and no date is a dash", async () => {
  const formatDate = (date: Date, request: Request) =>
    `<${request.headers.get("accept-language")} ${date.getUTCFullYear()}>`;
  const year = new Date().getUTCFullYear();
  for (const [panel, log] of [
    [{ formatDate }, `<pt ${year}>`],
    [{ formatDate, formatLogTime: () => "in the log" }, "in the log"],
  ]) {
    const { hooks, visitor } = await signedIn({ panel });
    const { subscription } = await hooks.subscribe({ url: URL_TO_NOWHERE });
    const delivery = await hooks.ping(subscription.id);
    const read = async (path: string) =>
      (await visitor.send(`/panel${path}`, undefined, { "accept-language": "pt" })).text;
    expect(await read(`/subscriptions/${subscription.id}`)).toContain(`Created<pt ${year}>`);
    expect(await read(`/deliveries/${delivery.id}`)).toContain(`Created${log}Ended–`);
  }
});

test("a custom source is made from its form, and Notion's token is shown only after a POST", async () => {
  const { hooks, visitor } = await signedIn();
  await visitor.open("/sources/new/custom", {
    name: "Partner",
    secret: "s",
    "scheme.auth": "token",
    "scheme.prefix": "Bearer ",
    "scheme.hash": "",
  });
  expect((await hooks.getSource(1)).scheme).toEqual({ auth: "token", prefix: "Bearer " });

  await visitor.open("/sources/new/notion", { name: "Notion", slug: "notion", secret: "" });
  await hooks.fetch(
    new Request(`${ORIGIN}/sources/notion/receive`, {
      method: "POST",
      body: '{"verification_token":"secret_offered"}',
    }),
  );
  const { html } = await visitor.open("/sources/notion");
  expect(html).not.toContain("secret_offered");
  expect((await visitor.go(/action="([^"]*token[^"]*)"/.exec(html)[1], {})).text).toContain("secret_offered");
});

test.for([
  ["a new secret", undefined],
  ["an imported secret", "an imported secret, in café text"],
  ["an imported secret that looks like base64", "0123456789abcdef0123456789abcdef"],
])("the catalogue's Node.js snippet receives a delivery with %s, and refuses a forgery", async ([, imported]) => {
  const { hooks, visitor } = await signedIn();
  const app = express();
  const url = `http://127.0.0.1:${await listenForTest(createServer(app))}/webhooks`;
  const { secret } = await hooks.subscribe({ url, secret: imported });
  const { text } = await visitor.open("/event-types/named/invoice.paid");
  const saved: unknown[] = [];
  const given = {
    express: Object.assign(() => app, express),
    Webhook,
    process: { env: { WEBHOOK_SECRET: secret.reveal() } },
    saveOnce: (...stored: unknown[]) => saved.push(stored),
  };
  new Function(...Object.keys(given), /const secret.*(?=app\.listen)/s.exec(text)[0])(...Object.values(given));
  const { id } = await hooks.emit("invoice.paid", { n: 1 });
  await hooks.drain();
  expect(saved).toEqual([[id, { n: 1 }]]);
  expect((await fetch(url, { method: "POST", body: "{}" })).status).toBe(401);
});

test("the catalogue's Python snippet accepts a delivery, and refuses a forgery", async () => {
  const { hooks, visitor } = await signedIn();
  const receiver = await startReceiver();
  const { secret } = await hooks.subscribe({ url: receiver.url });
  const { id } = await hooks.emit("invoice.paid", { n: 1 });
  await hooks.drain();
  const [{ headers, body }] = receiver.received.items;
  const { html } = await visitor.open("/event-types/named/invoice.paid?language=python");
  const program = `${textOf(/id="receive".*?<pre[^>]*>(.*?)<\/pre>/s.exec(html)[1])}
import sys
save_once = print
headers, body = json.loads(sys.argv[1]), sys.stdin.buffer.read()
print(receive(headers, body), receive(headers, body + b" "), receive({}, body))`;
  const env = { PATH: process.env.PATH, WEBHOOK_SECRET: secret.reveal() };
  const output = execFileSync("python3", ["-c", program, JSON.stringify(headers)], { input: body, env });
  expect(output.toString()).toBe(`${id} {'n': 1}\n204 401 401\n`);
});

test("mounted in Express, its links, cookies and redirects stay under the mount", async () => {
  const { hooks } = await newHooks();
  const origin = `http://127.0.0.1:${await listenForTest(createServer(express().use("/ops/:region", toExpress(hooks))))}`;
  const visitor = new Visitor({ fetch: (request) => fetch(request, { redirect: "manual" }) });
  const { headers } = await visitor.send(`${origin}/ops/eu/panel/sign-in`, { token: ADMIN_TOKEN });
  expect([headers.get("location"), headers.get("set-cookie")]).toEqual([
    "/ops/eu/panel",
    expect.stringContaining("Path=/ops/eu/panel;"),
  ]);
  const { html } = await visitor.send(`${origin}/ops/eu/panel/`);
  const paths = [...html.matchAll(/(?:href|src)="(\/[^"]*)"/g)].map(([, path]) => path);
  expect(paths.length).toBeGreaterThan(10);
  for (const path of paths) expect((await visitor.send(origin + path)).status, path).toBe(200);
});
