// The dtype that Keras 3 gives to operands of different dtypes.

import type { DType } from '../../../base/dtype.js';
import { invalidArgument } from '../../../base/errors.js';
import { Tensor } from '../../../values/tensor.js';
import { asDType } from '../precision.js';
import { asTensor, WholeFloat, type Value } from './values.js';

/** `int` and `float` are Python's numbers, which take on the width of the other operand. */
export type Kind = DType | 'int' | 'float';

/** The next wider kinds. Each comes before all that are wider than it. */
const WIDER: Partial<Record<Kind, Kind[]>> = {
  bool: ['int'],
  int: ['uint8', 'int8'],
  uint8: ['uint16', 'int16'],
  int8: ['int16'],
  uint16: ['uint32', 'int32'],
  int16: ['int32'],
  uint32: ['uint64', 'int64'],
  int32: ['int64'],
  uint64: ['float'],
  int64: ['float'],
  float: ['float16', 'bfloat16'],
  float16: ['float32'],
  bfloat16: ['float32'],
  float32: ['float64', 'complex64'],
  float64: ['complex128'],
  complex64: ['complex128'],
  complex128: [],
};

const holds = (wide: Kind, narrow: Kind): boolean =>
  wide === narrow || (WIDER[narrow] ?? []).some((next) => holds(wide, next));

export function resultType(...kinds: Kind[]): DType {
  const candidates = [kinds[0], ...(Object.keys(WIDER) as Kind[])];
  const kind = candidates.find((wide) => kinds.every((each) => holds(wide, each)));
  if (!kind) throw invalidArgument(`It cannot combine ${kinds.join(' and ')}`);
  return kind === 'int' || kind === 'float' ? `${kind}32` : kind;
}

/** Gives the operands one dtype, which also holds `atLeast`. A lone number counts as Python's. */
export function promote(values: readonly Value[], ...atLeast: Kind[]): Tensor[] {
  const isNumber = (value: Value) => typeof value === 'number' || value instanceof WholeFloat;
  const operands = values.map((value) => (isNumber(value) ? value : asTensor(value)));
  const kindOf = (operand: Value): Kind =>
    operand instanceof Tensor ? operand.dtype : Number.isSafeInteger(operand) ? 'int' : 'float';
  const dtype = resultType(...operands.map(kindOf), ...atLeast);
  return operands.map((operand) => asTensor(operand, dtype));
}

/** Integers and booleans become `float32`. */
export const floating = (x: Tensor) => asDType(x, resultType(x.dtype, 'float'));

export const isExact = ({ dtype }: Tensor) => /int|bool/.test(dtype);

/** Booleans become `int32`. */
export const numeric = (x: Tensor) => (x.dtype === 'bool' ? asDType(x, 'int32') : x);

/** In a dtype that has room for a sum. */
export function summable(x: Tensor): Tensor {
  if (/^(bool|int8|int16)$/.test(x.dtype)) return asDType(x, 'int32');
  return /^uint(8|16)$/.test(x.dtype) ? asDType(x, 'uint32') : x;
}

/** Computes in at least `float32`, and gives floats their own dtype back. */
export function inFullPrecision(x: Tensor, compute: (wide: Tensor) => Tensor): Tensor {
  return asDType(compute(asDType(x, resultType(x.dtype, 'float32'))), resultType(x.dtype, 'float'));
}
