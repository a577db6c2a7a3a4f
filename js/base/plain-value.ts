// Plain JavaScript values that stand for tensors, and the dtypes that suit them.

import type { DataTypeName, DType } from './dtype.js';
import { invalidArgument } from './errors.js';
import { MAX_RANK } from './shape.js';
import { dtypeOfArray, isTypedArray, type TypedArray } from './typed-arrays.js';
import { needsFloat64 } from './whole-numbers.js';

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
  /** The first whole number that float32 must not round, outside of typed arrays. */
  wholeNumber?: number;
  /** The typed arrays that are not of float32, searched only if their own dtype will not do. */
  typedArrays?: TypedArray[];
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

function noteNumber(value: number, summary: Summary): void {
  if (summary.wholeNumber === undefined && needsFloat64(value)) summary.wholeNumber = value;
}

function noteLeaf(leaf: unknown, summary: Summary): void {
  const natural = naturalDType(leaf);
  summary.naturalDType ??= natural;
  if (natural === 'float32') return;
  if (typeof leaf === 'bigint') {
    noteNumber(Number(leaf), summary);
  } else if (isTypedArray(leaf)) {
    (summary.typedArrays ??= []).push(leaf);
  } else if (isComplex(leaf)) {
    noteNumber(leaf.re, summary);
    noteNumber(leaf.im, summary);
  }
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
    noteNumber(value, summary);
  } else if (Array.isArray(value)) {
    requireDepth(depth);
    for (const item of value) summarize(item, dtypeOfTensor, summary, depth + 1);
  } else {
    const dtype = dtypeOfTensor?.(value);
    if (dtype) summary.tensorDType ??= dtype;
    else noteLeaf(value, summary);
  }
  return summary;
}

/** The first whole number that float32 must not round, wherever it is. */
function findWholeNumber({ wholeNumber, typedArrays = [] }: Summary): number | bigint | undefined {
  if (wholeNumber !== undefined) return wholeNumber;
  for (const items of typedArrays) {
    if (items.BYTES_PER_ELEMENT < 4) continue;
    for (const item of items) if (needsFloat64(Number(item))) return item;
  }
  return undefined;
}

/** The dtype for values that have to be floats: `float32`, unless that changes a whole number. */
export function floatDType(summary: Summary): DType {
  return findWholeNumber(summary) === undefined ? 'float32' : 'float64';
}

/** The dtype that `tensor()` infers: numbers are floats. */
export function tensorDType(summary: Summary): DType {
  const { naturalDType } = summary;
  if (naturalDType === 'complex64' && summary.wholeNumber !== undefined) return 'complex128';
  return naturalDType ?? floatDType(summary);
}

/** The dtype that TensorFlow infers: whole numbers are `int32`, or `int64` if they need it. */
export function constantDType(summary: Summary): DType {
  const { naturalDType, numbers } = summary;
  const isWhole = !naturalDType && (numbers === 'int32' || numbers === 'int64');
  return isWhole ? numbers : tensorDType(summary);
}

/** Whether its floats have no more digits than float32's. */
export const isNarrowFloat = (dtype: DataTypeName) => /^(b?float16|float32|complex64)$/.test(dtype);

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
  const natural = summary.naturalDType && tensorDType(summary);
  if (natural && (natural === 'string' || natural === 'bool' || isAllowed(natural))) return natural;
  const preferred: DataTypeName[] = ['float32', 'float64', 'int32', 'int64', ...(allowed ?? [])];
  const candidates = (defaultType ? [defaultType, ...preferred] : preferred).filter(isAllowed);
  const whole = findWholeNumber(summary);
  const exact = candidates.filter((dtype) => whole === undefined || !isNarrowFloat(dtype));
  if (whole !== undefined && exact.length === 0) {
    throw invalidArgument(
      `The op takes ${candidates[0]}, which would round ${whole}. To allow that, pass ` +
        `tl.tensor(value, { dtype: '${candidates[0]}' })`,
    );
  }
  // If none fits, converting to the first says which value is at fault.
  return (exact.find((dtype) => holdsNumbers(dtype, summary)) ?? exact[0]) as DType;
}
