import type { Acceptor } from "../../accept/acceptor.js";

/**
 * Submits messages with one ordering key in the order of the calls that made them, even where those were not awaited
 * and their checks take different times. It holds only keys that have a check under way.
 */
class CallOrder {
  readonly #last = new Map<string, Promise<unknown>>();

  submit<Checked, Result>(
    keys: string[],
    checking: Checked | Promise<Checked>,
    submit: (checked: Checked) => Promise<Result>,
  ): Promise<Result> {
    if (!(checking instanceof Promise) && !keys.some((key) => this.#last.has(key))) return submit(checking);
    const ahead = keys.flatMap((key) => this.#last.get(key) ?? []);
    // Wrapped, so that the next waits for this one's submission and not for its commit.
    const turn = Promise.allSettled([checking, ...ahead]).then(async () => ({ result: submit(await checking) }));
    for (const key of keys) this.#last.set(key, turn);
    const leave = (): void => {
      for (const key of keys) if (this.#last.get(key) === turn) this.#last.delete(key);
    };
    turn.then(leave, leave);
    return turn.then(({ result }) => result);
  }
}

const orders = new WeakMap<Acceptor, CallOrder>();

/** One for all of an instance's callers. */
export function callOrderOf(acceptor: Acceptor): CallOrder {
  return orders.getOrInsertComputed(acceptor, () => new CallOrder());
}
