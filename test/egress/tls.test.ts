import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { createServer as createTcpServer } from "node:net";
import type { TLSSocket } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { OK, startRawServer } from "../support/raw-server.js";
import { listenForTest } from "../support/receiver.js";
import { newCertificate } from "../support/tls.js";
import { newSender, recordingDialer } from "./sender.js";

test.each([
  ["expired", (issuer) => newCertificate("a.test", { issuer, expired: true }), "the certificate has expired"],
  ["for another name", (issuer) => newCertificate("b.test", { issuer }), "the certificate is for another name"],
  ["self-signed", () => newCertificate("a.test"), "the certificate is self-signed"],
  ["from a stranger", () => newCertificate("a.test", { issuer: newCertificate("other") }), "issuer is not trusted"],
])("a certificate that is %s is explained, and gets no request", async (_, make, words) => {
  const authority = newCertificate("authority");
  const { port, requests, allClosed } = await startRawServer(undefined, make(authority));
  vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
  onTestFinished(() => void vi.unstubAllEnvs());
  const attempt = await (await newSender()).sendTo({ url: `https://a.test:${port}/`, tls: { ca: authority.cert } });
  expect(attempt).toMatchObject({ errorCode: "tls", error: expect.stringContaining(words) });
  await allClosed();
  expect(requests.items).toEqual([]);
});

test("https to a plain http port is explained", async () => {
  const port = await listenForTest(createServer());
  expect((await (await newSender()).sendTo({ url: `https://a.test:${port}/` })).error).toMatch("does not speak https");
});

test.each([
  ["bad_certificate", 42],
  ["unknown_ca", 48],
])("the alert %s is explained", async (_, alert) => {
  const record = Buffer.from([21, 3, 3, 0, 2, 2, alert]);
  const port = await listenForTest(createTcpServer((socket) => socket.once("data", () => socket.end(record))));
  const { error } = await (await newSender()).sendTo({ url: `https://a.test:${port}/` });
  expect(error).toMatch("did not accept the client certificate");
});

test("a server that prefers HTTP/2 is sent HTTP/1.1", async () => {
  const server = newCertificate("a.test");
  const echoVersion = createSecureServer({ ...server, allowHTTP1: true }, ({ httpVersion }, response) => {
    response.end(httpVersion);
  });
  const url = `https://a.test:${await listenForTest(echoVersion)}/`;
  expect(await (await newSender()).sendTo({ url, tls: { ca: server.cert } })).toMatchObject({ response: "1.1" });
});

test("in production the checked address is dialled, and the name is what TLS checks", async () => {
  const server = newCertificate("a.test");
  const { port, requests } = await startRawServer(undefined, server);
  const { dialer, dialled } = recordingDialer(port);
  const { sendTo } = await newSender({ env: "production", resolver: async () => ["11.0.0.1"], dialer });
  expect(await sendTo({ url: "https://a.test/", tls: { ca: server.cert } })).toMatchObject({ status: 200 });
  expect(dialled).toEqual(["11.0.0.1"]);
  expect(requests.items[0].socket).toMatchObject({ servername: "a.test" });
  // One subscription's trust is not another's, open connection or not.
  expect(await sendTo({ url: "https://a.test/" })).toMatchObject({ errorCode: "tls" });
  expect((await sendTo({ url: "https://11.0.0.1/", tls: { ca: server.cert } })).error).toMatch("another name");
});

test("each subscription presents its own client certificate, or none", async () => {
  const issuer = newCertificate("authority");
  const ca = issuer.cert;
  const seen: unknown[] = [];
  const { port, opened } = await startRawServer(
    (socket) => seen.push((socket as TLSSocket).getPeerCertificate().subject.CN) && socket.write(OK),
    { ...newCertificate("a.test", { issuer }), ca, requestCert: true },
  );
  const url = `https://a.test:${port}/`;
  const { hooks, subscribe, sendTo } = await newSender();
  const [one, two] = [newCertificate("one", { issuer }), newCertificate("two", { issuer })];
  const first = await subscribe({ url, tls: { ...one, ca } });
  await first.send();
  // As PEM arrives from Windows, and from an environment variable.
  await sendTo({
    url,
    tls: { cert: `\uFEFF${two.cert.replaceAll("\n", "\r\n")}`, key: two.key.replaceAll("\n", "\\n"), ca },
  });
  await hooks.updateSubscription(first.id, { tls: { ...two, ca: ca.replaceAll("\n", "\r") } });
  await first.send();
  expect(opened.items).toHaveLength(3);
  expect((await sendTo({ url, tls: { ca } })).error).toMatch("the server requires a client certificate");
  expect(seen).toEqual(["one", "two", "two"]);
  expect(first.subscription.mtls).toBe(true);
});

test("a certificate that cannot work is refused when saved", async () => {
  const issuer = newCertificate("authority");
  const { cert, key } = newCertificate("client", { issuer });
  const pem = { type: "pkcs8", format: "pem" } as const;
  const otherKind = generateKeyPairSync("ed25519").privateKey;
  const { hooks } = await newSender();
  for (const [tls, message] of [
    [{}, "tls: needs cert and key, or ca"],
    [{ cert }, "tls.key: is required"],
    [{ cert: key, key: cert }, "tls.cert: is not a certificate"],
    [{ ca: "nonsense" }, "tls.ca: is not a certificate"],
    [{ cert, key: issuer.key }, "tls.key: must be the certificate's own"],
    [{ cert, key: otherKind.export(pem) }, "tls.key: must be the certificate's own"],
    [{ cert, key: otherKind.export({ ...pem, cipher: "aes-128-cbc", passphrase: "word" }) }, "without a passphrase"],
    [newCertificate("old", { issuer, expired: true }), "tls.cert: expired on Jan"],
  ]) {
    await expect(hooks.subscribe({ url: "https://a.test/", tls })).rejects.toThrow(message);
  }
  await expect(hooks.subscribe({ url: "http://a.test/", tls: { cert, key } })).rejects.toThrow("needs an https URL");
});
