// Combining the elements along some axes, and finding where the extremes are.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { summarizeOperand, toTensor } from '../values/operand.js';
import { tensorDType } from '../base/plain-value.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { floatOperand, nameOption } from './arguments.js';
import { add, squaredDifference, sub } from './math-arithmetic.js';
import { real } from './math-complex.js';
import { exp, log, sqrt } from './math-functions.js';
import { isFinite, where } from './math-logic.js';

/** The options of `reduceSum` and the other reductions. */
export interface ReduceOptions extends NameOption {
  /** The axis or axes to reduce; negative ones count from the end. By default, all. */
  axis?: Operand | null;
  /** Whether the reduced axes stay, with size 1. */
  keepDims?: boolean;
}

/** The options of `argMax` and `argMin`. */
export interface ArgExtremeOptions extends NameOption {
  /** The axis to search along; a negative one counts from the end. By default, 0. */
  axis?: Operand;
  /** The dtype of the indices. By default, `int64`, whose elements are bigints. */
  outputType?: 'int32' | 'int64';
}

function allAxes(x: Tensor): Operand {
  const { rank } = x;
  if (rank === null) return runOp('Range', [0, runOp('Rank', [x]), 1]);
  return Int32Array.from({ length: rank }, (_, axis) => axis);
}

function reduce(caller: string, op: string, x: Operand, options: ReduceOptions = {}): Tensor {
  const { axis, keepDims, name } = checkOptions(caller, options, 'axis', 'keepDims');
  const attrs = { keep_dims: keepDims };
  if (axis !== undefined && axis !== null) return runOp(op, [x, axis], attrs, name);
  return tidy(() => {
    const input = toTensor(x, tensorDType(summarizeOperand(x)), 'x');
    const result = runOp(op, [input, allAxes(input)], attrs, name);
    if (result.rank === null && !keepDims) result.setShape([]);
    return result;
  });
}

/**
 * The sum along some axes.
 *
 * @example
 * const x = tl.tensor([[1, 2], [3, 4]]);
 * tl.reduceSum(x); // 10
 * tl.reduceSum(x, { axis: 0 }); // [4, 6]
 * tl.reduceSum(x, { axis: -1, keepDims: true }); // [[3], [7]]
 */
export function reduceSum(x: Operand, options?: ReduceOptions): Tensor {
  return reduce('reduceSum', 'Sum', x, options);
}

/** The mean along some axes. That of integers is an integer, rounded toward zero. */
export function reduceMean(x: Operand, options?: ReduceOptions): Tensor {
  return reduce('reduceMean', 'Mean', x, options);
}

/** The product along some axes. */
export function reduceProd(x: Operand, options?: ReduceOptions): Tensor {
  return reduce('reduceProd', 'Prod', x, options);
}

/** The largest element along some axes; NaN if any is. */
export function reduceMax(x: Operand, options?: ReduceOptions): Tensor {
  return reduce('reduceMax', 'Max', x, options);
}

/** The smallest element along some axes; NaN if any is. */
export function reduceMin(x: Operand, options?: ReduceOptions): Tensor {
  return reduce('reduceMin', 'Min', x, options);
}

/** Whether all the bools along some axes are true. */
export function reduceAll(x: Operand, options?: ReduceOptions): Tensor {
  return reduce('reduceAll', 'All', x, options);
}

/** Whether any of the bools along some axes is true. */
export function reduceAny(x: Operand, options?: ReduceOptions): Tensor {
  return reduce('reduceAny', 'Any', x, options);
}

/** The square root of the sum of squared magnitudes along some axes. */
export function reduceEuclideanNorm(x: Operand, options?: ReduceOptions): Tensor {
  return reduce('reduceEuclideanNorm', 'EuclideanNorm', x, options);
}

/** `log(reduceSum(exp(x)))`, without overflow or underflow. */
export function reduceLogSumExp(x: Operand, options: ReduceOptions = {}): Tensor {
  const { axis, keepDims, name } = checkOptions('reduceLogSumExp', options, 'axis', 'keepDims');
  return tidy(() => {
    const input = floatOperand(x, 'x');
    const largest = reduceMax(runOp('StopGradient', [input]), { axis, keepDims: true });
    const shift = where(isFinite(largest), largest, 0);
    const shifted = log(reduceSum(exp(sub(input, shift)), { axis, keepDims }));
    return add(shifted, keepDims ? shift : reduceSum(shift, { axis }), { name });
  });
}

/** The mean squared distance from the mean along some axes. */
export function reduceVariance(x: Operand, options: ReduceOptions = {}): Tensor {
  const { axis, keepDims, name } = checkOptions('reduceVariance', options, 'axis', 'keepDims');
  return tidy(() => {
    const input = floatOperand(x, 'x');
    if (input.dtype.includes('int')) {
      throw invalidArgument(`A variance needs floats or complex numbers, but x is ${input.dtype}`);
    }
    const squares = squaredDifference(input, reduceMean(input, { axis, keepDims: true }));
    return reduceMean(real(squares), { axis, keepDims, name });
  });
}

/** The standard deviation along some axes: the root of `reduceVariance`. */
export function reduceStd(x: Operand, options: ReduceOptions = {}): Tensor {
  const { axis, keepDims, name } = checkOptions('reduceStd', options, 'axis', 'keepDims');
  return tidy(() => sqrt(reduceVariance(x, { axis, keepDims }), { name }));
}

/** Half the sum of the squares of all elements. */
export function l2Loss(x: Operand, options?: NameOption): Tensor {
  return runOp('L2Loss', [x], undefined, nameOption('l2Loss', options));
}

/**
 * The index of the largest element along one axis; of equal ones, the first.
 *
 * @example
 * tl.argMax([[1, 9, 3]], { axis: -1, outputType: 'int32' }); // [1]
 */
export function argMax(x: Operand, options: ArgExtremeOptions = {}): Tensor {
  const { axis = 0, outputType, name } = checkOptions('argMax', options, 'axis', 'outputType');
  return runOp('ArgMax', [x, axis], { output_type: outputType }, name);
}

/** The index of the smallest element along one axis; of equal ones, the first. */
export function argMin(x: Operand, options: ArgExtremeOptions = {}): Tensor {
  const { axis = 0, outputType, name } = checkOptions('argMin', options, 'axis', 'outputType');
  return runOp('ArgMin', [x, axis], { output_type: outputType }, name);
}
