import * as fc from "fast-check";
import { expect, test } from "vitest";
import { routes } from "../../src/http/routes/all.js";
import { wireFieldsOf } from "../../src/http/wire-input.js";
import { ADMIN_TOKEN, newHooks } from "../support/hooks.js";

const url = "http://127.0.0.1:9/hook";
const message = { type: "invoice.paid", payload: {} };
const deep = "[".repeat(100_000) + "]".repeat(100_000);

test("a bad request gets a problem document that names the field and the cause, and stores nothing", async () => {
  const { hooks, api, logs } = await newHooks();
  const cases: [string, unknown, number, string, RegExp][] = [
    ["POST /messages", "{'type': 1}", 400, "invalid_json", /not JSON/],
    ["POST /messages", "type=invoice.paid", 400, "invalid_json", /not JSON/],
    ["POST /messages", Buffer.from(`\uFEFF${JSON.stringify(message)}`, "utf16le"), 400, "invalid_json", /not UTF-8/],
    [
      "POST /messages",
      Buffer.from('{"type":"invoice.paid","payload":"caf\xe9"}', "latin1"),
      400,
      "invalid_json",
      /not UTF-8/,
    ],
    ["POST /messages", "[]", 422, "invalid_input", /must be a JSON object/],
    ["POST /messages", "", 422, "invalid_input", /^type: is required; payload: is required/],
    ["POST /messages", { ...message, type: "invoice.payed" }, 422, "unknown_event_type", /^type: "invoice.payed"/],
    ["POST /messages", { ...message, tenant: "" }, 422, "invalid_input", /^tenant: must not be empty/],
    ["POST /messages", { ...message, tenant: 7 }, 422, "invalid_input", /^tenant: must be a string/],
    [
      "POST /messages",
      { ...message, deliver_at: "2030-02-30T00:00:00Z" },
      422,
      "invalid_input",
      /^deliver_at: must be an ISO/,
    ],
    ["POST /messages", { ...message, ordering_key: "k".repeat(256) }, 422, "invalid_input", /^ordering_key: .*255/],
    [
      "POST /messages",
      { ...message, orderingKey: "k" },
      422,
      "invalid_input",
      /^orderingKey: is not a known field.*ordering_key/,
    ],
    ["POST /messages", { ...message, transaction: {} }, 422, "invalid_input", /^transaction: is not a known field/],
    ["POST /messages?tenant=acme", message, 422, "invalid_input", /^tenant: is not a known field/],
    [
      "POST /messages",
      `{"type":"invoice.paid","payload":${deep}}`,
      422,
      "invalid_payload",
      /^payload: nests deeper than 64/,
    ],
    [
      "POST /messages",
      { ...message, payload: "x".repeat(1024 * 1024) },
      413,
      "payload_too_large",
      /^payload: .*limit is 1048576/,
    ],
    ["POST /messages/batch", {}, 422, "invalid_input", /^messages: is required/],
    ["POST /messages/batch", { messages: [] }, 422, "invalid_input", /^messages: must not be empty/],
    ["POST /messages/batch", { messages: [message, 5] }, 422, "invalid_input", /^messages.1: must be an object/],
    [
      "POST /messages/batch",
      { messages: [message, { ...message, deliver_at: 1 }] },
      422,
      "invalid_input",
      /^messages.1.deliver_at/,
    ],
    ["POST /messages/batch", { messages: Array(1001).fill(message) }, 422, "limit_reached", /^messages: .*1000/],
    ["POST /subscriptions", {}, 422, "invalid_input", /^url: is required/],
    ["POST /subscriptions", { url: "example.com/hook" }, 422, "invalid_input", /^url: must be a whole URL/],
    ["POST /subscriptions", { url: url + "x".repeat(2048) }, 422, "invalid_input", /^url: .*2048/],
    ["POST /subscriptions", { url: "https://no-such-name.test/" }, 422, "address_unresolved", /^url: .*no address/],
    [
      "POST /subscriptions",
      { url, event_type: ["invoice.paid"] },
      422,
      "invalid_input",
      /^event_type: is not a known field/,
    ],
    ["POST /subscriptions", { url, event_types: [] }, 422, "invalid_input", /^event_types: must not be empty/],
    [
      "POST /subscriptions",
      { url, event_types: "invoice.paid" },
      422,
      "invalid_input",
      /^event_types: must be an array/,
    ],
    ["POST /subscriptions", { url, event_types: ["invoice.payed"] }, 422, "unknown_event_type", /^event_types.0/],
    ["POST /subscriptions", { url, actor: "someone else" }, 422, "invalid_input", /^actor: is not a known field/],
    ["POST /subscriptions", `{"url":"${url}","__proto__":{"internal":true}}`, 422, "invalid_input", /^__proto__/],
    ["POST /event-types", { name: "has space" }, 422, "invalid_input", /^name: must be letters/],
    ["POST /event-types", { name: "webhook.mine" }, 422, "invalid_input", /^name: .*reserved/],
    ["POST /event-types", { name: "invoice.paid" }, 409, "already_exists", /^name/],
    ["POST /event-types", { name: "a", schema: { type: "strng" } }, 422, "invalid_input", /^schema: is not a usable/],
    [
      "POST /event-types",
      { name: "a", schema: { $ref: "https://example.test/s" } },
      422,
      "invalid_input",
      /^schema: .*resolve/,
    ],
    ["POST /event-types", `{"name":"a","example":${deep}}`, 422, "invalid_input", /nests deeper/],
    ["PATCH /event-types/nothing", {}, 404, "not_found", /event type "nothing"/],
    ["GET /messages?limit=251", undefined, 422, "invalid_input", /^limit: must be at most 250/],
    ["GET /messages?cursor=%00junk", undefined, 400, "invalid_cursor", /^cursor/],
    ["GET /messages?tenant=", undefined, 422, "invalid_input", /^tenant: must not be empty/],
    ["GET /deliveries?status=failed", undefined, 422, "invalid_input", /^status: is not a known field/],
    ["GET /deliveries?state=failed&state=pending", undefined, 422, "invalid_input", /^state: is given twice/],
    ["GET /messages/%zz%00", undefined, 404, "not_found", /There is no message/],
    ["GET /nothing", undefined, 404, "not_found", /no such route/],
    ["PUT /messages", "{}", 405, "method_not_allowed", /POST and GET/],
  ];
  for (const [request, body, status, code, cause] of cases) {
    const [method, path] = request.split(" ");
    const response = await api(method, path, body);
    expect(response.json, `${request} ${cause}`).toMatchObject({ status, code, detail: expect.stringMatching(cause) });
    expect([response.status, response.headers.get("content-type")]).toEqual([status, "application/problem+json"]);
  }
  expect(
    (await Promise.all([hooks.listMessages(), hooks.listSubscriptions(), hooks.listAudit()])).map(({ count }) => count),
  ).toEqual([0, 0, 0]);
  expect(logs.items).toEqual([]);
});

