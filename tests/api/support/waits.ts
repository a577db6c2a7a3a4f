// Lets a test through the package's back-offs at once.

import { onTestFinished, vi } from 'vitest';

/** Until the test ends. Returns the milliseconds that the package asks to wait, as they come. */
export function skipWaits(): number[] {
  const waits: number[] = [];
  const { setTimeout } = globalThis;
  const spy = vi.spyOn(globalThis, 'setTimeout').mockImplementation(((
    callback: () => void,
    delay: number,
    ...args: []
  ) => {
    // Node's `fetch` and the test runner keep their timers.
    const isOwn = /dist.node-bundle/.test(new Error().stack!.split('\n').slice(0, 6).join());
    if (isOwn) waits.push(delay);
    return setTimeout(callback, isOwn ? 0 : delay, ...args);
  }) as typeof setTimeout);
  onTestFinished(() => spy.mockRestore());
  return waits;
}
