import { openSender, produce, subscribeTenants, timeUntilRecorded } from "./load.js";

/** Leaves `history` delivered messages behind, for the runs that are about a full database. */
export async function prepare({ history, ...options }) {
  if (!history) return;
  const sender = await openSender({ ...options, settings: undefined });
  await subscribeTenants(sender, options);
  await sender.start();
  await sender.untilRecorded(await produce(sender, { ...options, producers: 256, seconds: undefined, count: history }));
  await sender.close();
}

/** Emits for a time. The clock stops when the last delivery's outcome has been recorded. */
export async function measure(options) {
  const { fanOut = 1, history = 0 } = options;
  const sender = await openSender(options);
  if (!history) await subscribeTenants(sender, options);
  await sender.start();
  const load = async (seconds) => fanOut * (await produce(sender, { ...options, seconds }));
  const { deliveries, perSecond } = await timeUntilRecorded(sender, options, load);
  await sender.close();
  return { deliveries: history + deliveries, perSecond };
}
