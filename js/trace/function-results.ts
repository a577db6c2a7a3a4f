// What a function returns while its graph is being built.

import { constant } from '../ops/creation.js';
import { requireUsable } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import type { Graph } from '../values/graph.js';
import { Operation } from '../values/operation.js';
import type { PlainValue } from '../base/plain-value.js';
import { Tensor } from '../values/tensor.js';
import { mapLeaves } from './nest.js';
import { Variable } from '../variables/variable.js';

/**
 * `result` with only tensors of `graph`, the default one. A variable is read. A node has run by the
 * time that the function returns, so it gives nothing, as an eager update does. With `numbers`, plain
 * numbers and booleans become constants; other values stay as they are.
 */
export function resultsIn(graph: Graph, result: unknown, { numbers = false } = {}): unknown {
  if (typeof (result as PromiseLike<unknown> | undefined)?.then === 'function') {
    throw invalidArgument('A function that becomes a graph must not be asynchronous');
  }
  return mapLeaves(result, (leaf) => {
    if (leaf instanceof Operation) return undefined;
    if (leaf instanceof Variable) return leaf.read();
    if (numbers && isScalar(leaf)) return constant(leaf as PlainValue);
    if (!(leaf instanceof Tensor)) return leaf;
    requireUsable(leaf, 'A function that becomes a graph');
    return graph.capture(leaf, 'result');
  });
}

/** Whether `value` is one plain element of a numeric or boolean tensor. */
export function isScalar(value: unknown): boolean {
  return typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint';
}
