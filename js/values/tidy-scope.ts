// Who frees a new eager tensor: the innermost `tidy`, or else the garbage collector.

import { leaveToCollector } from './spill/collector.js';
import type { Tensor } from './tensor.js';

// A scope sheds its disposed tensors when it has grown by this many.
const SWEEP_LENGTH = 1024;

export interface Scope {
  readonly outer: Scope | undefined;
  tensors: Tensor[];
  sweepAt: number;
}

let scope: Scope | undefined;

/** Gives new tensors to a new scope, until `leaveScope`. */
export function enterScope(): Scope {
  return (scope = { outer: scope, tensors: [], sweepAt: SWEEP_LENGTH });
}

export function leaveScope(inner: Scope): void {
  scope = inner.outer;
}

/** Takes from the innermost scope the tensors that it has so far. */
export function takeTracked(): Tensor[] {
  return scope!.tensors.splice(0);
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
