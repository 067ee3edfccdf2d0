import { createHmac, createSecretKey } from "node:crypto";
import { buildConnector } from "undici";
import { Connections } from "../../dist/egress/connections.js";

const connections = new Connections(buildConnector({ allowH2: false }), new Set());
const secrets = new Map();

function secretOf(path) {
  if (!secrets.has(path)) {
    const key = createHmac("sha256", "bench").update(path).digest();
    secrets.set(path, { key: createSecretKey(key), text: createSecretKey(`whsec_${key.toString("base64")}`, "utf8") });
  }
  return secrets.get(path);
}

/** The peers' attempt: the same two signatures and the same undici clients as Hookyard's, without its address check. */
export function deliver({ receiver, path, id, body }) {
  const { key, text } = secretOf(path);
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers = {
    "content-type": "application/json",
    "user-agent": "Bench",
    "x-webhook-id": id,
    "x-webhook-event": "invoice.paid",
    "x-webhook-timestamp": timestamp,
    "x-webhook-signature": `sha256=${createHmac("sha256", text).update(`${timestamp}.`).update(body).digest("hex")}`,
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64")}`,
  };
  return new Promise((resolve, reject) => {
    let status;
    const client = connections.take(receiver);
    client.dispatch(
      {
        path: `/${path}`,
        method: "POST",
        headers,
        body,
        headersTimeout: 15_000,
        bodyTimeout: 15_000,
      },
      {
        onRequestStart() {},
        onResponseStart(_, code) {
          status = code;
        },
        onResponseData() {},
        onResponseEnd() {
          connections.giveBack(receiver, client);
          if (status < 300) resolve(status);
          else reject(new Error(`The receiver answered ${status}`));
        },
        onResponseError: (_, error) => reject(error),
      },
    );
  });
}
