/**
 * Holds callers until the event loop has read every socket that is ready. They then take each step together, while its
 * code is in the processor's caches, which under load is far quicker than serving one request after another.
 */
export function createGathering(): () => Promise<void> {
  let gathered: Promise<void> | undefined;
  return () => {
    gathered ??= new Promise((resolve) =>
      setImmediate(() => {
        gathered = undefined;
        resolve();
      }),
    );
    return gathered;
  };
}
