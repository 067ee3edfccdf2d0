/** A list that tests can wait on, so that they never sleep. */
export class Log<Item> {
  readonly items: Item[] = [];
  #waiters: (() => void)[] = [];

  push(item: Item) {
    this.items.push(item);
    for (const wake of this.#waiters.splice(0)) wake();
  }

  async until(done: (items: Item[]) => boolean) {
    while (!done(this.items)) await new Promise<void>((resolve) => this.#waiters.push(resolve));
    return this.items;
  }

  /** The first `count` items, once there are that many. */
  async first(count: number) {
    return (await this.until((items) => items.length >= count)).slice(0, count);
  }

  async find(matches: (item: Item) => boolean = () => true) {
    return (await this.until((items) => items.some(matches))).find(matches) as Item;
  }
}

export function gate<Value = void>() {
  const { promise: opened, resolve: open } = Promise.withResolvers<Value>();
  return { open, opened };
}
