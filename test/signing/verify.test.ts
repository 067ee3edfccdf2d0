import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import * as octokit from "@octokit/webhooks-methods";
import express from "express";
import * as fc from "fast-check";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { Secret } from "../../src/secrets/secret.js";
import {
  BodyConsumedError,
  SignatureError,
  sign,
  verify,
  verifyHmac,
  verifyStandard,
} from "../../src/signing/index.js";
import { listenForTest } from "../support/receiver.js";
import { gate } from "../support/signals.js";

const KEY = Buffer.from("thirty-two bytes of a test's key");
const SECRET = `whsec_${KEY.toString("base64")}`;
const SECONDS = 1_800_000_000;
const now = new Date(SECONDS * 1000);
const BODY = Buffer.from('{ "b":1.0,"a":"\\u00e9" }\n');
const RUNS = { seed: 7, numRuns: 100 };

const mac = (key, prefix, body, encoding) => createHmac("sha256", key).update(prefix).update(body).digest(encoding);

/** All three schemes' headers, computed without the product. */
function signed(body, timestamp: string | number = SECONDS, secret = SECRET, key = KEY) {
  return {
    "x-webhook-timestamp": `${timestamp}`,
    "x-webhook-signature": `sha256=${mac(secret, `${timestamp}.`, body, "hex")}`,
    "webhook-id": "msg_1",
    "webhook-timestamp": `${timestamp}`,
    "webhook-signature": `v1,${mac(key, `msg_1.${timestamp}.`, body, "base64")}`,
    "x-hub-signature-256": `sha256=${mac(secret, "", body, "hex")}`,
  };
}

const web = (body, headers = signed(body)) => new Request("http://receiver/", { method: "POST", headers, body });

/** A real `IncomingMessage` whose body comes a byte at a time. Without `finish`, the sender never ends it. */
async function node(body, headers = signed(body), finish = true) {
  const server = createServer();
  const port = await listenForTest(server);
  const sending = httpRequest({ host: "127.0.0.1", port, method: "POST", headers }).on("error", () => {});
  for (const byte of body) sending.write(Buffer.of(byte));
  if (finish) sending.end();
  return (await once(server, "request"))[0];
}

async function expectRefusal(verifying: Promise<unknown>) {
  const error = await verifying.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SignatureError);
  expect(error).toMatchObject({ code: "invalid_signature", message: "The request's signature is not valid" });
  expect(error).not.toHaveProperty("cause");
}

const timestamped = (request, secret, options = {}) => verify(request, secret, { now, ...options });
const standard = async (request, secret, options = {}) =>
  (await verifyStandard(request, secret, { now, ...options })).body;
const bodyOnly = (request, secret, options = {}) => verifyHmac(request, { secret, ...options });

