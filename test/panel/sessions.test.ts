import { expect, test } from "vitest";
import { makeSignInLink } from "../../src/access/links.js";
import { makeAdminToken } from "../../src/access/tokens.js";
import { storeFor } from "../../src/core/open-store.js";
import { createHookyard } from "../../src/index.js";
import { systemClock } from "../../src/time/clock.js";
import { ADMIN_TOKEN, apiOf, newHooks } from "../support/hooks.js";
import { ORIGIN, Visitor } from "./visitor.js";

const [MINUTE, HOUR] = [60_000, 3_600_000];

function clockAhead() {
  const clock = {
    ...systemClock,
    ahead: 0,
    now: () => Date.now() + clock.ahead,
    elapsed: () => performance.now() + clock.ahead,
  };
  return clock;
}

test("signing in returns to the page that was asked for, with a cookie that scripts cannot read", async () => {
  const { hooks } = await newHooks();
  const visitor = new Visitor(hooks);
  const asked = await visitor.go("/panel/deliveries?state=failed");
  expect(asked.status).toBe(401);
  const next = /name="next" value="([^"]*)"/.exec(asked.html)[1];
  const { headers } = await visitor.send(
    "/panel/sign-in",
    { token: ` Bearer ${ADMIN_TOKEN}\n`, next },
    { origin: "https://hookyard.test" },
  );
  expect(headers.get("location")).toBe("/panel/deliveries?state=failed");
  expect(headers.get("set-cookie")).toMatch(/Path=\/panel; HttpOnly; Secure; SameSite=Lax/);
  expect(headers.get("set-cookie")).not.toContain(ADMIN_TOKEN);

  for (const away of ["https://elsewhere.test", "/../../admin", "/%2e%2E/admin", "@elsewhere.test"])
    expect((await visitor.send("/panel/sign-in", { token: ADMIN_TOKEN, next: away })).headers.get("location")).toBe(
      "/panel",
    );
});

test("a session works on another replica, and ends with a sign-out, with time, and with a new admin token", async () => {
  const clock = clockAhead();
  const { hooks, database } = await newHooks({ clock });
  const visitor = await new Visitor(hooks).signIn();
  visitor.server = (await newHooks({ database })).hooks;
  expect((await visitor.open("/event-types/new", { name: "order.shipped" })).text).toContain("Created");
  visitor.server = (await newHooks({ database, adminToken: "another-admin-token" })).hooks;
  expect((await visitor.open("")).status).toBe(401);

  visitor.server = hooks;
  const stolen = [...visitor.cookies.values()][0].pair;
  expect((await visitor.send("/panel", undefined, { cookie: stolen })).status).toBe(200);
  await visitor.open("/sign-out", {});
  expect((await visitor.send("/panel", undefined, { cookie: stolen })).status).toBe(401);

  await visitor.signIn();
  clock.ahead = 12 * HOUR;
  expect((await visitor.open("")).status).toBe(401);
});

test("revoking a key ends its sessions, its links and their sessions", async () => {
  const { hooks } = await newHooks({ apiKeys: true });
  const { apiKey, token } = await hooks.createApiKey({ name: "app", access: "admin" });
  const api = apiOf((request) => hooks.fetch(request), ORIGIN, token.reveal());
  const newLink = async () => (await api("POST", "/portal-links", { tenant: "acme" })).json.url;
  const [operator, tenant, unopened] = [
    await new Visitor(hooks).signIn(token.reveal()),
    new Visitor(hooks),
    await newLink(),
  ];
  expect((await tenant.enter(await newLink())).status).toBe(200);

  await hooks.revokeApiKey(apiKey.id);
  expect((await operator.open("")).status).toBe(401);
  expect((await tenant.open("")).status).toBe(401);
  expect((await tenant.enter(unopened)).status).toBe(410);
});

test("revoking a key ends the portal links that were made in its session of the panel", async () => {
  const { hooks } = await newHooks({ apiKeys: true });
  const { apiKey, token } = await hooks.createApiKey({ name: "support", access: "admin" });
  const operator = await new Visitor(hooks).signIn(token.reveal());
  const newLink = async () =>
    /\/panel\/enter\?link=[\w-]+/.exec((await operator.open("/api-keys/portal-link", { tenant: "acme" })).html)[0];
  const [tenant, unopened] = [new Visitor(hooks), await newLink()];
  expect((await tenant.enter(await newLink())).status).toBe(200);

  await hooks.revokeApiKey(apiKey.id);
  expect((await tenant.open("")).status).toBe(401);
  expect((await tenant.enter(unopened)).status).toBe(410);
});

test("a sign-in link opens the operator's panel, until the admin token is reset", async () => {
  const clock = clockAhead();
  const { hooks, database } = await newHooks({ adminToken: undefined, apiKeys: true, clock });
  const store = storeFor(database, { clock: systemClock, migrate: true });
  await makeAdminToken(store, { replace: false, actor: "test" });
  const newLink = () => makeSignInLink(store, { base: ORIGIN, actor: "test" });
  const [visitor, unopened] = [new Visitor(hooks), await newLink()];
  expect((await visitor.enter(await newLink())).text).toContain("API keys");

  await makeAdminToken(store, { replace: true, actor: "test" }).finally(() => store.close());
  clock.ahead = 2000;
  expect((await visitor.open("")).status).toBe(401);
  expect((await visitor.enter(unopened)).status).toBe(410);
});

