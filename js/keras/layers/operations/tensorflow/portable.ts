// TensorFlow's functions are written with Keras 3's ops where they can be. Such a function computes
// when it is given tensors, and gives its translation for a `.keras` file when given stand-ins.

import type { DType } from '../../../../base/dtype.js';
import { leavesOf } from '../../../../trace/nest.js';
import { Tensor } from '../../../../values/tensor.js';
import { KerasTensor } from '../../../engine/keras-tensor.js';
import { namesOf, op } from '../definition.js';
import { applyKerasOp } from '../keras-operation.js';
import { findKerasOp, type KerasOps } from '../keras/table.js';
import { dtypeNamed, asTensor, type Value } from '../values.js';

export type KerasClass = keyof KerasOps;

/** Applies one of Keras 3's ops to its inputs and then its settings, in order. */
export function keras<Out = Tensor>(className: KerasClass, ...args: unknown[]): Out {
  const found = findKerasOp(className)!;
  const given = Object.fromEntries(args.map((each, index) => [namesOf(found)[index], each]));
  return applyKerasOp(found, given) as Out;
}

export const converted = (x: Tensor, dtype: DType | null) =>
  dtype === null || dtypeNamed(dtype) === x.dtype ? x : keras('Cast', x, dtypeNamed(dtype));

const hasDType = (value: unknown) => value instanceof Tensor || value instanceof KerasTensor;

/** In TensorFlow, constants take the dtype of the tensors beside them. */
export function alike(...values: Value[]): Tensor[] {
  const { dtype } = (leavesOf(values).find(hasDType) ?? asTensor(values[0])) as Tensor;
  return values.map((value) => (hasDType(value) ? (value as Tensor) : asTensor(value, dtype)));
}

export const unary = (className: KerasClass) => op('x', {}, (x: Tensor) => keras(className, x));

export const pairwise = (compute: (x: Tensor, y: Tensor) => Tensor, inputs = 'x! y!') =>
  op(inputs, {}, (x: Value, y: Value) => compute(...(alike(x, y) as [Tensor, Tensor])));

export const binary = (className: KerasClass, inputs?: string) =>
  pairwise((x, y) => keras(className, x, y), inputs);