describe.each([
  ["verify", timestamped, "x-webhook-signature"],
  ["verifyStandard", standard, "webhook-signature"],
  ["verifyHmac", bodyOnly, "x-hub-signature-256"],
])("%s", (_, check, header) => {
  describe.each([
    ["a web Request", web],
    ["an IncomingMessage", node],
  ])("with %s", (_, make) => {
    test("returns the exact bytes", async () => {
      const bodies = [BODY, "payload=%7B%7D", "\uFEFF{}", "🎉", "", [0xff]].map((each) => Buffer.from(each));
      for (const body of bodies) expect(await check(await make(body), SECRET)).toEqual(body);
      await expectRefusal(check(await make(Buffer.of(0xfe), signed(Buffer.of(0xff))), SECRET));
    });

    test("holds the body to maxBody, declared or not", async () => {
      expect(await check(await make(BODY), SECRET, { maxBody: BODY.length })).toEqual(BODY);
      for (const headers of [signed(BODY), { ...signed(BODY), "content-length": `${BODY.length}` }])
        await expectRefusal(check(await make(BODY, headers), SECRET, { maxBody: BODY.length - 1 }));
      await expect(check(await make(BODY), SECRET, { maxBody: "1mb" })).rejects.toThrow("maxBody must be a number");
    });

    test("says when the body was already read", async () => {
      const request = await make(BODY);
      await (request instanceof Request ? request.json() : request.toArray());
      await expect(check(request, SECRET)).rejects.toBeInstanceOf(BodyConsumedError);
    });
  });

  test("refuses an endless body, and one that is cut short, without hanging", async () => {
    const body = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) });
    await expectRefusal(check(new Request("http://receiver/", { method: "POST", body, duplex: "half" }), SECRET));
    const request = await node(BODY, signed(BODY), false);
    const verifying = check(request, SECRET);
    request.socket.destroy();
    await expectRefusal(verifying);
  });

  test("takes several secrets, and one pasted with a newline", async () => {
    expect(await check(web(BODY), ["another", undefined, `${SECRET}\n`])).toEqual(BODY);
  });

  test.each([[""], [" "], [undefined], [[]], [[""]]])("accepts nothing with the secret %j", async (secret) => {
    const key = typeof secret === "string" ? secret : "";
    await expectRefusal(check(web(BODY, signed(BODY, SECONDS, key, Buffer.from(key))), secret));
  });

  test("refuses a damaged signature", async () => {
    const good = signed(BODY)[header];
    const damaged = [
      "",
      good.slice(0, -4),
      `${good}zz`,
      `${good}é`,
      `${good},${good}`,
      good.slice(3),
      "sha256=",
      "v1,",
    ];
    for (const value of damaged) await expectRefusal(check(web(BODY, { ...signed(BODY), [header]: value }), SECRET));
    await expectRefusal(check(web(BODY, {}), SECRET));
    await expectRefusal(check(web(BODY), `${SECRET.slice(0, 10)}x${SECRET.slice(11)}`));
    const junk = fc.tuple(fc.constantFrom("", "sha256=", "v1,", "v1a,"), fc.oneof(fc.string(), fc.base64String()));
    await fc.assert(
      fc.property(junk, (parts) =>
        expectRefusal(check(web(BODY, { ...signed(BODY), [header]: parts.join("") }), SECRET)),
      ),
      RUNS,
    );
  });

  test("accepts any bytes, and no change of one bit", async () => {
    await fc.assert(
      fc.property(fc.uint8Array({ minLength: 1 }), fc.nat(), async (bytes, bit) => {
        const changed = Buffer.from(bytes);
        changed[(bit >> 3) % bytes.length] ^= 1 << (bit % 8);
        expect(await check(web(bytes), SECRET)).toEqual(Buffer.from(bytes));
        await expectRefusal(check(web(changed, signed(bytes)), SECRET));
      }),
      RUNS,
    );
  });
});

test.each([
  ["verify", timestamped, "x-webhook-timestamp"],
  ["verifyStandard", standard, "webhook-timestamp"],
])("%s wants a signed timestamp within five minutes", async (_, check, header) => {
  const at = (timestamp) => web(BODY, signed(BODY, timestamp));
  for (const skew of [-299, 299]) expect(await check(at(SECONDS + skew), SECRET)).toEqual(BODY);
  for (const timestamp of ["", "abc", "NaN", "1.8e9", `${SECONDS}x`, SECONDS * 1000, SECONDS - 301, SECONDS + 301])
    await expectRefusal(check(at(timestamp), SECRET));
  await expectRefusal(check(web(BODY, { ...signed(BODY, SECONDS - 900), [header]: `${SECONDS}` }), SECRET));
  await expectRefusal(check(web(BODY), SECRET, { now: new Date(Number.NaN) }));
  expect(await check(at(SECONDS - 900), SECRET, { tolerance: "15m" })).toEqual(BODY);
  await expect(check(web(BODY), SECRET, { tolerance: 300 })).rejects.toThrow("tolerance must be");
});

test("verifyStandard covers the id, and uses no secret that only half decodes", async () => {
  expect(await verifyStandard(web(BODY), SECRET, { now })).toEqual({ id: "msg_1", timestamp: SECONDS, body: BODY });
  await expectRefusal(standard(web(BODY, { ...signed(BODY), "webhook-id": "msg_2" }), SECRET));
  for (const secret of ["whsec_", "whsec_!!!", "whsec_YWJj!!!", "whpk_", "whpk_YWJj"]) {
    const lenient = Buffer.from(secret.split("_")[1], "base64");
    await expectRefusal(standard(web(BODY, signed(BODY, SECONDS, secret, lenient)), secret));
  }
});

