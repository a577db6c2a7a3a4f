// Functions that report a tensor's shape, check it, or view the same elements in another.

import { applyOp, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import type { Shape, Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';

/** Options of the functions that return sizes. */
export interface SizeOptions extends NameOption {
  /** The result's dtype. The default is `int32`. */
  outType?: 'int32' | 'int64';
}

/** A tensor with the same contents. In a graph, it gives them a name or control dependencies. */
export function identity(x: Operand, options: NameOption = {}): Tensor {
  return runOp('Identity', [x], undefined, checkOptions('identity', options).name);
}

/**
 * The shape of `x` as a vector. In a graph it has the dimensions that `x.shape` does not know yet.
 *
 * @example
 * const flat = tl.reshape(x, [tl.shape(x).slice('0'), -1]);
 */
export function shape(x: Operand, options: SizeOptions = {}): Tensor {
  const { outType, name } = checkOptions('shape', options, 'outType');
  return runOp('Shape', [x], { out_type: outType }, name);
}

/** The shapes of several tensors of one dtype. */
export function shapeN(xs: readonly Operand[], options: SizeOptions = {}): Tensor[] {
  const { outType, name } = checkOptions('shapeN', options, 'outType');
  return applyOp('ShapeN', [xs], { out_type: outType }, name);
}

/** The number of elements in `x`, as a scalar. */
export function size(x: Operand, options: SizeOptions = {}): Tensor {
  const { outType, name } = checkOptions('size', options, 'outType');
  return runOp('Size', [x], { out_type: outType }, name);
}

/** The number of axes of `x`, as an `int32` scalar. */
export function rank(x: Operand, options: NameOption = {}): Tensor {
  return runOp('Rank', [x], undefined, checkOptions('rank', options).name);
}

/**
 * `x`, checked to have the `expected` shape, in which `null` matches any size. In a graph, the
 * result's static shape gains what `expected` says.
 */
export function ensureShape(
  x: Operand,
  expected: Readonly<Shape>,
  options: NameOption = {},
): Tensor {
  return runOp('EnsureShape', [x], { shape: expected }, checkOptions('ensureShape', options).name);
}

/** The shape to which two shape vectors broadcast. */
export function broadcastDynamicShape(a: Operand, b: Operand, options: NameOption = {}): Tensor {
  const { name } = checkOptions('broadcastDynamicShape', options);
  return runOp('BroadcastArgs', [a, b], undefined, name);
}

/**
 * The elements of `x`, in the same order, in another shape. One size may be -1, for whatever keeps
 * the number of elements. Nothing is copied.
 *
 * @example
 * tl.reshape([1, 2, 3, 4, 5, 6], [-1, 3]); // [[1, 2, 3], [4, 5, 6]]
 */
export function reshape(x: Operand, newShape: Operand, options: NameOption = {}): Tensor {
  return runOp('Reshape', [x, newShape], undefined, checkOptions('reshape', options).name);
}

/** `x` with a new axis of size 1, at position `axis` of the result; -1 puts it last. */
export function expandDims(x: Operand, axis: Operand, options: NameOption = {}): Tensor {
  return runOp('ExpandDims', [x, axis], undefined, checkOptions('expandDims', options).name);
}

/** Options of {@link squeeze}. */
export interface SqueezeOptions extends NameOption {
  /** The axes to remove, which must have size 1. The default is all that have. */
  axis?: number | readonly number[];
}

/** `x` without axes of size 1. */
export function squeeze(x: Operand, options: SqueezeOptions = {}): Tensor {
  const { axis, name } = checkOptions('squeeze', options, 'axis');
  return runOp('Squeeze', [x], { squeeze_dims: typeof axis === 'number' ? [axis] : axis }, name);
}

/**
 * The bytes of `x` read as `dtype`. A narrower one adds a last axis, and a wider one removes it.
 *
 * @example
 * tl.bitcast(tl.tensor([1]), 'int32'); // [1065353216]
 */
export function bitcast(x: Operand, dtype: DType, options: NameOption = {}): Tensor {
  return runOp('Bitcast', [x], { type: dtype }, checkOptions('bitcast', options).name);
}
