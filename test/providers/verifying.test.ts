import { execFileSync } from "node:child_process";
import { createHmac } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { newCredentials, providers, SignatureError, signProvider, verifyProvider } from "../../src/providers/index.js";
import { vectors } from "./vectors.js";

const url = "https://hooks.example.com/in";
const slugs = providers.map(({ slug }) => slug);
const toRequest = (signed) => new Request(signed.url, signed);

function roundTrip(provider, options = {}) {
  const { secret, signingKey } = newCredentials(provider);
  return verifyProvider(provider, toRequest(signProvider(provider, { signingKey, url, ...options })), { secret });
}

test.each(vectors)("$provider: $name", async (vector) => {
  const verifying = verifyProvider(vector.provider, toRequest(vector), {
    secret: vector.secret,
    now: new Date(vector.now * 1000),
  });
  if (!vector.valid) return expect(verifying).rejects.toBeInstanceOf(SignatureError);
  const { body, events, handshake } = await verifying;
  expect(body).toEqual(vector.body ?? Buffer.alloc(0));
  const isHandshake = vector.name.startsWith("handshake:");
  expect([handshake !== undefined, events.length === 0]).toEqual([isHandshake, isHandshake]);
  if (vector.eventId) expect(events[0].eventId).toBe(vector.eventId);
  if (vector.eventType) expect(events[0].eventType).toBe(vector.eventType);
});

test("every named provider has vectors", () => {
  const named = providers.filter(
    ({ slug, aliasOf }) => !aliasOf && !["generic", "timestamped", "custom"].includes(slug),
  );
  expect(named).toHaveLength(31);
  expect(new Set(vectors.map(({ provider }) => provider))).toEqual(new Set(named.map(({ slug }) => slug)));
});

test.each(slugs)(
  "%s: a signed sample verifies, but not with another secret, an empty one or a repeated header",
  async (provider) => {
    const { secret, signingKey } = newCredentials(provider);
    const signed = signProvider(provider, { signingKey, url });
    const other = newCredentials(provider).secret;
    const { events } = await verifyProvider(provider, toRequest(signed), { secret: [other, ` ${secret}\n`] });
    expect(events).toHaveLength(1);
    expect(events[0].eventType === "unknown").toBe(provider === "custom");
    for (const wrong of [other, "", [], "whsec_", "whsec_!!!"])
      await expect(verifyProvider(provider, toRequest(signed), { secret: wrong })).rejects.toBeInstanceOf(
        SignatureError,
      );

    for (const [name, value] of Object.entries(signed.headers).filter(([name]) =>
      /signature(-256|-v3|-ed25519)?$|sha256$|(lab|secret)-token$/.test(name),
    )) {
      for (const spoilt of [`${value}, ${value}`, `${value}zz`, `${value.slice(0, -3)}é`, value.slice(0, -6)]) {
        const request = toRequest({ ...signed, headers: { ...signed.headers, [name]: spoilt } });
        await expect(verifyProvider(provider, request, { secret }), spoilt).rejects.toBeInstanceOf(SignatureError);
      }
    }
  },
);

test("no request makes a verifier throw anything but SignatureError", async () => {
  const latin1 = fc.string({ unit: fc.integer({ min: 0x20, max: 0xff }).map((code) => String.fromCharCode(code)) });
  const splice = fc.tuple(fc.nat(), fc.nat(8), latin1);
  const spliced = (text, [at, cut, insert]) =>
    text.slice(0, at % (text.length + 1)) + insert + text.slice((at % (text.length + 1)) + cut);
  const part = fc.constantFrom("header", "body", "query", "secret");
  await fc.assert(
    fc.property(fc.constantFrom(...vectors), part, fc.nat(), splice, async (vector, part, pick, edit) => {
      const names = Object.keys(vector.headers);
      const name = names[pick % names.length];
      const request = toRequest({
        method: vector.method,
        url: part === "query" ? `${url}?${spliced(new URL(vector.url).search, edit)}` : vector.url,
        headers:
          part === "header" ? { ...vector.headers, [name]: spliced(vector.headers[name], edit) } : vector.headers,
        body:
          part === "body" && vector.body
            ? Buffer.from(spliced(vector.body.toString("latin1"), edit), "latin1")
            : vector.body,
      });
      const secret = part === "secret" ? spliced(vector.secret, edit) : vector.secret;
      await verifyProvider(vector.provider, request, { secret, now: new Date(vector.now * 1000) }).catch((error) =>
        expect(error).toBeInstanceOf(SignatureError),
      );
    }),
    { seed: 4, numRuns: 3000 },
  );
});

test("a signed body of any shape is an event or a handshake", async () => {
  const key = fc.constantFrom(
    ..."id type event events entry changes value messages statuses contacts challenge payload subscription __proto__".split(
      " ",
    ),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { depthSize: "medium" },
      fc.jsonValue({ maxDepth: 0 }),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(key, tie("value"), { maxKeys: 4 }),
    ),
  }));
  const body = fc.oneof(
    value.map((each) => JSON.stringify(each)),
    fc.uint8Array(),
  );
  // These have their signature or their timestamp in the body.
  const provider = fc.constantFrom(...slugs.filter((slug) => !["linear", "mailgun"].includes(slug)));
  await fc.assert(
    fc.property(provider, body, async (provider, body) => {
      const { events, handshake } = await roundTrip(provider, { body });
      expect(events.length > 0).toBe(handshake === undefined);
    }),
    { seed: 4, numRuns: 1000 },
  );
});

