// Typed arrays, and how each dtype is laid out in one. Checks work across realms, as under Jest.

import type { DType } from './dtype.js';
import { invalidArgument } from './errors.js';

/** Any array of numbers that a tensor can be made from. */
export type TypedArray =
  | Float32Array
  | Float64Array
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | BigUint64Array;

interface TypedArrayConstructor {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
  new (source: TypedArray): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
}

/** How a fixed-width dtype is stored: each element is `parts` items of an `ArrayType`. */
export interface Layout {
  readonly ArrayType: TypedArrayConstructor;
  readonly parts: number;
}

const layout = (ArrayType: unknown, parts = 1) => ({ ArrayType, parts }) as Layout;

const LAYOUTS = new Map<DType, Layout>([
  ['float16', layout(Uint16Array)],
  ['bfloat16', layout(Uint16Array)],
  ['float32', layout(Float32Array)],
  ['float64', layout(Float64Array)],
  ['int8', layout(Int8Array)],
  ['int16', layout(Int16Array)],
  ['int32', layout(Int32Array)],
  ['int64', layout(BigInt64Array)],
  ['uint8', layout(Uint8Array)],
  ['uint16', layout(Uint16Array)],
  ['uint32', layout(Uint32Array)],
  ['uint64', layout(BigUint64Array)],
  ['bool', layout(Uint8Array)],
  ['complex64', layout(Float32Array, 2)],
  ['complex128', layout(Float64Array, 2)],
]);

const DTYPE_OF_ARRAY = new Map<string, DType>([
  ['Float16Array', 'float16'],
  ['Float32Array', 'float32'],
  ['Float64Array', 'float64'],
  ['Int8Array', 'int8'],
  ['Int16Array', 'int16'],
  ['Int32Array', 'int32'],
  ['BigInt64Array', 'int64'],
  ['Uint8Array', 'uint8'],
  ['Uint8ClampedArray', 'uint8'],
  ['Uint16Array', 'uint16'],
  ['Uint32Array', 'uint32'],
  ['BigUint64Array', 'uint64'],
]);

export function layoutOf(dtype: DType): Layout {
  const found = LAYOUTS.get(dtype);
  if (found) return found;
  throw invalidArgument(`The elements of a ${dtype} tensor cannot be read or written directly`);
}

export function bytesPerElement(dtype: DType): number {
  const { ArrayType, parts } = layoutOf(dtype);
  return ArrayType.BYTES_PER_ELEMENT * parts;
}

/** The dtype of a typed array's items, or `undefined` for any other value. */
export function dtypeOfArray(value: unknown): DType | undefined {
  if (!ArrayBuffer.isView(value)) return undefined;
  return DTYPE_OF_ARRAY.get((value as TypedArray)[Symbol.toStringTag]);
}

export function isTypedArray(value: unknown): value is TypedArray {
  return dtypeOfArray(value) !== undefined;
}

/** A view of the bytes of an `ArrayBuffer` or of any view of one; otherwise `undefined`. */
export function viewBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) {
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  const isBuffer = Object.prototype.toString.call(value) === '[object ArrayBuffer]';
  return isBuffer ? new Uint8Array(value as ArrayBuffer) : undefined;
}

export const dataViewOf = (bytes: Uint8Array) =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Whether JavaScript has to read and write the dtype through float32. */
export function isHalf(dtype: DType): boolean {
  return dtype === 'float16' || dtype === 'bfloat16';
}
