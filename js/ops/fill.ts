// Functions that make a tensor from a few numbers.

import { ones, zeros, type DTypeOptions } from './creation.js';
import { runOp, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import { isTensorLike, summarizeOperand } from '../values/operand.js';
import { constantDType } from '../base/plain-value.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf } from './arguments.js';
import { shape } from './shape.js';

/**
 * A tensor of shape `dims` whose every element is the scalar `value`, by default of its dtype.
 *
 * @example
 * tl.fill([2, 3], 9); // [[9, 9, 9], [9, 9, 9]]
 */
export function fill(dims: Operand, value: Operand, options: DTypeOptions = {}): Tensor {
  const { dtype, name } = checkOptions('fill', options, 'dtype');
  return runOp('Fill', [dims, value], { T: dtype }, name);
}

function fillLike(x: Operand, value: 0 | 1, { dtype, name }: DTypeOptions): Tensor {
  name ??= value === 0 ? 'zeros_like' : 'ones_like';
  if (dtype === undefined || dtype === dtypeOf(x)) {
    return runOp(value === 0 ? 'ZerosLike' : 'OnesLike', [x], undefined, name);
  }
  const dims = shape(x);
  try {
    return (value === 0 ? zeros : ones)(dims, { dtype, name });
  } finally {
    if (!dims.isSymbolic) dims.dispose();
  }
}

/** Zeros in the shape of `x`, and by default in its dtype. */
export function zerosLike(x: Operand, options: DTypeOptions = {}): Tensor {
  return fillLike(x, 0, checkOptions('zerosLike', options, 'dtype'));
}

/** Ones in the shape of `x`, and by default in its dtype. */
export function onesLike(x: Operand, options: DTypeOptions = {}): Tensor {
  return fillLike(x, 1, checkOptions('onesLike', options, 'dtype'));
}

/** Options of {@link range}. */
export interface RangeOptions extends DTypeOptions {
  /** The step, which may be negative. The default is 1. */
  delta?: Operand;
}

/**
 * The vector from `start`, or 0, up to but not including `limit`. Whole numbers give `int32`, and
 * others `float32`.
 *
 * @example
 * tl.range(3); // [0, 1, 2]
 * tl.range(3, 1, { delta: -0.5 }); // [3, 2.5, 2, 1.5]
 */
export function range(limit: Operand, options?: RangeOptions): Tensor;
export function range(start: Operand, limit: Operand, options?: RangeOptions): Tensor;
export function range(
  first: Operand,
  second?: Operand | RangeOptions,
  options: RangeOptions = {},
): Tensor {
  if (second === undefined) return range(0, first, options);
  if (typeof second === 'object' && !isTensorLike(second) && !Array.isArray(second)) {
    return range(0, first, second as RangeOptions);
  }
  const { delta = 1, dtype, name = 'range' } = checkOptions('range', options, 'delta', 'dtype');
  const inputs = [first, second as Operand, delta];
  const summary = summarizeOperand(inputs);
  const Tidx = dtype ?? summary.tensorDType ?? constantDType(summary);
  return runOp('Range', inputs, { Tidx }, name);
}

/**
 * `num` evenly spaced values from the scalar `start` to the scalar `stop`, both included. Plain
 * numbers give `float32`.
 *
 * @example
 * tl.linspace(10, 12, 3); // [10, 11, 12]
 */
export function linspace(
  start: Operand,
  stop: Operand,
  num: Operand,
  options: DTypeOptions = {},
): Tensor {
  const { dtype, name = 'linspace' } = checkOptions('linspace', options, 'dtype');
  return runOp('LinSpace', [start, stop, num], { T: dtype }, name);
}

/** Options of {@link oneHot}. */
export interface OneHotOptions extends DTypeOptions {
  /** The value at each index. The default is 1, or `true`. */
  onValue?: Operand;
  /** The value elsewhere. The default is 0, or `false`. */
  offValue?: Operand;
  /** Where the new axis goes. The default, -1, puts it last. */
  axis?: number;
}

/**
 * Turns each index into a vector of length `depth` that is on at that index only; one outside
 * `[0, depth)` is off everywhere. Plain numbers give `float32`.
 *
 * @example
 * tl.oneHot([2, 0], 3); // [[0, 0, 1], [1, 0, 0]]
 */
export function oneHot(indices: Operand, depth: Operand, options: OneHotOptions = {}): Tensor {
  checkOptions('oneHot', options, 'onValue', 'offValue', 'axis', 'dtype');
  const { onValue, offValue, axis, dtype, name = 'one_hot' } = options;
  const given = [onValue, offValue].filter((value) => value !== undefined);
  const T = dtype ?? dtypeOf(...given);
  const inputs = [indices, depth, onValue ?? 1, offValue ?? (T === 'string' ? '' : 0)];
  return runOp('OneHot', inputs, { T, axis }, name);
}

/** Options of {@link eye}. */
export interface EyeOptions extends DTypeOptions {
  /** The default is `numRows`. */
  numColumns?: number;
  /** Leading axes along which the matrix is repeated. */
  batchShape?: readonly number[];
}

/**
 * An identity matrix, `float32` by default.
 *
 * @example
 * tl.eye(2, { numColumns: 3 }); // [[1, 0, 0], [0, 1, 0]]
 */
export function eye(numRows: number, options: EyeOptions = {}): Tensor {
  checkOptions('eye', options, 'numColumns', 'batchShape', 'dtype');
  const { numColumns = numRows, batchShape = [], dtype, name = 'eye' } = options;
  return tidy(() => {
    const diagonal = ones([...batchShape, Math.min(numRows, numColumns)], { dtype });
    return runOp('MatrixDiagV3', [diagonal, 0, numRows, numColumns, 0], undefined, name);
  });
}
