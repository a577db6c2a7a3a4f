// Choosing elements by a mask or by membership, and making masks.

import { applyOp, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { DTypeOptions } from './creation.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, indexOperand, nameOption } from './arguments.js';
import { range } from './fill.js';
import { gather } from './gather.js';
import { concat } from './join-split.js';
import { maximum } from './math-arithmetic.js';
import { cast } from './math-functions.js';
import { less, where } from './math-logic.js';
import { reduceMax } from './reductions.js';
import { ensureShape, expandDims, reshape, shape, size } from './shape.js';
import type { UniqueOptions } from './unique.js';

/** Options of {@link booleanMask}. */
export interface BooleanMaskOptions extends NameOption {
  /** The axis of `x` at which the mask's axes start. The default is 0. */
  axis?: number;
}

/**
 * The slices of `x` where `mask` is true. The axes that the mask covers become one.
 *
 * @example
 * tl.booleanMask([[1, 2], [3, 4], [5, 6]], [true, false, true]); // [[1, 2], [5, 6]]
 */
export function booleanMask(x: Operand, mask: Operand, options: BooleanMaskOptions = {}): Tensor {
  const { axis = 0, name = 'boolean_mask' } = checkOptions('booleanMask', options, 'axis');
  if (!Number.isInteger(axis) || axis < 0) {
    throw invalidArgument(`axis must be a whole number from 0, but is ${describeValue(axis)}`);
  }
  return tidy(() => {
    const data = toTensor(x, dtypeOf(x), 'x');
    const flags = toTensor(mask, 'bool', 'mask');
    if (!flags.shape?.length) throw invalidArgument('mask must have a known rank of at least 1');
    const end = axis + flags.shape.length;
    const covered = data.shape && data.shape.slice(axis, end);
    const picked = reshape(where(reshape(ensureShape(flags, covered), [-1])), [-1]);
    // Reshape refuses a mask whose size is wrong, also where that shows only in a run.
    const dims = shape(data);
    const merged = concat([dims.slice(`:${axis}`), [size(flags)], dims.slice(`${end}:`)], 0);
    const isKnownVector = covered?.length === 1 && covered[0] !== null;
    return gather(isKnownVector ? data : reshape(data, merged), picked, { axis, name });
  });
}

/** Options of {@link sequenceMask}. */
export interface SequenceMaskOptions extends DTypeOptions {
  /** The size of the new last axis. The default is the greatest length. */
  maxlen?: Operand;
}

/**
 * For each length, a vector whose first that many elements are on. It is `bool` by default.
 *
 * @example
 * tl.sequenceMask([1, 2], { maxlen: 3 }); // [[true, false, false], [true, true, false]]
 */
export function sequenceMask(lengths: Operand, options: SequenceMaskOptions = {}): Tensor {
  checkOptions('sequenceMask', options, 'maxlen', 'dtype');
  const { maxlen, dtype = 'bool', name } = options;
  return tidy(() => {
    const ends = indexOperand(lengths, 'lengths');
    const positions = cast(range(maxlen ?? maximum(reduceMax(ends), 0)), ends.dtype);
    return cast(less(positions, expandDims(ends, -1)), dtype, { name });
  });
}

/**
 * The elements `out` of the vector `x` that are not in `y`, in order, and their positions `idx`.
 *
 * @example
 * const { out, idx } = tl.setDiff1d([5, 6, 7, 5], [6]); // [5, 7, 5] and [0, 2, 3]
 */
export function setDiff1d(
  x: Operand,
  y: Operand,
  options: UniqueOptions = {},
): { out: Tensor; idx: Tensor } {
  const { outIdx, name } = checkOptions('setDiff1d', options, 'outIdx');
  const [out, idx] = applyOp('ListDiff', [x, y], { out_idx: outIdx }, name);
  return { out, idx };
}

/**
 * The coordinates in a tensor of shape `dims` of row-major `indices`, with one row for each axis.
 *
 * @example
 * tl.unravelIndex([2, 5], [3, 3]); // [[0, 1], [2, 2]]
 */
export function unravelIndex(indices: Operand, dims: Operand, options?: NameOption): Tensor {
  return runOp('UnravelIndex', [indices, dims], undefined, nameOption('unravelIndex', options));
}
