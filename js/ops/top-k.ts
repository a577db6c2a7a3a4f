// Ranking the elements along the last axis.

import { applyOp, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { nameOption } from './arguments.js';

/**
 * The `k` greatest elements along the last axis, from the greatest down, and their int32 indices.
 * Of equal elements, the earlier comes first.
 *
 * @example
 * const { values, indices } = tl.topK([1, 5, 3], 2); // [5, 3] and [1, 2]
 */
export function topK(
  x: Operand,
  k: Operand = 1,
  options?: NameOption,
): { values: Tensor; indices: Tensor } {
  const [values, indices] = applyOp('TopKV2', [x, k], undefined, nameOption('topK', options));
  return { values, indices };
}

/**
 * Whether each of `targets`, a class, is among the `k` best in its row of `predictions`. Classes
 * that tie for the last place all count.
 */
export function inTopK(
  targets: Operand,
  predictions: Operand,
  k: Operand,
  options?: NameOption,
): Tensor {
  return runOp('InTopKV2', [predictions, targets, k], undefined, nameOption('inTopK', options));
}
