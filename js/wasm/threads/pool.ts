// Supplies the core's thread pool with workers.

import { mayBlock, startsWorkersOnDemand, startWorker } from '#platform';
import type { Core } from '../native.js';

/** Matches src/compute/thread_pool.h. */
export const MAX_THREADS = 32;

/** Returns a function that counts the threads, leaving out workers that could not start. */
export function useThreads(
  core: Core,
  shared: { module: WebAssembly.Module; memory: WebAssembly.Memory },
  threads: number,
): () => number {
  const failed = new Set<number>();
  core.host.startWorker = (thread, run, abandon) => {
    const onFailure = () => void failed.add(thread);
    try {
      startWorker({ ...shared, thread, run, abandon }, onFailure);
    } catch {
      onFailure();
    }
  };
  core._tl_use_threads(threads, mayBlock(), startsWorkersOnDemand);
  return () => threads - failed.size;
}
