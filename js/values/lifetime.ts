// When eager tensors are freed, other than by `dispose()`: by `tidy`, or after garbage collection.

import { core } from '../wasm/module.js';
import { Reply } from '../wasm/wire.js';
import { invalidArgument, requireFunction } from '../base/errors.js';
import { gpuIfEnabled, type GpuMemoryInfo } from '../wasm/gpu-link.js';
import { IndexedSlices } from './indexed-slices.js';
import { NO_HANDLE, Tensor } from './tensor.js';

/** What the runtime holds. */
export interface MemoryInfo {
  /** Eager tensors that have not been disposed or collected. */
  numTensors: number;
  /** Blocks of elements, those of graphs and sessions included. Tensors can share one. */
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

// A list of tensors sheds the disposed ones when it has grown by this many.
const SWEEP_LENGTH = 1024;

interface Scope {
  tensors: Tensor[];
  sweepAt: number;
}

let scope: Scope | undefined;
const kept = new WeakSet<Tensor>();

// Registering a finalizer costs more than a small op, so it is put off: most tensors are disposed
// before the current task ends, and none can be finalized before then.
let unregistered: Tensor[] = [];
let isRegistrationScheduled = false;
const finalizers = new FinalizationRegistry<{ handle: number }>(({ handle }) => {
  if (handle !== NO_HANDLE) core()._tl_release(handle);
});

function registerFinalizers(): void {
  for (const tensor of unregistered) tensor.finalizeWith(finalizers);
  unregistered = [];
}

function leaveToCollector(tensor: Tensor): void {
  if (unregistered.push(tensor) >= SWEEP_LENGTH) registerFinalizers();
  if (isRegistrationScheduled) return;
  isRegistrationScheduled = true;
  void Promise.resolve().then(() => {
    isRegistrationScheduled = false;
    registerFinalizers();
  });
}

/** Gives a new eager tensor to the innermost `tidy`, or else to the garbage collector. */
export function track(tensor: Tensor): Tensor {
  if (!scope) {
    leaveToCollector(tensor);
  } else if (scope.tensors.push(tensor) >= scope.sweepAt) {
    scope.tensors = scope.tensors.filter((each) => !each.isDisposed);
    scope.sweepAt = 2 * scope.tensors.length + SWEEP_LENGTH;
  }
  return tensor;
}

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
    if (item instanceof IndexedSlices) item.parts.forEach(reach);
    else if (Array.isArray(item) || isMapOrSet(item)) item.forEach(reach);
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
  const outer = scope;
  const inner: Scope = { tensors: [], sweepAt: SWEEP_LENGTH };
  let returned: Set<Tensor> | undefined;
  scope = inner;
  try {
    const result = fn();
    if (typeof (result as PromiseLike<unknown> | undefined)?.then === 'function') {
      throw invalidArgument('tidy() cannot wait for a promise; use `using` or dispose() instead');
    }
    returned = findTensors(result);
    return result;
  } finally {
    scope = outer;
    for (const tensor of inner.tensors) {
      if (kept.has(tensor)) continue;
      if (returned?.has(tensor)) track(tensor);
      else tensor.dispose();
    }
  }
}

/**
 * Calls `fn`, and returns its result with the tensors that it made and did not `keep`. Those are the
 * caller's to dispose or to `track`, unless `fn` throws.
 */
export function collect<T>(fn: () => T): [result: T, made: Tensor[]] {
  return tidy(() => {
    const result = fn();
    const made = scope!.tensors.splice(0).filter((tensor) => !kept.has(tensor));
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
    numTensors: reply.number(),
    numBuffers: reply.number(),
    numBytes: reply.number(),
    peakBytes: reply.number(),
    preparedBytes: reply.number(),
    ...(options?.heap && { heapBytes: core()._tl_heap_bytes() }),
    ...(gpu && { gpu }),
  };
}
