/**
 * Finds items by ids that are used once. A `Map` or a `Set` copies every string that it is so much as asked for into
 * V8's old heap, where it stays until a full collection.
 */
export function finderOf<Item extends { id: string }>(items: readonly Item[]): (id: string) => Item | undefined {
  const sorted = items.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  return (id) => {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((sorted[middle] as Item).id < id) low = middle + 1;
      else high = middle;
    }
    return sorted[low]?.id === id ? sorted[low] : undefined;
  };
}
