// What work takes, in microseconds. The GPU's figures are assumptions about a modest integrated one,
// since WebGPU does not say how fast a device is.

import { runtimeInfo } from '../../wasm/init.js';
import type { Workload } from './workload.js';

const CPU = { multiplyAdd: 1 / 15_000, element: 1 / 3_000 };
const GPU = { multiplyAdd: 1 / 250_000, element: 1 / 10_000, dispatch: 5 };
const CROSSING = { byte: 1 / 4_000, wait: 400 };

/** It must first read back each feed that is on the GPU, and `feedBytes` has their sizes. */
export function microsecondsOnCpu(work: Workload, feedBytes: readonly number[]): number {
  const computing = work.multiplyAdds * CPU.multiplyAdd + work.elements * CPU.element;
  // Threads share only the larger loops.
  const speedUp = Math.sqrt(Math.min(runtimeInfo().threads, 4));
  return feedBytes.reduce(
    (sum, bytes) => sum + CROSSING.wait + bytes * CROSSING.byte,
    computing / speedUp,
  );
}

export function microsecondsOnGpu(work: Workload): number {
  return (
    work.multiplyAdds * GPU.multiplyAdd +
    work.elements * GPU.element +
    work.dispatches * GPU.dispatch +
    work.bytesCrossing * CROSSING.byte +
    work.waits * CROSSING.wait
  );
}
