// Optimizers count their steps on the CPU, before the GPU has said whether those succeeded.

import type { DType } from '../base/dtype.js';
import type { OpError } from '../base/errors.js';
import { gpuIfEnabled, type Device, type GpuRun, type StepCounts } from '../wasm/gpu-link.js';
import type { Graph } from '../values/graph.js';
import { withDefaultGraph } from '../values/mode.js';
import type { Tensor } from '../values/tensor.js';

/** What is needed of the variable that counts an optimizer's steps. */
interface Counter {
  readonly isDisposed: boolean;
  readonly dtype: DType;
  readonly rank: number | null;
  readonly device: Device;
  array(): unknown;
  assignSub(steps: bigint): unknown;
}

const allCounters = new WeakSet<Counter>();
const countersByGraph = new WeakMap<Graph, Set<Counter>>();

export function markAsStepCounter(variable: Counter): void {
  allCounters.add(variable);
}

/** Notes that runs of `graph` may advance those of `variables` that count steps. */
export function noteStepCounters(graph: Graph, variables: Iterable<Counter>): void {
  const counters = [...variables].filter((each) => allCounters.has(each));
  countersByGraph.set(graph, new Set([...(countersByGraph.get(graph) ?? []), ...counters]));
}

/** A file does not say which variables count steps, so any integer scalar may. */
export function noteLoadedCounters(graph: Graph, variables: readonly Counter[]): void {
  for (const each of variables) {
    if (/^int(32|64)$/.test(each.dtype) && each.rank === 0) markAsStepCounter(each);
  }
  noteStepCounters(graph, variables);
}

// The updates of one that is on the GPU are left out with the others.
const isKeptHere = (counter: Counter) => !counter.isDisposed && counter.device === 'cpu';

function countOf(counter: Counter): bigint {
  try {
    return isKeptHere(counter) ? BigInt(counter.array() as bigint) : 0n;
  } catch (error) {
    // A loaded graph's variable may have no value yet.
    if ((error as OpError).code === 'FAILED_PRECONDITION') return 0n;
    throw error;
  }
}

function countsOf(counters: Counter[]): StepCounts {
  return {
    read: () => counters.map(countOf),
    takeBack(steps) {
      for (const [i, each] of counters.entries()) {
        if (steps[i] === 0n || !isKeptHere(each)) continue;
        withDefaultGraph(null, () => each.assignSub(steps[i]));
      }
    },
  };
}

/** If WebGPU is enabled, begins a run that may advance `counters`. */
export function beginGpuSteps(counters: Iterable<Counter>): GpuRun | undefined {
  const all = [...counters];
  return gpuIfEnabled()?.beginRun(all.length > 0 ? countsOf(all) : undefined);
}

/** If WebGPU is enabled, begins a run of `graph`. */
export function beginGpuRun(graph: Graph): GpuRun | undefined {
  return gpuIfEnabled() && beginGpuSteps(countersByGraph.get(graph) ?? []);
}

/** Calls `fn` as the whole of `run`, whose inputs are `inputs`. */
export function asGpuRun<T>(run: GpuRun | undefined, inputs: readonly Tensor[], fn: () => T): T {
  if (!run) return fn();
  try {
    run.include(inputs);
    return run.during(fn);
  } finally {
    run.end();
  }
}
