// Works through a list, a few items at a time.

/** Calls `work` for each item in order, with at most `count` calls unfinished. */
export async function forEachAtOnce(items, count, work) {
  const queue = items.values();
  const takeTurns = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: count }, takeTurns));
}
