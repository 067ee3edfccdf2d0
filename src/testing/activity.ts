import { setImmediate as nextTurn } from "node:timers/promises";

/** The engine puts work off by at most one turn of the event loop at a time. */
const QUIET_TURNS = 3;

/** Tells when the engine has nothing left to do at this moment, by watching its calls to the store. */
export class Activity {
  /** Whether anything has looked at what is watched. */
  isAttached = false;
  readonly #calls = new Set<Promise<unknown>>();
  #started = 0;

  /** The same object, with its methods and those of its members watched. */
  watch<Target extends object>(target: Target): Target {
    return new Proxy(target, {
      get: (_, name) => {
        this.isAttached = true;
        const member: unknown = Reflect.get(target, name);
        if (typeof member === "function") return (...input: unknown[]) => this.#note(member.apply(target, input));
        return typeof member === "object" && member !== null ? this.watch(member) : member;
      },
    });
  }

  async quiet(): Promise<void> {
    for (let turns = 0; turns < QUIET_TURNS;) {
      const started = this.#started;
      turns = this.#calls.size > 0 ? 0 : turns + 1;
      await Promise.allSettled(this.#calls);
      await nextTurn();
      if (this.#started !== started) turns = 0;
    }
  }

  #note(result: unknown): unknown {
    if (!(result instanceof Promise)) return result;
    const forget = (): void => void this.#calls.delete(result);
    this.#started++;
    this.#calls.add(result);
    result.then(forget, forget);
    return result;
  }
}
