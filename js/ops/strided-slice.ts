// Reading and replacing strided slices.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { maskAttrs, type SliceMasks } from '../base/slice-spec.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';

const MASKS = ['beginMask', 'endMask', 'ellipsisMask', 'newAxisMask', 'shrinkAxisMask'] as const;

/**
 * The elements from `begin` up to but not including `end`, in steps of `strides`, along each
 * dimension. Negative positions count from the end. `x.slice()` says the same in NumPy's notation.
 *
 * @example
 * tl.stridedSlice([0, 1, 2, 3, 4], [1], [5], [2]); // [1, 3]
 * tl.stridedSlice([0, 1, 2], [0], [0], [-1], { beginMask: 1, endMask: 1 }); // [2, 1, 0]
 */
export function stridedSlice(
  x: Operand,
  begin: Operand,
  end: Operand,
  strides: Operand,
  options: SliceMasks & NameOption = {},
): Tensor {
  checkOptions('stridedSlice', options, ...MASKS);
  return runOp('StridedSlice', [x, begin, end, strides], maskAttrs(options), options.name);
}

/** The options of `tensorStridedSliceUpdate`. */
export interface SliceUpdateOptions extends SliceMasks, NameOption {
  /** Broadcasts the value to the slice, where otherwise it must have exactly the slice's shape. */
  broadcast?: boolean;
}

/**
 * A tensor like `x`, with `value` in place of the elements that `stridedSlice` would select. `x`
 * itself does not change.
 *
 * @example
 * tl.tensorStridedSliceUpdate([0, 1, 2, 3], [0], [4], [2], [8, 9]); // [8, 1, 9, 3]
 * tl.tensorStridedSliceUpdate([0, 1, 2, 3], [0], [4], [2], 7, { broadcast: true }); // [7, 1, 7, 3]
 */
export function tensorStridedSliceUpdate(
  x: Operand,
  begin: Operand,
  end: Operand,
  strides: Operand,
  value: Operand,
  options: SliceUpdateOptions = {},
): Tensor {
  checkOptions('tensorStridedSliceUpdate', options, ...MASKS, 'broadcast');
  const attrs = { ...maskAttrs(options), _exact_shape: options.broadcast ? undefined : true };
  return runOp('TensorStridedSliceUpdate', [x, begin, end, strides, value], attrs, options.name);
}
