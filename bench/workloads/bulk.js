import { setTimeout as sleep } from "node:timers/promises";
import { openSender, produce } from "./load.js";
import { HOUR } from "./panel.js";
import { clockShiftedBy, medianMs } from "./timing.js";

async function until(isSo) {
  while (!(await isSo())) await sleep(20);
}

/**
 * Jobs over the history of paused subscriptions, so the recoveries' figures are of queueing. Expiring and purging run at
 * their own pace, which leaves most of the database's time to traffic.
 */
export async function measure({ count, ...options }) {
  let ahead = 0;
  const sender = await openSender({ ...options, settings: { clock: clockShiftedBy(() => ahead) } });
  const { hooks } = sender;
  const since = new Date();
  const subscribe = async (path) => (await hooks.pause((await sender.subscribe("t0", path)).subscription.id)).id;
  const failed = await subscribe("failed");
  await produce(sender, { tenants: 1, producers: 512, count });
  const missed = await subscribe("missed");

  /** Starts again after more than a retention, and waits until the list is empty. */
  async function age(list) {
    await hooks.stop();
    ahead += 60 * 24 * HOUR;
    await hooks.start();
    await until(async () => (await list()).length === 0);
  }
  async function recover(subscriptionId, includeMissed) {
    const { id } = await hooks.recover(subscriptionId, { since, includeMissed });
    await until(async () => (await hooks.getRecovery(id)).state === "done");
    const { queued } = await hooks.getRecovery(id);
    if (queued !== count) throw new Error(`${queued} of ${count} deliveries were recovered`);
  }
  const pending = async () => (await hooks.listDeliveries({ state: "pending", limit: 1 })).deliveries;
  const messages = async () => (await hooks.listMessages({ limit: 1 })).messages;
  const rate = async (job) => count / ((await medianMs(1, job)) / 1000);
  const cases = {
    "Expiring pending deliveries": await rate(() => age(pending)),
    "Recovering failed deliveries": await rate(() => recover(failed, false)),
    "Recovering missed messages": await rate(() => recover(missed, true)),
    "Revoking, in pending deliveries": await rate(() => hooks.revoke(failed)),
  };
  await hooks.revoke(missed);
  cases["Purging, in messages with three deliveries each"] = await rate(() => age(messages));
  await sender.close();
  return { cases };
}
