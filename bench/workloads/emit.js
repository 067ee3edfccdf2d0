import { openSender, produce, subscribeTenants, timeUntilRecorded } from "./load.js";
import { clockShiftedBy } from "./timing.js";

const PAST_RETENTION = 31 * 24 * 60 * 60 * 1000;

/** Leaves `history` delivered messages behind, for the runs that are about a full database. */
export async function prepare({ history, ...options }) {
  if (!history) return;
  const sender = await openSender(options);
  await subscribeTenants(sender, options);
  await sender.start();
  await sender.untilRecorded(await produce(sender, { ...options, producers: 256, seconds: undefined, count: history }));
  await sender.close();
}

/** Emits for a time. The clock stops when the last delivery's outcome has been recorded. */
export async function measure(options) {
  const { fanOut = 1, history = 0, aged } = options;
  const sender = await openSender({ ...options, settings: aged && { clock: clockShiftedBy(() => PAST_RETENTION) } });
  if (!history) await subscribeTenants(sender, options);
  await sender.start();
  const load = async (seconds) => fanOut * (await produce(sender, { ...options, seconds }));
  const { deliveries, perSecond } = await timeUntilRecorded(sender, options, load);
  if (aged && (await sender.hooks.listMessages({ until: new Date(), limit: 1 })).count === 0)
    throw new Error("The purge ended before the run did");
  await sender.close();
  return { deliveries: history + deliveries, perSecond };
}
