// The one place where something that stands for a tensor becomes one.

import { runOp } from './dispatch.js';
import type { DType } from '../base/dtype.js';
import { Convertible } from './convertible.js';
import { constantDType, summarize, type PlainValue, type Summary } from '../base/plain-value.js';
import { tensorFromPlain } from './tensor-encode.js';
import { Tensor } from './tensor.js';

/** An object that has a dtype and a shape of its own, and that ops accept as a tensor. */
export type TensorLike = Tensor | Convertible;

/** What an op accepts for a tensor. Arrays that hold tensors are stacked. */
export type Operand = TensorLike | PlainValue | readonly Operand[];

/** Whether `value` has a dtype of its own, where a plain value takes the one that is needed. */
export function isTensorLike(value: unknown): value is TensorLike {
  return value instanceof Tensor || value instanceof Convertible;
}

/** What is in an operand, as far as choosing a dtype goes. */
export function summarizeOperand(value: unknown, into?: Summary): Summary {
  return summarize(value, (leaf) => (isTensorLike(leaf) ? leaf.dtype : undefined), into);
}

function holdsTensor(value: unknown): value is readonly Operand[] {
  return (
    Array.isArray(value) &&
    value.some((item) => typeof item === 'object') &&
    summarizeOperand(value).tensorDType !== undefined
  );
}

/**
 * `value` as a tensor: itself if it is one, and otherwise a new one, which the caller owns. A plain
 * value gives an eager tensor even in a graph, of `dtype` or else of the one `constant` would infer.
 * A value that has a dtype keeps it. `what` names the value in errors.
 */
export function toTensor(value: Operand, dtype: DType | undefined, what: string): Tensor {
  if (value instanceof Tensor) return value;
  if (value instanceof Convertible) return value.toTensorFor(what);
  if (holdsTensor(value)) return runOp('Pack', [value], undefined, 'packed');
  return tensorFromPlain(value, dtype ?? constantDType(summarizeOperand(value)), undefined, what);
}
