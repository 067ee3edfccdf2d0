export type Cancel = () => void;

/** All of Hookyard's time, so that tests can replace it. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Milliseconds from any fixed point. Unlike `now`, it never jumps. */
  elapsed(): number;
  after(ms: number, callback: () => void): Cancel;
}

export const systemClock: Clock = {
  now: (): number => Date.now(),
  elapsed: (): number => performance.now(),
  after(ms: number, callback: () => void): Cancel {
    const timer = setTimeout(callback, Math.min(ms, 2 ** 31 - 1));
    return () => clearTimeout(timer);
  },
};

/** Whether `work` finished within `ms`. The work itself goes on either way. */
export async function finishesWithin(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  const late = Promise.withResolvers<boolean>();
  const cancel = clock.after(ms, () => late.resolve(false));
  try {
    return await Promise.race([work.then(() => true), late.promise]);
  } finally {
    cancel();
  }
}