test("a portal link survives previews, opens for one of many visitors, and expires", async () => {
  const clock = clockAhead();
  const { hooks, api } = await newHooks({ clock });
  const { status, json } = await api("POST", "/portal-links", { tenant: "acme", visitor: "user:17" });
  expect([status, json]).toEqual([
    201,
    { url: expect.stringContaining(`${ORIGIN}/panel/`), expires_at: expect.any(String) },
  ]);
  for (const _ of [1, 2]) {
    const preview = await new Visitor(hooks).go(json.url);
    expect([preview.status, preview.headers.get("set-cookie")]).toEqual([200, null]);
  }
  const entries = await Promise.all([1, 2, 3, 4].map(() => new Visitor(hooks).enter(json.url)));
  expect(entries.map((page) => page.status).sort()).toEqual([200, 410, 410, 410]);
  expect((await hooks.listAudit({ tenant: "acme" })).audit).toMatchObject([
    { action: "session.started", actor: "user:17" },
    { action: "portal_link.created", actor: "admin" },
  ]);

  const { url } = await hooks.createPortalLink({ tenant: "acme" });
  const asSession = { cookie: `hookyard_portal_session=${url.split("=")[1]}` };
  expect(
    (await new Visitor(hooks).send(entries.find((page) => page.status === 200).path, undefined, asSession)).status,
  ).toBe(401);
  clock.ahead = 10 * MINUTE;
  expect((await new Visitor(hooks).enter(url)).status).toBe(410);
  expect((await api("POST", "/portal-links", {})).json.errors).toMatchObject([{ field: "tenant" }]);
});

test("erasing a tenant at any step of opening its link leaves no session", async () => {
  let onReading = () => {};
  const now = () => {
    onReading();
    return Date.now();
  };
  const { hooks } = await newHooks({ clock: { ...systemClock, now } });
  // Each step reads the clock.
  for (const step of [1, 2, 3, 4]) {
    const [visitor, { url }] = [new Visitor(hooks), await hooks.createPortalLink({ tenant: "acme" })];
    let [readings, erasing] = [0, undefined];
    onReading = () => {
      if (++readings === step) erasing = hooks.eraseTenant("acme");
    };
    const { headers } = await visitor.send("/panel/enter", { link: url.split("=")[1] });
    onReading = () => {};
    await (erasing ?? hooks.eraseTenant("acme"));
    expect((await visitor.go(headers.get("location") ?? "/panel")).status, `step ${step}`).toBe(401);
    expect(
      (await hooks.listAudit({ tenant: "acme" })).audit.filter(({ action }) => action !== "tenant.erased"),
    ).toEqual([]);
  }
});

test("a portal's audit log names the tenant's own people, and none of the operator's", async () => {
  const { hooks } = await newHooks();
  const { subscription } = await hooks.subscribe({ url: "http://127.0.0.1:9/", tenant: "acme", actor: "staff:1" });
  const { url } = await hooks.createPortalLink({ tenant: "acme", visitor: "user:17", actor: "staff:2" });
  const visitor = new Visitor(hooks);
  await visitor.enter(url);
  await visitor.open(`/subscriptions/${subscription.id}/pause`, {});
  await hooks.resume(subscription.id, { actor: "staff:3" });

  const { html } = await visitor.open("/audit");
  expect(html).toContain("user:17");
  expect(html).not.toContain("staff:");
  const [own, all] = [await hooks.tenant("acme").listAudit(), await hooks.listAudit({ tenant: "acme" })];
  expect(own.audit.map(({ actor }) => actor)).toEqual(["operator", "user:17", "user:17", "operator", "operator"]);
  expect(all.audit.map(({ actor }) => actor)).toEqual(["staff:3", "user:17", "user:17", "staff:2", "staff:1"]);
  expect(own.audit[2].detail).toBeNull();
});

test("one browser holds the operator's session and several portals, each only what it was", async () => {
  const { hooks } = await newHooks({ apiKeys: true, authorize: () => ({ role: "operator" }) });
  const visitor = await new Visitor(hooks).signIn();
  const roots: string[] = [];
  for (const input of [{ tenant: "acme" }, { tenant: "globex" }, { tenant: "acme", readOnly: true }])
    roots.push((await visitor.enter((await hooks.createPortalLink(input)).url)).path);
  roots.push(
    (await visitor.signIn((await hooks.createApiKey({ name: "k", access: "admin", tenant: "initech" })).token.reveal()))
      .root,
  );

  const scopeAt = async (root: string) =>
    /<span class="scope">.*?<search/.exec((await visitor.go(root)).html)?.[0].replace(/<[^>]*>?/g, "");
  expect(await Promise.all(["/panel", ...roots].map(scopeAt))).toEqual([
    "Operator",
    "acme",
    "globex",
    "acmeRead-only",
    "initech",
  ]);
  expect((await visitor.go(`${roots[0]}/api-keys`)).status).toBe(403);

  const acmes = [...visitor.cookies.values()].find(({ path }) => path === roots[0]).pair;
  expect((await visitor.send(roots[1], undefined, { cookie: acmes })).status).toBe(401);
  await hooks.eraseTenant("acme");
  expect(await Promise.all(["/panel", roots[0], roots[1]].map(scopeAt))).toEqual(["Operator", undefined, "globex"]);
});

