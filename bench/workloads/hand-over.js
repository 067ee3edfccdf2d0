import { setTimeout as sleep } from "node:timers/promises";
import { signProvider } from "../../dist/providers/index.js";
import { githubPayload } from "../payload.js";
import { runWrk } from "../services/wrk.js";
import { openSender, timeUntilRecorded } from "./load.js";
import { serveHooks } from "./serve.js";

const SECRET = "a-secret-for-the-benchmark";

/** GitHub signs only the body, so one signature does for every id. */
const script = ({ headers, body }) => `
  math.randomseed(${Date.now() % 2 ** 30})
  local headers = { ${Object.entries(headers).map(([name, value]) => `["${name}"] = "${value}"`)} }
  request = function()
    headers["x-github-delivery"] = string.format("%08x-%08x", math.random(0, 2^30), math.random(0, 2^30))
    return wrk.format("POST", "/sources/github/receive", headers, [==[${body}]==])
  end`;

/** Received events, until each is forwarded to a subscription or has been through `onEvent`. */
export async function measure({ onEvent, ...options }) {
  const github = { provider: "github", secret: SECRET, ...(onEvent && { onEvent: (event) => event.json() }) };
  const sender = await openSender({ ...options, settings: { sources: { github } } });
  const { hooks } = sender;
  await sender.start();
  if (!onEvent) await hooks.subscribe({ url: options.receiver, sourceId: (await hooks.getSource("github")).id });
  const url = await serveHooks(hooks);
  const signed = signProvider("github", { signingKey: SECRET, url, body: githubPayload() });
  let accepted = 0;
  hooks.on("accepted", () => accepted++);
  let counted = 0;
  const { perSecond } = await timeUntilRecorded(sender, options, async (seconds) => {
    await runWrk({ folder: options.folder, url, seconds: Math.ceil(seconds), script: script(signed) });
    const count = accepted - counted;
    counted = accepted;
    return count;
  });
  // The requests that wrk left unanswered may still be committing.
  await sleep(200);
  await sender.untilRecorded(accepted);
  await sender.close();
  return { deliveries: onEvent ? 0 : accepted, perSecond };
}
