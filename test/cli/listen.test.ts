import { createServer } from "node:http";
import { expect, test } from "vitest";
import { signProvider, verifyProvider } from "../../src/providers/index.js";
import { listenForTest, startReceiver } from "../support/receiver.js";
import { serverWithCli } from "./run.js";

async function withSource(provider: string, extra = {}) {
  const setting = await serverWithCli();
  const secret = "the provider's secret";
  const source = (await setting.api("POST", "/sources", { name: provider, slug: provider, provider, secret, ...extra }))
    .json;
  async function receive(body?: unknown) {
    const signed = signProvider(provider, { signingKey: secret, url: source.receive_url, body });
    expect((await fetch(signed.url, signed)).status).toBe(200);
    return signed;
  }
  async function listen(to: string, ...args: string[]) {
    const running = setting.start("listen", "--source", provider, "--forward-to", to, ...args);
    await Promise.race([running.stderr.find((line) => line.startsWith("Forwarding")), running.exited]);
    return running;
  }
  return { ...setting, receive, listen };
}

const idsOf = (items) => items.map(({ body }) => JSON.parse(body).id);

test("listen verifies and prints deliveries, with a secret that it suggests", async () => {
  const { start, run, api } = await serverWithCli();
  const listening = start("listen", "--port", "0");
  const [, ...command] = (await listening.stderr.find((line) => line.includes("--secret"))).trim().split(" ");
  await run(...command);
  await api("POST", "/messages", { type: "invoice.paid", payload: { note: "\u009b2J" } });
  expect(await listening.stdout.first(2)).toEqual([
    expect.stringMatching(/200 {2}invoice.paid {2}msg_\w+ {2}verified$/),
    '    {"note":"\\u009b2J"}',
  ]);
  expect((await fetch(command[2], { method: "POST", body: "{}" })).status).toBe(401);
  listening.child.kill("SIGINT");
  expect(await listening.exited).toMatchObject({ code: 0, stdout: expect.stringContaining("not verified") });
});

test("forwarding keeps bytes and headers, signs anew, and resumes after a restart", async () => {
  const { receive, listen } = await withSource("github");
  let isUp = true;
  const app = await startReceiver((_, response) => (isUp ? 200 : void response.destroy()));
  await receive({ id: "before" });
  const first = await listen(app.url);
  const secret = first.stderr.items[0].split(" ").at(-1);
  const original = await receive(
    Buffer.concat([Buffer.from('{ "id":"a", "b":"'), Buffer.from([0xff]), Buffer.from('"}\r\n')]),
  );
  const got = await app.received.find();
  expect((await verifyProvider("github", got.request(), { secret })).body).toEqual(original.body);
  for (const name of ["x-github-event", "x-github-delivery"]) expect(got.headers[name]).toBe(original.headers[name]);
  await first.stdout.first(1);

  isUp = false;
  await receive({ id: "b" });
  await first.stderr.find((line) => line.includes("Events wait"));
  first.child.kill("SIGINT");
  expect((await first.exited).code).toBe(0);
  await receive({ id: "c" });

  isUp = true;
  const before = app.received.items.length;
  const second = await listen(app.url);
  await second.stdout.first(2);
  second.child.kill("SIGKILL");
  await receive({ id: "d" });
  const third = await listen(app.url);
  await third.stdout.first(1);
  expect(idsOf(app.received.items.slice(before))).toEqual(["b", "c", "d"]);
  await verifyProvider("github", app.received.items.at(-1).request(), { secret });

  const other = await startReceiver(() => 500);
  const failing = await listen(other.url, "--since", "1h", "--keep-signature");
  await failing.stdout.first(5);
  await verifyProvider("github", other.received.items[1].request(), { secret: "the provider's secret" });
  expect(idsOf(other.received.items)).toEqual(["before", "a", "b", "c", "d"]);

  const hint = await failing.stderr.find((line) => line.startsWith("To send event 4 "));
  const mended = await startReceiver();
  await listen(mended.url, ...hint.split(" ").slice(-2));
  expect(idsOf(await mended.received.first(2))).toEqual(["c", "d"]);
});

test("forwarding waits out a lost server, and finds an event that appears after a later one", async () => {
  const { receive, listen, server } = await withSource("stripe");
  const link = { isUp: true, hidden: "late" };
  const proxy = createServer(async (request, response) => {
    if (!link.isUp) return void response.destroy();
    const answer = await fetch(server.url + request.url, { headers: { authorization: request.headers.authorization } });
    let body = await answer.text();
    if (request.url.includes("/events?")) {
      const page = JSON.parse(body);
      body = JSON.stringify({ ...page, events: page.events.filter(({ event_id }) => event_id !== link.hidden) });
    }
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }).end(body);
  });
  const app = await startReceiver();
  const listening = await listen(
    app.url,
    "--secret",
    "whsec_local",
    "--url",
    `http://127.0.0.1:${await listenForTest(proxy)}`,
  );

  link.isUp = false;
  await listening.stderr.find((line) => line.startsWith("Lost the server"));
  for (const id of ["late", "prompt"]) await receive({ id, type: "charge.succeeded" });
  link.isUp = true;
  await app.received.first(1);
  link.hidden = "";
  await app.received.first(2);
  await receive({ id: "last", type: "charge.succeeded" });
  expect(idsOf(await app.received.first(3))).toEqual(["prompt", "late", "last"]);
  for (const each of app.received.items) await verifyProvider("stripe", each.request(), { secret: "whsec_local" });
});

test("an event that the application never answers times out, once, and holds up no other", async () => {
  const { receive, listen, run } = await withSource("stripe");
  const app = await startReceiver(({ body }) => (JSON.parse(body).id === "hangs" ? undefined : 200));
  const listening = await listen(app.url, "--timeout", "1s");
  for (const id of ["hangs", "next"]) await receive({ id, type: "charge.succeeded" });
  expect(idsOf(await app.received.first(2))).toEqual(["hangs", "next"]);
  expect(await listening.stdout.first(2)).toEqual([
    expect.stringMatching(/timeout {2}event 1 {2}charge.succeeded {2}hangs/),
    "    No answer within 1s",
  ]);
  await listening.stderr.find((line) => line.startsWith("To send event 1 "));
  for (const timeout of ["30", "0s", "2d"]) {
    const refused = await run("listen", "--source", "stripe", "--forward-to", app.url, "--timeout", timeout);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("such as 30s") });
  }
});

test("a batch is forwarded once, whole", async () => {
  const { receive, listen } = await withSource("whatsapp", { verify_token: "token" });
  const app = await startReceiver();
  await listen(app.url, "--secret", "local");
  const value = { messages: [{ id: "one" }, { id: "two" }, { id: "three" }] };
  const sent = [
    await receive({ object: "whatsapp_business_account", entry: [{ changes: [{ value }] }] }),
    await receive(),
  ];
  expect((await app.received.first(2)).map(({ body }) => body)).toEqual(sent.map(({ body }) => body));
});

test("--keep-signature stops, and skips nothing, where the token does not get the signature", async () => {
  const { receive, listen, api } = await withSource("github");
  const { token } = (await api("POST", "/api-keys", { name: "Laptop", access: "read" })).json;
  const app = await startReceiver();
  const refused = await listen(app.url, "--keep-signature", "--token", token);
  await receive({ id: "a" });
  expect(await refused.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("only an admin token") });
  await listen(app.url, "--keep-signature");
  await verifyProvider("github", (await app.received.find()).request(), { secret: "the provider's secret" });
});
