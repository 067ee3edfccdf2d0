/** The least that an endpoint should do. Its reader is a customer, who may never have heard of Hookyard. */
export const receiverSnippets: Record<string, { name: string; code(type: string): string }> = {
  node: {
    name: "Node.js",
    code: (type) => `// npm install express standardwebhooks
import express from "express";
import { Webhook } from "standardwebhooks";

const secret = process.env.WEBHOOK_SECRET;
const webhook = secret.startsWith("whsec_")
  ? new Webhook(secret)
  : new Webhook(Buffer.from(secret), { format: "raw" });
const app = express();

// The signature is over the raw body, so do not parse it first.
app.post("/webhooks", express.raw({ type: "*/*", limit: "1mb" }), async (request, response) => {
  let payload;
  try {
    payload = webhook.verify(request.body, request.headers);
  } catch {
    return response.sendStatus(401);
  }
  if (request.get("x-webhook-event") === ${JSON.stringify(type)}) {
    // Store it, ignore an id that you have seen before, and do the work later.
    await saveOnce(request.get("webhook-id"), payload);
  }
  response.sendStatus(204);
});

app.listen(3000);`,
  },
  python: {
    name: "Python",
    code: (type) => `import base64, hmac, json, os, re, time

secret = os.environ["WEBHOOK_SECRET"]
key = base64.b64decode(secret[6:], validate=True) if secret.startswith("whsec_") else secret.encode()

# Returns the status to answer with. The signature is over the raw body, so pass its bytes:
# request.get_data() in Flask, request.body in Django.
def receive(headers, body):
    message_id, timestamp = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
    if not key or not re.fullmatch("[0-9]{1,15}", timestamp) or abs(time.time() - int(timestamp)) > 300:
        return 401
    content = f"{message_id}.{timestamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, content, "sha256"))
    signatures = headers.get("webhook-signature", "").encode().split()
    if not any(hmac.compare_digest(signature, expected) for signature in signatures):
        return 401
    if headers.get("x-webhook-event") == ${JSON.stringify(type)}:
        # Store it, ignore an id that you have seen before, and do the work later.
        save_once(message_id, json.loads(body))
    return 204`,
  },
};
