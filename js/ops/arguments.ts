// What op functions need to know of their arguments before they choose an op.

import type { NameOption } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { isTensorLike, summarizeOperand, toTensor, type Operand } from '../values/operand.js';
import { floatDType, tensorDType } from '../base/plain-value.js';
import type { Shape, Tensor } from '../values/tensor.js';

/** The name in the options of a function that takes no other. */
export function nameOption(caller: string, options: NameOption | undefined): string | undefined {
  return options === undefined ? undefined : checkOptions(caller, options).name;
}

/** The shape that an operand already shows. Ragged arrays are refused when they are converted. */
export function shapeOf(value: Operand | undefined): Shape {
  if (isTensorLike(value)) return value.shape;
  if (ArrayBuffer.isView(value)) return [(value as Uint8Array).length];
  if (!Array.isArray(value)) return [];
  const inner = shapeOf((value as readonly Operand[])[0]);
  return inner && [value.length, ...inner];
}

/** The dtype that operands share: a tensor's among them, or else the one `tensor` would infer. */
export function dtypeOf(...values: Operand[]): DType {
  const summary = summarizeOperand(values);
  return summary.tensorDType ?? tensorDType(summary);
}

/** An operand as a tensor. A plain value takes the dtype of a tensor among `others`, or a float's. */
export function floatOperand(value: Operand, what: string, ...others: Operand[]): Tensor {
  const summary = summarizeOperand([value, others]);
  return toTensor(value, summary.tensorDType ?? floatDType(summary), what);
}

/** The dtype of the parts of a complex dtype; undefined for any other. */
export function partDType(dtype: DType): DType | undefined {
  if (dtype === 'complex64') return 'float32';
  return dtype === 'complex128' ? 'float64' : undefined;
}

/** The complex dtype as precise as `dtype`. */
export function complexDType(dtype: DType): DType {
  return dtype === 'float64' || dtype === 'complex128' ? 'complex128' : 'complex64';
}

/** An operand as a tensor of indices: `int32` if it is plain numbers, even if there are none. */
export function indexOperand(value: Operand, what: string): Tensor {
  const dtype = dtypeOf(value);
  return toTensor(value, dtype === 'int64' ? dtype : 'int32', what);
}

/** Throws unless the option `what` has one of the `allowed` values. */
export function requireOneOf(what: string, value: unknown, allowed: readonly unknown[]): void {
  if (allowed.includes(value)) return;
  const listed = allowed.map(describeValue).join(', ');
  throw invalidArgument(`${what} must be one of ${listed}, but is ${describeValue(value)}`);
}
