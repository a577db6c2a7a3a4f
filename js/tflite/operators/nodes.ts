// Short ways to add the nodes that many operators need.

import type { DType } from '../../base/dtype.js';
import { invalidArgument } from '../../base/errors.js';
import { constant } from '../../ops/creation.js';
import { runOp, type OpInput, type Operand } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';

/** An op with one output and no attributes. */
export const op = (type: string, ...inputs: OpInput[]) => runOp(type, inputs);

export const cast = (x: Tensor, dtype: DType) =>
  x.dtype === dtype ? x : runOp('Cast', [x], { DstT: dtype });

/** TFLite takes any tensor of one element where TensorFlow wants a scalar. */
export const scalar = (x: Tensor) => (x.rank === 0 ? x : op('Reshape', x, []));

export const clamp = (x: Tensor, least: Operand, most: Operand) =>
  op('Minimum', op('Maximum', x, least), most);

export const int32 = (value: number) => constant(value, { dtype: 'int32' });

export function sizeAlong(x: Tensor, axis: number): Tensor {
  const size = x.shape?.[axis];
  return typeof size === 'number' ? int32(size) : gather(op('Shape', x), axis);
}

/** A shape, from sizes that need not all be known. */
export const shapeFrom = (...sizes: (Tensor | number)[]) => runOp('Pack', [sizes], { T: 'int32' });

export const reduce = (type: string, x: Tensor, axes: Operand, keepDims = false) =>
  runOp(type, [x, axes], { keep_dims: keepDims });

export const concat = (parts: Operand[], axis: number) =>
  parts.length === 1 ? op('Identity', parts[0]) : op('ConcatV2', parts, axis);

export const gather = (x: Operand, indices: Operand, axis = 0) => op('GatherV2', x, indices, axis);

export const upTo = (limit: Operand) => runOp('Range', [0, limit, 1], { Tidx: 'int32' });

/** The item for a code in one of the schema's enums. */
export function choose<T>(items: readonly T[], code: number, what: string): T & {} {
  const item = items[code];
  if (item !== undefined && item !== null) return item;
  throw invalidArgument(`Its ${what} is ${code}, which means nothing`);
}

export const paddingOf = (code: number) => choose(['SAME', 'VALID'] as const, code, 'padding');
