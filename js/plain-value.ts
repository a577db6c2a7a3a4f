// Plain JavaScript values that stand for tensors, and the dtypes that suit them.

import type { DataTypeName, DType } from './dtype.js';
import { invalidArgument } from './errors.js';
import { MAX_RANK } from './shape.js';
import { dtypeOfArray, type TypedArray } from './typed-arrays.js';

/** An element of a complex tensor. */
export interface Complex {
  re: number;
  im: number;
}

/** One element. An element of a string tensor may also be given as a `Uint8Array`. */
export type Element = number | bigint | boolean | string | Complex;

/** An element, a typed array, or nested arrays of them. */
export type PlainValue = Element | TypedArray | readonly PlainValue[];

/** What was found in some values. */
export interface Summary {
  /** The dtype of the first tensor. */
  tensorDType?: DType;
  /** The dtype that the first element other than a number, or the first typed array, suggests. */
  naturalDType?: DType;
  /** Of the numbers: `none`, all within `int32`, all within `int64` and exact, or `real`. */
  numbers: 'none' | 'int32' | 'int64' | 'real';
}

export function isComplex(value: unknown): value is Complex {
  const candidate = value as Partial<Complex> | null | undefined;
  return typeof candidate?.re === 'number' && typeof candidate.im === 'number';
}

export function requireDepth(depth: number): void {
  if (depth > MAX_RANK) throw invalidArgument(`Arrays are nested more than ${MAX_RANK} deep`);
}

function naturalDType(leaf: unknown): DType | undefined {
  if (typeof leaf === 'bigint') return 'int64';
  if (typeof leaf === 'boolean') return 'bool';
  if (typeof leaf === 'string') return 'string';
  return dtypeOfArray(leaf) ?? (isComplex(leaf) ? 'complex64' : undefined);
}

/** Adds what `value` holds to `summary`. `dtypeOfTensor` recognises leaves that are tensors. */
export function summarize(
  value: unknown,
  dtypeOfTensor?: (leaf: unknown) => DType | undefined,
  summary: Summary = { numbers: 'none' },
  depth = 0,
): Summary {
  if (typeof value === 'number') {
    if ((value | 0) !== value) {
      summary.numbers =
        summary.numbers !== 'real' && Number.isSafeInteger(value) ? 'int64' : 'real';
    } else if (summary.numbers === 'none') {
      summary.numbers = 'int32';
    }
  } else if (Array.isArray(value)) {
    requireDepth(depth);
    for (const item of value) summarize(item, dtypeOfTensor, summary, depth + 1);
  } else {
    summary.tensorDType ??= dtypeOfTensor?.(value);
    summary.naturalDType ??= naturalDType(value);
  }
  return summary;
}

/** The dtype that `tensor()` infers: numbers are `float32`. */
export function tensorDType(summary: Summary): DType {
  return summary.naturalDType ?? 'float32';
}

/** The dtype that TensorFlow infers: whole numbers are `int32`, or `int64` if they need it. */
export function constantDType({ naturalDType, numbers }: Summary): DType {
  return naturalDType ?? (numbers === 'int32' || numbers === 'int64' ? numbers : 'float32');
}

function holdsNumbers(dtype: DataTypeName, { numbers }: Summary): boolean {
  if (/^(b?float|complex)\d+$/.test(dtype)) return true;
  if (numbers === 'real') return false;
  return (numbers === 'int64' ? /^u?int64$/ : /^u?int\d+$/).test(dtype);
}

/** The dtype for a type attribute that only plain values constrain. */
export function chooseDType(
  summary: Summary,
  defaultType: DataTypeName | undefined,
  allowed: readonly DataTypeName[] | undefined,
): DType {
  const isAllowed = (dtype: DataTypeName) => allowed?.includes(dtype) ?? true;
  const natural = summary.naturalDType;
  if (natural && (natural === 'string' || natural === 'bool' || isAllowed(natural))) return natural;
  const preferred: DataTypeName[] = ['float32', 'int32', 'int64', 'float64', ...(allowed ?? [])];
  const candidates = (defaultType ? [defaultType, ...preferred] : preferred).filter(isAllowed);
  // If none fits, converting to the first says which value is at fault.
  return (candidates.find((dtype) => holdsNumbers(dtype, summary)) ?? candidates[0]) as DType;
}
