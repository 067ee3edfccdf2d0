import { createRequire } from "node:module";

/** An invoice whose JSON is close to `bytes` long. */
export function invoice(serial, bytes = 1024) {
  const lines = Array.from({ length: Math.floor(Math.max(bytes - 100, 0) / 115) }, (_, line) => ({
    id: `il_${serial}_${line}`,
    description: "Subscription renewal, monthly plan",
    quantity: line + 1,
    amount: 1999,
    taxable: true,
  }));
  return { id: `in_${serial}`, customer: `cus_${serial % 1000}`, currency: "eur", total: 15_992, paid: true, lines };
}

/** GitHub's own examples of its webhooks, from 1 KB to about 27 KB. They are loaded only by the runs that ask. */
export function githubPayloads() {
  return createRequire(import.meta.url)("@octokit/webhooks-examples").flatMap(({ examples }) => examples);
}

/** The example of median size. */
export function githubPayload() {
  const bySize = githubPayloads().toSorted((a, b) => JSON.stringify(a).length - JSON.stringify(b).length);
  return bySize[bySize.length >> 1];
}