test("the handshakes get their answers", async () => {
  const answerTo = async (name, provider) => {
    const vector = vectors.find((each) => each.name === `handshake: ${name}` && each.provider === provider);
    const { handshake } = await verifyProvider(provider, toRequest(vector), {
      secret: [newCredentials(provider).secret, vector.secret],
      now: new Date(vector.now * 1000),
    });
    return [handshake.status, await handshake.text()];
  };
  expect(await answerTo("url_verification", "slack")).toEqual([200, "FAKEchallenge"]);
  expect(await answerTo("webhook_callback_verification", "twitch")).toEqual([200, "FAKEchallenge"]);
  expect(await answerTo("interaction PING", "discord")).toEqual([200, '{"type":1}']);
  expect(await answerTo("webhook event PING", "discord")).toEqual([204, ""]);
  expect(JSON.parse((await answerTo("endpoint.url_validation", "zoom"))[1])).toEqual({
    plainToken: "FAKEplainToken",
    encryptedToken: "c64e14ab8b1165c586886980f4d65acf4cc69c6d2bafff898b2b0b0ab2092127",
  });
});

test("a used Mailgun token cannot be made to look new, and multipart routes verify", async () => {
  const signature = createHmac("sha256", "key").update("1767268798abc").digest("hex");
  const post = (timestamp, token) => {
    const body = new FormData();
    body.set("attachment-1", new Blob(['name="token"\r\n\r\nother\r\n']));
    for (const [name, value] of Object.entries({ timestamp, token, signature })) body.set(name, value);
    return verifyProvider("mailgun", new Request(url, { method: "POST", body }), {
      secret: "key",
      now: new Date(1767268798_000),
    });
  };
  expect((await post("1767268798", "abc")).events).toMatchObject([{ eventId: "abc", eventType: "route" }]);
  await expect(post("176726879", "8abc")).rejects.toBeInstanceOf(SignatureError);
});

test("Twilio's signature of a URL alone does not let a body through", async () => {
  const signed = signProvider("twilio", { signingKey: "key", url, method: "GET" });
  const forged = toRequest({ ...signed, method: "POST", body: '{"a":1}' });
  await expect(verifyProvider("twilio", forged, { secret: "key" })).rejects.toBeInstanceOf(SignatureError);
});

test("the public URL stands in for the request's, and keeps the request's query", async () => {
  const signed = signProvider("square", { signingKey: "key", url: `${url}?a=1` });
  const behindProxy = () => toRequest({ ...signed, url: "http://app:3000/x?a=1" });
  await expect(verifyProvider("square", behindProxy(), { secret: "key" })).rejects.toBeInstanceOf(SignatureError);
  expect((await verifyProvider("square", behindProxy(), { secret: "key", publicUrl: url })).events).toHaveLength(1);
});

test("GitLab's signing token and WooCommerce's entities", async () => {
  const { secret } = newCredentials("svix");
  const signed = signProvider("standard-webhooks", { signingKey: secret, url });
  expect((await verifyProvider("gitlab", toRequest(signed), { secret })).events).toHaveLength(1);
  const woo = signProvider("woocommerce", { signingKey: "a&b", url });
  expect((await verifyProvider("woocommerce", toRequest(woo), { secret: "a&amp;b" })).events).toHaveLength(1);
});

test("splitting a WhatsApp batch takes space in proportion to it", async () => {
  const batch = (count, metadata) => {
    const numbers = Array.from({ length: count }, (_, index) => String(15550000000 + index));
    const value = {
      metadata,
      contacts: numbers.map((id) => ({ wa_id: id })),
      messages: numbers.map((from) => ({ id: `wamid.${from}`, from })),
    };
    return { object: "whatsapp_business_account", entry: [{ changes: [{ field: "messages", value }] }] };
  };
  const { events } = await roundTrip("meta", { body: batch(2000, { phone_number_id: "1" }) });
  expect(events).toHaveLength(2000);
  expect(JSON.parse(events[7].payload.toString()).entry[0].changes[0].value).toEqual({
    metadata: { phone_number_id: "1" },
    contacts: [{ wa_id: "15550000007" }],
    messages: [{ id: "wamid.15550000007", from: "15550000007" }],
  });
  const bloated = await roundTrip("meta", { body: batch(2000, "x".repeat(500_000)) });
  expect(bloated.events.map(({ payload }) => payload === bloated.body)).toEqual([true]);
});

test("the entry point loads no package", () => {
  const hook = `resolve(name, context, next) { if (!/^(node:|file:|\\.)/.test(name)) throw new Error(name); return next(name, context); }`;
  const script = `
    (await import("node:module")).registerHooks({ ${hook} });
    console.log(typeof (await import("${new URL("../../dist/providers/index.js", import.meta.url)}")).verifyProvider);`;
  expect(execFileSync(process.execPath, ["--input-type=module", "-e", script]).toString()).toBe("function\n");
});