test("a POST needs its own viewer's form and origin", async () => {
  const { hooks } = await newHooks();
  const [visitor, other] = [await new Visitor(hooks).signIn(), await new Visitor(hooks).signIn()];
  const post = async (fields = {}, headers = {}) =>
    (await visitor.send("/panel/event-types/new", { name: "a.b", ...fields }, headers)).status;
  expect(await post({ _token: "" })).toBe(403);
  expect(await post({ _token: other.formToken })).toBe(403);
  expect(await post({}, { origin: "https://elsewhere.test" })).toBe(403);
  expect(await post({}, { "sec-fetch-site": "same-site" })).toBe(403);
  expect(await post()).toBe(303);
  expect((await other.send("/panel/sign-in", { token: ADMIN_TOKEN }, { "sec-fetch-site": "cross-site" })).status).toBe(
    403,
  );
});

test("wrong tokens are throttled by address, and a key that only emits opens nothing", async () => {
  const clock = clockAhead();
  const { hooks } = await newHooks({ clock, trustProxy: true, apiKeys: true });
  const tryAs = async (token: string, address = "203.0.113.1") =>
    (await new Visitor(hooks).send("/panel/sign-in", { token }, { "x-forwarded-for": address })).status;
  const guesses = await Promise.all(Array.from({ length: 12 }, () => tryAs("a guess")));
  expect(guesses.sort()).toEqual([...Array(10).fill(401), 429, 429]);
  expect([await tryAs(ADMIN_TOKEN), await tryAs(ADMIN_TOKEN, "203.0.113.2")]).toEqual([429, 303]);
  clock.ahead = MINUTE;
  expect(await tryAs(ADMIN_TOKEN)).toBe(303);
  expect(await tryAs((await hooks.createApiKey({ name: "app", access: "emit" })).token.reveal())).toBe(403);
});

test("a host's authorize decides who sees what under any prefix, and names the actor", async () => {
  const answers = {
    ops: { role: "operator", readOnly: true },
    acme: { role: "tenant", tenant: "acme", actor: "user:17" },
    odd: true,
  };
  const authorize = (request: Request) => answers[request.headers.get("x-user")];
  const { hooks } = await newHooks({ adminToken: undefined, basePath: "/settings/webhooks", authorize });
  const as = (user: string) => {
    const visitor = new Visitor({
      fetch: (request) => hooks.fetch(new Request(request, { headers: [...request.headers, ["x-user", user]] })),
    });
    visitor.root = "/settings/webhooks/panel";
    return visitor;
  };
  for (const user of ["odd", "nobody"])
    expect(await as(user).open("")).toMatchObject({ status: 401, text: expect.not.stringContaining("Token") });
  expect((await as("ops").open("/api-keys")).text).toContain("Read-only");

  const tenant = as("acme");
  const { html } = await tenant.open("/subscriptions/new");
  for (const [, path] of html.matchAll(/(?:href|src|action)="(\/[^"]*)"/g))
    expect((await tenant.go(path)).status, path).toBe(200);
  await tenant.open("/subscriptions/new", { url: "http://127.0.0.1:9/hook" });
  expect((await hooks.listAudit()).audit).toMatchObject([
    { action: "subscription.created", actor: "user:17", tenant: "acme" },
  ]);
});

test("the panel is served only where the API is, unless it is turned off", async () => {
  for (const options of [{ adminToken: undefined }, { panel: false }]) {
    const { hooks } = await newHooks(options);
    expect((await new Visitor(hooks).go("/panel")).status).toBe(404);
    await expect(hooks.createPortalLink({ tenant: "acme" })).rejects.toThrow("The panel is not served");
  }
});

test("the panel's options are checked, and only listed origins may frame it", async () => {
  const policyWith = async (panel: object) =>
    (
      await createHookyard({ database: ":memory:", adminToken: ADMIN_TOKEN, panel }).fetch(
        new Request(`${ORIGIN}/panel`),
      )
    ).headers.get("content-security-policy");
  expect(await policyWith({})).toMatch(/^default-src 'none';(?!.*unsafe).* frame-ancestors 'none'$/);
  expect(
    await policyWith({
      frameOrigins: [" https://App.example.com/"],
      logo: "https://cdn.example.com/a.svg",
      accent: "0A7",
    }),
  ).toMatch(/img-src 'self' data: https:\/\/cdn.example.com;.* frame-ancestors https:\/\/app.example.com$/);
  const bad = {
    accent: "red;}",
    logo: "javascript:alert(1)",
    frameOrigins: ["https://a.test; script-src *"],
    colour: "#fff",
  };
  for (const [name, value] of Object.entries(bad))
    await expect(policyWith({ [name]: value })).rejects.toThrow(`panel.${name}`);
});
