// Optimizers count their steps on the CPU, before the GPU has said whether those succeeded.

import { gpuIfEnabled, type GpuRun, type StepCounts } from '../wasm/gpu-link.js';
import type { Graph } from '../values/graph.js';
import { withDefaultGraph } from '../values/mode.js';
import type { Tensor } from '../values/tensor.js';

/** What is needed of the variable that counts an optimizer's steps. */
interface Counter {
  readonly isDisposed: boolean;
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

function countsOf(counters: Counter[]): StepCounts {
  return {
    read: () => counters.map((each) => (each.isDisposed ? 0n : (each.array() as bigint))),
    takeBack: (steps) =>
      counters.forEach(
        (each, i) => each.isDisposed || withDefaultGraph(null, () => each.assignSub(steps[i])),
      ),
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
