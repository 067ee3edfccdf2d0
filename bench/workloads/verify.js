import { newCredentials, providers, signProvider, verifyProvider } from "../../dist/providers/index.js";
import { verify, verifyHmac, verifyStandard } from "../../dist/signing/index.js";
import { githubPayload, invoice } from "../payload.js";

const HOST = "hooks.example.com";

/** Each name's provider, and our verifier. `custom` has no scheme of its own. */
const verifiers = [
  ...providers
    .filter(({ slug, aliasOf }) => !aliasOf && slug !== "custom")
    .map(({ slug }) => [slug, slug, (secret) => (request) => verifyProvider(slug, request, { secret })]),
  ["verify", "timestamped", (secret) => (request) => verify(request, secret)],
  ["verifyStandard", "standard-webhooks", (secret) => (request) => verifyStandard(request, secret)],
  ["verifyHmac", "github", (secret) => (request) => verifyHmac(request, { secret })],
];

/** The provider's sample, with more content in it. */
function withContent(sample, content) {
  if (!content) return sample;
  if (!/^[[{]/.test(sample)) return `${sample}&Body=${JSON.stringify(content).replace(/\W/g, "+")}`;
  const event = JSON.parse(sample);
  return Array.isArray(event) ? [{ ...event[0], content }] : { ...event, content };
}

/** A request as `express.raw()` leaves it, so that neither side reads a stream. */
function requestFrom(provider, signingKey, content) {
  const options = {
    signingKey,
    url: `http://${HOST}/hook`,
    headers: { host: HOST, "x-shopify-api-version": "2026-01" },
  };
  const body = withContent(signProvider(provider, options).body.toString(), content);
  const signed = signProvider(provider, { ...options, body });
  return { ...signed, url: signed.url.split(HOST)[1], readableEnded: true, on() {} };
}

async function perSecond(seconds, run) {
  const startedAt = performance.now();
  let count = 0;
  for (; performance.now() - startedAt < seconds * 1000; count++)
    if ((await run()) === false) throw new Error("A genuine request was refused");
  return count / ((performance.now() - startedAt) / 1000);
}

/** `cases` is a pattern for the names to run. Each figure is the best of three thirds, the first being the warm-up. */
export async function measure({ sdk, seconds, cases: pattern = "" }) {
  const { sdks } = sdk ? await import("../sdks.js") : {};
  const contents = { sample: undefined, "a GitHub payload": githubPayload(), "1 MB": invoice(1, 950_000) };
  const cases = {};
  for (const [name, provider, ours] of verifiers) {
    const { secret, signingKey } = newCredentials(provider);
    const check = (sdk ? sdks[name] : ours)?.(secret);
    for (const [size, content] of Object.entries(contents)) {
      const label = `${name}, ${size}`;
      if (!check || !new RegExp(pattern).test(label)) continue;
      const request = requestFrom(provider, signingKey, content);
      for (let third = 0; third < 3; third++)
        cases[label] = Math.max(cases[label] ?? 0, await perSecond(seconds / 3, () => check(request)));
    }
  }
  return { cases };
}
