// Functions that find the distinct elements of a vector.

import { applyOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';

/** Options of {@link unique} and {@link uniqueWithCounts}. */
export interface UniqueOptions extends NameOption {
  /** The dtype of `idx` and `count`. The default is `int32`. */
  outIdx?: 'int32' | 'int64';
}

/**
 * The distinct elements `y` of a vector, in order of first appearance, and for each element of `x`
 * its position `idx` in `y`.
 *
 * @example
 * const { y, idx } = tl.unique([7, 3, 7]); // [7, 3] and [0, 1, 0]
 */
export function unique(x: Operand, options: UniqueOptions = {}): { y: Tensor; idx: Tensor } {
  const { outIdx, name } = checkOptions('unique', options, 'outIdx');
  const [y, idx] = applyOp('Unique', [x], { out_idx: outIdx }, name);
  return { y, idx };
}

/** Like {@link unique}, with the `count` of each distinct element. */
export function uniqueWithCounts(
  x: Operand,
  options: UniqueOptions = {},
): { y: Tensor; idx: Tensor; count: Tensor } {
  const { outIdx, name } = checkOptions('uniqueWithCounts', options, 'outIdx');
  const [y, idx, count] = applyOp('UniqueWithCounts', [x], { out_idx: outIdx }, name);
  return { y, idx, count };
}