test("verify never takes a public key for a secret", async () => {
  const publicKey = `whpk_${KEY.toString("base64")}`;
  await expectRefusal(timestamped(web(BODY, signed(BODY, SECONDS, publicKey)), [SECRET, publicKey]));
});

test("verifyHmac takes upper-case hex, and other formats", async () => {
  const upper = signed(BODY)["x-hub-signature-256"].toUpperCase();
  expect(await bodyOnly(web(BODY, { "x-hub-signature-256": upper }), SECRET)).toEqual(BODY);
  const headers = { "x-mac": createHmac("sha1", SECRET).update(BODY).digest("base64") };
  const format = { header: "X-Mac", prefix: "", hash: "sha1", encoding: "base64" };
  expect(await bodyOnly(await node(BODY, headers), SECRET, format)).toEqual(BODY);
});

test("sign gives the X-Webhook-Signature value, and refuses an empty secret", () => {
  expect(sign(SECRET, SECONDS, BODY)).toBe(signed(BODY)["x-webhook-signature"]);
  expect(() => sign("", SECONDS, BODY)).toThrow("empty");
});

test.each([
  ["json", expect.stringContaining("express.json()")],
  ["raw", BODY],
])("behind express.%s() the outcome is the cause or the bytes", async (parser, expected) => {
  const outcome = gate<unknown>();
  const app = express().use(express[parser]({ type: "*/*" }), async (request, response) => {
    outcome.open(await standard(request, SECRET).catch((error) => error.message));
    response.end();
  });
  const port = await listenForTest(createServer(app));
  const headers = { ...signed(BODY), "content-type": "application/json" };
  await fetch(`http://127.0.0.1:${port}/`, { method: "POST", headers, body: BODY });
  expect(await outcome.opened).toEqual(expected);
});

test("what standardwebhooks and octokit sign is accepted", async () => {
  const keys = fc.uint8Array({ minLength: 24, maxLength: 64 }).map((key) => Buffer.from(key).toString("base64"));
  await fc.assert(
    fc.property(fc.string({ unit: "grapheme", minLength: 1 }), keys, fc.boolean(), async (text, key, bare) => {
      const secret = bare ? key : `whsec_${key}`;
      const headers = {
        ...signed(text),
        "webhook-signature": `v2,other ${new Webhook(secret).sign("msg_1", now, text)}`,
        "x-hub-signature-256": await octokit.sign(secret, text),
      };
      for (const check of [standard, bodyOnly]) expect(`${await check(web(text, headers), secret)}`).toBe(text);
    }),
    RUNS,
  );
});

test("the built entry point reaches only Node's own modules", () => {
  const files = new Set([new URL("../../dist/signing/index.js", import.meta.url).href]);
  const outside = new Set<string>();
  for (const file of files) {
    for (const [, name] of readFileSync(new URL(file), "utf8").matchAll(/(?:from|import)[ (]"([^"]+)"/g)) {
      if (name.startsWith(".")) files.add(new URL(name, file).href);
      else outside.add(name);
    }
  }
  expect(outside).toContain("node:crypto");
  expect([...outside].filter((name) => !name.startsWith("node:"))).toEqual([]);
});

test("a framework's wrapper is named as the mistake, not taken for a wrong signature", async () => {
  const raw = new Request("http://receiver.test/", { method: "POST", body: "{}" });
  for (const wrapper of [{ raw, headers: {} }, { raw }])
    await expect(verify(wrapper as never, "a secret")).rejects.toThrow("request.raw in Fastify");
});

test("the masked secret that subscribe gives verifies as its text does, and its mask does not", async () => {
  const signedWith = (key: string) =>
    new Request("http://receiver.test/", {
      method: "POST",
      body: BODY,
      headers: { "x-webhook-timestamp": `${SECONDS}`, "x-webhook-signature": sign(key, SECONDS, BODY) },
    });
  const secret = new Secret(SECRET);
  for (const given of [secret, ["another", secret]])
    expect(await verify(signedWith(SECRET), given, { now })).toEqual(BODY);
  await expect(verify(signedWith(`${secret}`), secret, { now })).rejects.toThrow(SignatureError);
});
