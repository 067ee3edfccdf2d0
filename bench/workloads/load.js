import { githubPayloads, invoice } from "../payload.js";

/** Opens a contender's sender, and counts the outcomes that it records. */
export async function openSender({ sender: name, ...options }) {
  let waiters = [];
  let [recorded, soonest] = [0, Number.POSITIVE_INFINITY];
  const onRecorded = (count) => {
    recorded += count;
    if (recorded < soonest) return;
    for (const { awaited, resolve } of waiters) if (recorded >= awaited) resolve();
    waiters = waiters.filter(({ awaited }) => recorded < awaited);
    soonest = Math.min(...waiters.map(({ awaited }) => awaited));
  };
  const sender = await (await import(`../senders/${name}.js`)).open({ ...options, onRecorded });
  sender.recorded = () => recorded;
  sender.untilRecorded = (awaited) =>
    new Promise((resolve) => {
      waiters.push({ awaited, resolve });
      soonest = Math.min(soonest, awaited);
      onRecorded(0);
    });
  return sender;
}

export async function subscribeTenants(sender, { tenants = 100, fanOut = 1, subscription }) {
  for (let tenant = 0; tenant < tenants; tenant++) {
    await Promise.all(
      Array.from({ length: fanOut }, (_, index) => sender.subscribe(`t${tenant}`, `t${tenant}/${index}`, subscription)),
    );
  }
}

/**
 * Producers that each await their own emit, for a time or up to a count. Returns how many were emitted. Where emitting
 * is far faster than delivering, `window` keeps them at most that many deliveries ahead.
 */
export async function produce(
  sender,
  { producers = 64, tenants = 100, fanOut = 1, bytes, github, seconds, window, count = Number.POSITIVE_INFINITY },
) {
  const payloads = github ? githubPayloads() : Array.from({ length: 64 }, (_, serial) => invoice(serial, bytes));
  const until = seconds === undefined ? Number.POSITIVE_INFINITY : performance.now() + seconds * 1000;
  const before = sender.recorded();
  let emitted = 0;
  const producer = async () => {
    while (emitted < count && performance.now() < until) {
      const serial = emitted++;
      if (window) await sender.untilRecorded(before + serial * fanOut - window);
      await sender.emit(`t${Math.floor(Math.random() * tenants)}`, payloads[serial % payloads.length]);
    }
  };
  await Promise.all(Array.from({ length: producers }, producer));
  return emitted;
}

/**
 * Warms up, and then times `load` until the last outcome is recorded. `load` takes a number of seconds, and gives how
 * many deliveries it caused.
 */
export async function timeUntilRecorded(sender, { seconds }, load) {
  const warmUp = await load(Math.min(seconds, 3));
  await sender.untilRecorded(warmUp);
  const startedAt = performance.now();
  const timed = await load(seconds);
  await sender.untilRecorded(warmUp + timed);
  return { deliveries: warmUp + timed, perSecond: timed / ((performance.now() - startedAt) / 1000) };
}
