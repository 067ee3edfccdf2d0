import { createClient } from "../../dist/client/node.js";
import { signProvider } from "../../dist/providers/index.js";
import { HOUR, open, TOKEN } from "./panel.js";
import { serveHooks } from "./serve.js";
import { medianMs } from "./timing.js";

export { prepare } from "./panel.js";

/** Filters that match much, little and nothing: t0 has half of the history, and no message is a `user.deleted`. */
function filtersFor({ subscriptionId, messageId }) {
  const longAgo = new Date(Date.now() - 500 * HOUR);
  const none = { type: "user.deleted" };
  const history = [
    ...[{}, { tenant: "t0" }, { tenant: "t1" }, { sourceId: 1 }, { type: "user.created" }, none],
    ...[{ tenant: "t0", ...none }, { since: longAgo }, { until: longAgo }, { limit: 250 }],
  ];
  const states = ["pending", "delivered", "failed", "cancelled"].map((state) => ({ state }));
  return {
    listMessages: history,
    listDeliveries: [
      ...[...history, ...states, { subscriptionId }, { messageId }, { subscriptionId, ...none }],
      ...[{ subscriptionId }, { tenant: "t0" }, { type: "user.created" }].map((more) => ({ ...more, state: "failed" })),
      { state: "delivered", ...none },
    ],
    listSubscriptions: [
      {},
      { tenant: "t1" },
      { sourceId: 1 },
      { state: "revoked" },
      { failing: true },
      { search: "nothing" },
    ],
    listAudit: [{}, { tenant: "t1" }, { subject: subscriptionId }],
    listEvents: [{}],
  };
}

function labelOf(list, filter) {
  const shown = (value) => (value instanceof Date || /^\w{3}_/.test(value) ? "" : `=${value}`);
  return [list, ...Object.entries(filter).map(([name, value]) => name + shown(value))].join(" ");
}

/** The median of five calls, through the library and through the client and the API. */
export async function measure(options) {
  const hooks = open(options);
  const url = await serveHooks(hooks);
  const receive = async () => {
    const signed = signProvider("stripe", { signingKey: "whsec_benchmark", url: `${url}/sources/1/receive` });
    if (!(await fetch(signed.url, signed)).ok) throw new Error("An event was refused");
  };
  await Promise.all(Array.from({ length: 100 }, receive));
  const [delivery] = (await hooks.listDeliveries({ tenant: "t0", limit: 1 })).deliveries;
  const cases = {};
  for (const [through, calls] of Object.entries({ library: hooks, API: createClient({ url, token: TOKEN }) })) {
    for (const [list, filters] of Object.entries(filtersFor(delivery))) {
      for (const filter of filters) {
        const args = list === "listEvents" ? [1, filter] : [filter];
        cases[`${through}: ${labelOf(list, filter)}`] = await medianMs(5, () => calls[list](...args));
      }
    }
  }
  await hooks.stop();
  return { cases };
}
