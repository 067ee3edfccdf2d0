import { expect, test } from "vitest";
import { apiOf, newHooks } from "../support/hooks.js";

const url = "http://127.0.0.1:9/hook";
const message = { type: "invoice.paid", payload: {} };

test("embedded, only the receive routes are served until the host turns the API on", async () => {
  const { api } = await newHooks({ adminToken: undefined, basePath: "hooks/" });
  for (const path of [
    "/hooks/subscriptions",
    "/hooks/health",
    "/hooks/sources",
    "/sources/1/receive",
    "/hooksources/1/receive",
  ]) {
    expect((await api("GET", path)).json).toMatchObject({ status: 404, detail: "There is no such route" });
  }
  expect((await api("POST", "/hooks/sources/1/receive", "{}")).json).toMatchObject({
    status: 404,
    detail: expect.stringMatching(/no source/),
  });
});

test("a missing or wrong token is a 401, before the body is looked at", async () => {
  const { api } = await newHooks();
  for (const authorization of ["", "Bearer", "Bearer wrong", "Basic YTpi", "an-admin-token-for-tests"]) {
    const response = await api("POST", "/messages", "not json", { authorization });
    expect([response.status, response.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  }
  for (const path of ["/health", "/ready"])
    expect((await api("GET", path, undefined, { authorization: "" })).status).toBe(200);
});

test("an API key has its scope until it is revoked, and only its hash is kept", async () => {
  const { hooks, api } = await newHooks({ apiKeys: true, maxSubscriptions: 2 });
  const keyFor = async (scope: object) => {
    const { json } = await api("POST", "/api-keys", { name: "CI", ...scope });
    return { ...json, api: apiOf(hooks.fetch, undefined, json.token) };
  };
  const [emit, read, acme] = [
    await keyFor({ access: "emit" }),
    await keyFor({ access: "read" }),
    await keyFor({ access: "admin", tenant: "acme" }),
  ];
  const statuses = async ({ api: call }: typeof emit) => [
    (await call("POST", "/messages", message)).status,
    (await call("GET", "/messages")).status,
    (await call("POST", "/subscriptions", { url })).status,
    (await call("GET", "/sources")).status,
  ];
  expect(await statuses(emit)).toEqual([202, 403, 403, 403]);
  expect(await statuses(read)).toEqual([403, 200, 403, 200]);
  expect(await statuses(acme)).toEqual([202, 200, 201, 403]);
  expect((await acme.api("GET", "/messages")).json.messages).toMatchObject([{ tenant: "acme", actor: null }]);
  expect((await api("GET", "/messages?tenant=acme")).json.messages).toMatchObject([{ actor: "key:CI" }]);

  const more = await Promise.all([1, 2, 3].map(() => acme.api("POST", "/subscriptions", { url })));
  expect(more.map(({ json }) => json.code ?? "made").sort()).toEqual(["limit_reached", "limit_reached", "made"]);
  expect((await api("GET", "/api-keys")).bytes.toString()).not.toContain(acme.token);
  await api("POST", `/api-keys/${acme.id}/revoke`);
  expect(await statuses(acme)).toEqual([401, 401, 401, 401]);
});

test("authorize gives a role, and anything else that it returns is a refusal", async () => {
  let answer: unknown;
  const { hooks, api } = await newHooks({ adminToken: undefined, authorize: async () => answer as never });
  for (answer of [
    undefined,
    null,
    false,
    true,
    "operator",
    {},
    { role: "admin" },
    { role: "tenant" },
    { role: "tenant", tenant: "" },
    { role: "operator", tenant: "acme" },
  ]) {
    expect((await api("GET", "/subscriptions")).status, JSON.stringify(answer)).toBe(401);
  }
  answer = { role: "tenant", tenant: "acme", readOnly: true };
  expect([(await api("GET", "/subscriptions")).status, (await api("POST", "/subscriptions", { url })).status]).toEqual([
    200, 403,
  ]);
  answer = { role: "tenant", tenant: "acme", actor: "user-17" };
  expect((await api("POST", "/subscriptions", { url })).json).toMatchObject({ tenant: "acme" });
  for (const reach of [
    { tenant: "globex" },
    { internal: true },
    { source_id: 1 },
    { event_types: ["hookyard.delivery.failed"] },
  ]) {
    expect((await api("POST", "/subscriptions", { url, ...reach })).status).toBe(403);
  }
  expect((await hooks.listAudit()).audit).toMatchObject([{ actor: "user-17", tenant: "acme" }]);
});

test("another site cannot make changes with the cookie that authorize trusts", async () => {
  const { api } = await newHooks({ authorize: (request) => request.headers.has("cookie") && { role: "operator" } });
  const post = async (headers: object) =>
    (await api("POST", "/subscriptions", { url }, { authorization: "", cookie: "s=1", ...headers })).status;
  expect(await post({ "sec-fetch-site": "cross-site" })).toBe(403);
  expect(await post({ origin: "https://elsewhere.test" })).toBe(403);
  expect(await post({ origin: "null" })).toBe(403);
  expect(await post({ "sec-fetch-site": "same-origin" })).toBe(201);
  expect(await post({ origin: "http://hookyard.test" })).toBe(201);
});