test("a body over the limit is refused without being read to its end", async () => {
  const { hooks } = await newHooks();
  let sent = 0;
  const post = (headers: Record<string, string>) => {
    const pull = (controller: ReadableStreamDefaultController) => {
      sent += 65_536;
      if (sent > 64 * 1024 * 1024) controller.close();
      else controller.enqueue(new Uint8Array(65_536));
    };
    const body = new ReadableStream({ pull }, { highWaterMark: 0 });
    const init = {
      method: "POST",
      headers: { authorization: `Bearer ${ADMIN_TOKEN}`, ...headers },
      body,
      duplex: "half",
    };
    return hooks.fetch(new Request("http://hookyard.test/messages", init as RequestInit));
  };
  expect([(await post({ "content-length": "9999999" })).status, sent]).toEqual([413, 0]);
  expect((await post({})).status).toBe(413);
  expect(sent).toBeLessThan(2 * 1024 * 1024);
});

test("spaces around a pasted URL or id change nothing", async () => {
  const { api } = await newHooks();
  const created = await api("POST", "/subscriptions", { url: `\u00a0 ${url}\r\n` });
  expect(created).toMatchObject({ status: 201, json: { url } });
  expect((await api("GET", `/subscriptions/%20${created.json.id}%0A`)).json.id).toBe(created.json.id);
});

test("no value in any field of any route gives a 5xx", async () => {
  // The transport is a stand-in and nothing is started, so no generated URL is looked up or called.
  const transport = {
    check: async () => {},
    post: async () => ({ status: 200, body: Buffer.alloc(0) }),
    close: async () => {},
  };
  const { hooks, api, logs } = await newHooks({ transport });
  await hooks.createEventType({ name: "order.placed" });
  const source = await hooks.createSource({ name: "Shop", secret: "s" });
  const { subscription } = await hooks.subscribe({ url });
  const ids = { subscriptions: subscription.id, sources: source.id, "event-types": "order.placed" };
  const valid = {
    url,
    ...message,
    name: "order.paid",
    secret: "s".repeat(32),
    since: "2020-01-01T00:00:00Z",
    access: "read",
    tenant: "acme",
  };
  const awkward = fc.constantFrom(
    "\0",
    "\ud800",
    "",
    " ",
    "__proto__",
    "'; --",
    "x".repeat(5000),
    -1,
    0.5,
    1e308,
    2 ** 53,
    "9".repeat(30),
    [[]],
    [null],
    { "\0": "\0" },
  );

  for (const route of routes) {
    if (!("input" in route) || !route.input) continue;
    const fields = [...wireFieldsOf(route.input).keys()];
    const base =
      route.method === "GET" ? {} : Object.fromEntries(Object.entries(valid).filter(([name]) => fields.includes(name)));
    const path = route.path.replace(/\{\w+\}/, ids[route.path.split("/")[1]] ?? "1");
    const holds = fc.property(
      fc.constantFrom(...fields),
      fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 })),
      async (field, value) => {
        const response = await (route.method === "GET"
          ? api(
              "GET",
              `${path}?${new URLSearchParams({ [field]: typeof value === "string" ? value : JSON.stringify(value) })}`,
            )
          : api(route.method, path, { ...base, [field]: value }));
        expect(response.status, `${route.method} ${path} ${JSON.stringify(logs.items)}`).toBeLessThan(500);
      },
    );
    await fc.assert(holds, { seed: 2027, numRuns: 15 * fields.length });
  }
});
