// When eager tensors are freed, other than by `dispose()`: by `tidy`, or after garbage collection.

import { core } from '../wasm/module.js';
import { Reply } from './wire.js';
import { invalidArgument, requireFunction } from '../base/errors.js';
import { gpuIfEnabled, type GpuMemoryInfo } from '../wasm/gpu-link.js';
import { withDefaultGraph } from './mode.js';
import { countTensors, leaveToCollector } from './spill/collector.js';
import { Tensor } from './tensor.js';
import { enterScope, leaveScope, takeTracked, track } from './tidy-scope.js';

/** What the runtime holds. */
export interface MemoryInfo {
  /** Eager tensors that have not been disposed or collected, spilled ones included. */
  numTensors: number;
  /** Blocks of elements, those of graphs and sessions included. Tensors can share one, and a spilled one has none. */
  numBuffers: number;
  /** The size of those blocks. */
  numBytes: number;
  /** The most that `numBytes` has been. */
  peakBytes: number;
  /** The part of `numBytes` that is folded or packed copies of weights. It gives way when needed. */
  preparedBytes: number;
  /** All that the runtime has allocated, graphs and plans included. Present if asked for. */
  heapBytes?: number;
  /** Present once WebGPU is enabled. The figures above are for the CPU. */
  gpu?: GpuMemoryInfo;
}

const kept = new WeakSet<Tensor>();

/** The tensors in `value`, through arrays, maps, sets and objects' own properties. */
function findTensors(value: unknown): Set<Tensor> {
  const tensors = new Set<Tensor>();
  // Iterating a set also visits what is added meanwhile, each thing once.
  const reached = new Set<object>();
  const reach = (item: unknown) => {
    if (item instanceof Tensor) tensors.add(item);
    else if (typeof item === 'object' && item && !ArrayBuffer.isView(item)) reached.add(item);
  };
  reach(value);
  for (const item of reached) {
    if (Array.isArray(item) || isMapOrSet(item)) item.forEach(reach);
    else Object.values(item).forEach(reach);
  }
  return tensors;
}

function isMapOrSet(value: object): value is Set<unknown> {
  return /^\[object (Map|Set)\]$/.test(Object.prototype.toString.call(value));
}

/**
 * Calls `fn`, then disposes every tensor that it made, except those that it returns (alone, or in
 * arrays and objects) or passes to `keep`. `fn` must not be asynchronous.
 *
 * @example
 * const y = tl.tidy(() => tl.add(tl.square(x), 1)); // The square is freed.
 */
export function tidy<T>(fn: () => T): T {
  requireFunction(fn, 'tidy');
  const inner = enterScope();
  let returned: Set<Tensor> | undefined;
  try {
    const result = fn();
    if (typeof (result as PromiseLike<unknown> | undefined)?.then === 'function') {
      throw invalidArgument('tidy() cannot wait for a promise; use `using` or dispose() instead');
    }
    if (typeof result === 'object') returned = findTensors(result);
    return result;
  } finally {
    leaveScope(inner);
    for (const tensor of inner.tensors) {
      if (kept.has(tensor)) continue;
      if (returned?.has(tensor)) track(tensor);
      else tensor.dispose();
    }
  }
}

/**
 * Like `tidy`, with ops computing at once even while a graph is being built.
 * @internal
 */
export const eagerly = <T>(fn: () => T): T => withDefaultGraph(null, () => tidy(fn));

/**
 * Calls `fn`, and returns its result with the tensors that it made and did not `keep`. Those are the
 * caller's to dispose or to `track`, unless `fn` throws.
 */
export function collect<T>(fn: () => T): [result: T, made: Tensor[]] {
  return tidy(() => {
    const result = fn();
    const made = takeTracked().filter((tensor) => !kept.has(tensor));
    // A function, so that `tidy` does not search the result.
    return () => [result, made] as [T, Tensor[]];
  })();
}

/** Exempts the tensors in `value` from every enclosing `tidy`, and returns it. */
export function keep<T>(value: T): T {
  for (const tensor of findTensors(value)) {
    kept.add(tensor);
    leaveToCollector(tensor);
  }
  return value;
}

/** Disposes the tensors in `value`: one, or any number in arrays and objects. */
export function dispose(value: unknown): void {
  for (const tensor of findTensors(value)) tensor.dispose();
}

/** How much the runtime holds now. `heap` adds `heapBytes`, which takes a walk over all memory. */
export function memory(options?: { heap?: boolean }): MemoryInfo {
  const gpu = gpuIfEnabled()?.memory();
  const reply = new Reply(core()._tl_memory());
  return {
    numTensors: countTensors(reply.number()),
    numBuffers: reply.number(),
    numBytes: reply.number(),
    peakBytes: reply.number(),
    preparedBytes: reply.number(),
    ...(options?.heap && { heapBytes: core()._tl_heap_bytes() }),
    ...(gpu && { gpu }),
  };
}
