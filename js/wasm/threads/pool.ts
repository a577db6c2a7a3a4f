// Supplies the core's thread pool with workers.

import { mayBlock, startsWorkersOnDemand, startWorker } from '#platform';
import type { WorkerOrder } from '../../platform/worker-order.js';
import type { Core } from '../native.js';

/** Matches src/compute/thread_pool.h. */
export const MAX_THREADS = 32;

export interface Workers {
  /** Leaves out workers that could not start. */
  countThreads(): number;
  /** Gives them, and those to come, a module that was split from the core. */
  addCode(extra: WebAssembly.Module): void;
}

export function useThreads(
  core: Core,
  shared: Pick<WorkerOrder, 'module' | 'memory' | 'extra'>,
  threads: number,
): Workers {
  const failed = new Set<number>();
  const senders = new Map<number, () => void>();
  core.host.startWorker = (thread, run, abandon) => {
    const onFailure = () => void failed.add(thread);
    try {
      senders.set(
        thread,
        startWorker(() => ({ ...shared, thread, run, abandon }), onFailure),
      );
    } catch {
      onFailure();
    }
  };
  core._tl_use_threads(threads, mayBlock(), startsWorkersOnDemand);
  return {
    countThreads: () => threads - failed.size,
    addCode(extra) {
      shared.extra = extra;
      for (const sendAgain of senders.values()) sendAgain();
    },
  };
}
