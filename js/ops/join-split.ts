// Functions that join tensors into one, or take one apart.

import { applyOp, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import { formatShape, type Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { shapeOf } from './arguments.js';
import { identity } from './shape.js';

/**
 * Joins tensors along an axis that they have. Their other dimensions must agree.
 *
 * @example
 * tl.concat([[[1], [2]], [[3], [4]]], 1); // [[1, 3], [2, 4]]
 */
export function concat(
  values: readonly Operand[],
  axis: Operand,
  options: NameOption = {},
): Tensor {
  const { name = 'concat' } = checkOptions('concat', options);
  if (Array.isArray(values) && values.length === 1) return identity(values[0] as Operand, { name });
  return runOp('ConcatV2', [values, axis], undefined, name);
}

/** Options of {@link stack}. */
export interface StackOptions extends NameOption {
  /** The position of the new axis in the result. The default is 0. */
  axis?: number;
}

/**
 * Joins tensors of one shape along a new axis.
 *
 * @example
 * tl.stack([[1, 2], [3, 4]], { axis: 1 }); // [[1, 3], [2, 4]]
 */
export function stack(values: readonly Operand[], options: StackOptions = {}): Tensor {
  const { axis, name = 'stack' } = checkOptions('stack', options, 'axis');
  return runOp('Pack', [values], { axis }, name);
}

/** Options of {@link unstack}. */
export interface UnstackOptions extends NameOption {
  /** The axis to take apart. The default is 0. */
  axis?: number;
  /** The number of results, needed only where a graph's static shapes do not tell. */
  num?: number;
}

/** The size of an axis, on which the number of an op's outputs depends. */
function countAlong(caller: string, value: Operand, axis: number): number {
  const shape = shapeOf(value);
  const count = shape?.at(axis);
  if (typeof count === 'number') return count;
  const problem = `${caller} needs the size of axis ${axis}, but the shape is ${formatShape(shape)}`;
  throw invalidArgument(count === undefined && shape ? problem : `${problem}; pass { num }`);
}

/** The slices of `value` along an axis, each without that axis: the inverse of {@link stack}. */
export function unstack(value: Operand, options: UnstackOptions = {}): Tensor[] {
  const { axis = 0, num, name = 'unstack' } = checkOptions('unstack', options, 'axis', 'num');
  return applyOp('Unpack', [value], { axis, num: num ?? countAlong('unstack', value, axis) }, name);
}

/** Options of {@link split}. */
export interface SplitOptions extends NameOption {
  /** The axis to cut. The default is 0. */
  axis?: Operand;
  /** The number of results, needed only where a graph's static shapes do not tell. */
  num?: number;
}

/**
 * Cuts `value` into a number of equal parts, or into parts of given sizes, of which one may be -1
 * for the rest.
 *
 * @example
 * tl.split([1, 2, 3, 4], 2); // [1, 2] and [3, 4]
 * tl.split([1, 2, 3, 4], [1, -1]); // [1] and [2, 3, 4]
 */
export function split(value: Operand, numOrSizes: Operand, options: SplitOptions = {}): Tensor[] {
  const { axis = 0, num, name = 'split' } = checkOptions('split', options, 'axis', 'num');
  if (typeof numOrSizes === 'number') {
    return applyOp('Split', [axis, value], { num_split: numOrSizes }, name);
  }
  const attrs = { num_split: num ?? countAlong('split', numOrSizes, 0) };
  return applyOp('SplitV', [value, numOrSizes, axis], attrs, name);
}

/**
 * Deals the slices of `data` out to `numPartitions` tensors, in order, as `partitions` says.
 *
 * @example
 * tl.dynamicPartition([10, 20, 30], [1, 0, 1], 2); // [20] and [10, 30]
 */
export function dynamicPartition(
  data: Operand,
  partitions: Operand,
  numPartitions: number,
  options: NameOption = {},
): Tensor[] {
  const { name } = checkOptions('dynamicPartition', options);
  return applyOp('DynamicPartition', [data, partitions], { num_partitions: numPartitions }, name);
}

/**
 * Merges tensors so that `result[indices[m][i]] = data[m][i]`. The last of a repeated index wins.
 *
 * @example
 * tl.dynamicStitch([[1], [0, 2]], [[20], [10, 30]]); // [10, 20, 30]
 */
export function dynamicStitch(
  indices: readonly Operand[],
  data: readonly Operand[],
  options: NameOption = {},
): Tensor {
  const { name } = checkOptions('dynamicStitch', options);
  return runOp('DynamicStitch', [indices, data], undefined, name);
}
