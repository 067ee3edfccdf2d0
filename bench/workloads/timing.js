import { median } from "../machine.js";

/** `after` is given what `run` gave, and is not timed. */
export async function medianMs(repeats, run, after) {
  const times = [];
  while (times.length < repeats) {
    const startedAt = performance.now();
    const result = await run();
    times.push(performance.now() - startedAt);
    await after?.(result);
  }
  return median(times);
}

/** A clock that runs at the real pace, `shift()` ms from the real time. */
export function clockShiftedBy(shift) {
  return {
    now: () => Date.now() + shift(),
    elapsed: () => performance.now(),
    after(ms, callback) {
      const timer = setTimeout(callback, ms);
      return () => clearTimeout(timer);
    },
  };
}
