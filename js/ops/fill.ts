// Functions that make a tensor from a few numbers.

import { runOp, type NameOption, type Operand } from '../dispatch.js';
import type { DType } from '../dtype.js';
import { isTensorLike } from '../operand.js';
import type { Tensor } from '../tensor.js';
import { checkOptions, dtypeOf } from './arguments.js';
import { shape } from './shape.js';

/** Options of the functions that make a tensor of a chosen dtype. */
export interface FillOptions extends NameOption {
  /** The result's dtype. Each function says what the default is. */
  dtype?: DType;
}

/**
 * A tensor of shape `dims` whose every element is the scalar `value`, by default of its dtype.
 *
 * @example
 * tl.fill([2, 3], 9); // [[9, 9, 9], [9, 9, 9]]
 */
export function fill(dims: Operand, value: Operand, options: FillOptions = {}): Tensor {
  const { dtype, name } = checkOptions('fill', options, 'dtype');
  return runOp('Fill', [dims, value], { T: dtype }, name);
}

/** Zero or one as a plain value of `dtype`. The zero of strings is the empty string. */
function unit(value: 0 | 1, dtype: DType): Operand {
  if (dtype === 'bool') return value === 1;
  return dtype === 'string' && value === 0 ? '' : value;
}

function fillLike(x: Operand, value: 0 | 1, { dtype, name }: FillOptions): Tensor {
  name ??= value === 0 ? 'zeros_like' : 'ones_like';
  if (dtype === undefined || dtype === dtypeOf(x)) {
    return runOp(value === 0 ? 'ZerosLike' : 'OnesLike', [x], undefined, name);
  }
  const dims = shape(x);
  try {
    return fill(dims, unit(value, dtype), { dtype, name });
  } finally {
    if (!dims.isSymbolic) dims.dispose();
  }
}

/** Zeros in the shape of `x`, and by default in its dtype. */
export function zerosLike(x: Operand, options: FillOptions = {}): Tensor {
  return fillLike(x, 0, checkOptions('zerosLike', options, 'dtype'));
}

/** Ones in the shape of `x`, and by default in its dtype. */
export function onesLike(x: Operand, options: FillOptions = {}): Tensor {
  return fillLike(x, 1, checkOptions('onesLike', options, 'dtype'));
}

/** Options of {@link range}. */
export interface RangeOptions extends FillOptions {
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
  return runOp('Range', inputs, { Tidx: dtype ?? dtypeOf(...inputs) }, name);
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
  options: FillOptions = {},
): Tensor {
  const { dtype, name = 'linspace' } = checkOptions('linspace', options, 'dtype');
  const T = dtype ?? [start, stop].find(isTensorLike)?.dtype ?? 'float32';
  return runOp('LinSpace', [start, stop, num], { T }, name);
}

/** Options of {@link oneHot}. */
export interface OneHotOptions extends FillOptions {
  /** The value at each index. The default is 1, or `true`. */
  onValue?: Operand;
  /** The value elsewhere. The default is 0, or `false`. */
  offValue?: Operand;
  /** Where the new axis goes. The default, -1, puts it last. */
  axis?: number;
}

/**
 * Turns each index into a vector of length `depth` that is on at that index only; one outside
 * `[0, depth)` is off everywhere. The dtype is that of the values given, or else `float32`.
 *
 * @example
 * tl.oneHot([2, 0], 3); // [[0, 0, 1], [1, 0, 0]]
 */
export function oneHot(indices: Operand, depth: Operand, options: OneHotOptions = {}): Tensor {
  checkOptions('oneHot', options, 'onValue', 'offValue', 'axis', 'dtype');
  const { onValue, offValue, axis, dtype, name = 'one_hot' } = options;
  const given = [onValue, offValue].filter((value) => value !== undefined);
  const T = dtype ?? (given.length > 0 ? dtypeOf(...given) : 'float32');
  const inputs = [indices, depth, onValue ?? unit(1, T), offValue ?? unit(0, T)];
  return runOp('OneHot', inputs, { T, axis }, name);
}
