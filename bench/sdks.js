import "@shopify/shopify-api/adapters/node";
import { validateSignature } from "@line/bot-sdk";
import Mux from "@mux/mux-node";
import { verify } from "@octokit/webhooks-methods";
import { Paddle } from "@paddle/paddle-node-sdk";
import { isValidSignature } from "@sanity/webhook";
import { EventWebhook } from "@sendgrid/eventwebhook";
import { ApiVersion, LogSeverity, shopifyApi } from "@shopify/shopify-api";
import bolt from "@slack/bolt";
import { verifyKey } from "discord-interactions";
import { WebhookSignatureValidator } from "mercadopago";
import Razorpay from "razorpay";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import twilio from "twilio";

const parsed = (body) => JSON.parse(body.toString());

function github(secret) {
  return ({ body, headers }) => verify(secret, body.toString(), headers["x-hub-signature-256"]);
}

/**
 * Each provider's own verifier, set up once with a secret. It throws or gives false for a forgery. Where the id or type
 * is in the body and the SDK does not parse it, that is added, since `verifyProvider` does. Left out for their size:
 * Adyen, HubSpot, Linear, Square, WorkOS, and OpenAI. Svix, Clerk and Resend use `standardwebhooks`.
 */
export const sdks = {
  discord:
    (secret) =>
    async ({ body, headers }) =>
      (await verifyKey(body, headers["x-signature-ed25519"], headers["x-signature-timestamp"], secret)) && parsed(body),
  github,
  line:
    (secret) =>
    ({ body, headers }) =>
      validateSignature(body, secret, headers["x-line-signature"]) && parsed(body),
  mercadopago:
    (secret) =>
    ({ body, headers, url }) => {
      const dataId = new URLSearchParams(url.split("?")[1]).get("data.id");
      WebhookSignatureValidator.validate({
        xSignature: headers["x-signature"],
        xRequestId: headers["x-request-id"],
        dataId,
        secret,
      });
      return parsed(body);
    },
  mux(secret) {
    const { webhooks } = new Mux({ tokenId: "id", tokenSecret: "secret", webhookSecret: secret });
    return ({ body, headers }) => webhooks.unwrap(body.toString(), headers);
  },
  paddle(secret) {
    const { webhooks } = new Paddle("key");
    return async ({ body, headers }) => {
      const text = body.toString();
      return (await webhooks.isSignatureValid(text, secret, headers["paddle-signature"])) && JSON.parse(text);
    };
  },
  razorpay:
    (secret) =>
    ({ body, headers }) => {
      const text = body.toString();
      return Razorpay.validateWebhookSignature(text, headers["x-razorpay-signature"], secret) && JSON.parse(text);
    },
  sanity:
    (secret) =>
    ({ body, headers }) =>
      isValidSignature(body.toString(), headers["sanity-webhook-signature"], secret),
  sendgrid(secret) {
    const webhook = new EventWebhook();
    const key = webhook.convertPublicKeyToECDSA(secret);
    return ({ body, headers }) => {
      const [signature, timestamp] = ["signature", "timestamp"].map(
        (name) => headers[`x-twilio-email-event-webhook-${name}`],
      );
      return webhook.verifySignature(key, body, signature, timestamp) && parsed(body);
    };
  },
  shopify(secret) {
    const app = { apiKey: "key", hostName: "example.com", isEmbeddedApp: false, logger: { level: LogSeverity.Error } };
    const { webhooks } = shopifyApi({ ...app, apiSecretKey: secret, apiVersion: Object.values(ApiVersion)[0] });
    return async (request) =>
      (await webhooks.validate({ rawBody: request.body.toString(), rawRequest: request })).valid;
  },
  slack:
    (signingSecret) =>
    ({ body, headers }) => {
      const text = body.toString();
      return bolt.isValidSlackRequest({ signingSecret, body: text, headers }) && JSON.parse(text);
    },
  "standard-webhooks"(secret) {
    const webhook = new Webhook(secret);
    return ({ body, headers }) => webhook.verify(body, headers);
  },
  stripe:
    (secret) =>
    ({ body, headers }) =>
      Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret),
  twilio:
    (secret) =>
    ({ body, headers, url }) => {
      const fields = Object.fromEntries(new URLSearchParams(body.toString()));
      return twilio.validateRequest(secret, headers["x-twilio-signature"], `http://${headers.host}${url}`, fields);
    },
  verifyHmac: github,
  verifyStandard(secret) {
    const webhook = new Webhook(secret);
    return ({ body, headers }) => webhook.verify(body, headers, { jsonParse: false });
  },
};
