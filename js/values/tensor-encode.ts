// Makes eager tensors from JavaScript's values, writing straight into the new tensor's buffer.

import { core } from '../wasm/module.js';
import { Reply, request } from './wire.js';
import { dtypeToEnum, type DType } from '../base/dtype.js';
import { writeElements } from '../base/element-writers.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { requireDepth } from '../base/plain-value.js';
import { checkShape, countElements } from '../base/shape.js';
import type { Tensor } from './tensor.js';
import {
  bytesPerElement,
  dtypeOfArray,
  isHalf,
  isTypedArray,
  layoutOf,
  viewBytes,
  type TypedArray,
} from '../base/typed-arrays.js';

/** The innermost arrays of a nest, in order, and the nest's shape. */
interface Rows {
  rows: ArrayLike<unknown>[];
  dims: number[];
}

function toRows(value: unknown, dtype: DType, what: string): Rows {
  const isRow = (item: unknown): item is ArrayLike<unknown> =>
    Array.isArray(item) || (dtype !== 'string' && isTypedArray(item));
  const dims: number[] = [];
  for (let item = value; isRow(item); item = item[0]) requireDepth(dims.push(item.length));
  if (dims.length === 0) return { rows: [[value]], dims };

  const rows: ArrayLike<unknown>[] = [];
  const visit = (item: unknown, axis: number): void => {
    if (!isRow(item) || item.length !== dims[axis]) {
      const found = isRow(item) ? `one of length ${item.length}` : describeValue(item);
      throw invalidArgument(
        `${what} is ragged: at depth ${axis}, expected an array of length ${dims[axis]}, ` +
          `but found ${found}`,
      );
    }
    if (axis === dims.length - 1) rows.push(item);
    else for (let i = 0; i < item.length; i++) visit(item[i], axis + 1);
  };
  visit(value, 0);
  return { rows, dims };
}

/** A new tensor of a fixed-width dtype, whose elements `write` fills in without calling the core. */
export function allocate(dtype: DType, dims: number[], write: (items: TypedArray) => void): Tensor {
  const { ArrayType, parts } = layoutOf(dtype);
  request().dtype(dtype).shape(dims, 'shape');
  const reply = new Reply(core()._tl_allocate());
  const address = reply.number();
  const tensor = reply.tensor();
  try {
    write(new ArrayType(core().HEAPU8.buffer, address, countElements(dims) * parts));
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

function fromStrings(rows: ArrayLike<unknown>[], dims: number[], what: string): Tensor {
  const encoder = new TextEncoder();
  const writer = request().shape(dims, 'shape');
  for (const row of rows) {
    for (let i = 0; i < row.length; i++) {
      const item = row[i];
      if (typeof item === 'string') writer.bytes(encoder.encode(item));
      else if (dtypeOfArray(item) === 'uint8') writer.bytes(item as Uint8Array);
      else throw invalidArgument(`${what}: cannot convert ${describeValue(item)} to string`);
    }
  }
  return new Reply(core()._tl_from_strings()).tensor();
}

function requireCount(count: number, dims: number[], what: string): void {
  if (count === countElements(dims)) return;
  throw invalidArgument(
    `${what} has ${count} elements, but shape [${dims}] needs ${countElements(dims)}`,
  );
}

/** An eager tensor from an element or nested arrays, laid out in `shape` if that is given. */
export function tensorFromPlain(
  value: unknown,
  dtype: DType,
  shape: number[] | undefined,
  what: string,
): Tensor {
  dtypeToEnum(dtype);
  const { rows, dims: ownDims } = toRows(value, dtype, what);
  const dims = shape ?? ownDims;
  requireCount(countElements(ownDims), dims, what);
  if (dtype === 'string') return fromStrings(rows, dims, what);
  const write = (items: TypedArray) => writeElements(rows, dtype, items, what);
  if (!isHalf(dtype)) return allocate(dtype, dims, write);
  const wide = allocate('float32', dims, write);
  try {
    return new Reply(core()._tl_cast(wide.handle, dtypeToEnum(dtype))).tensor();
  } finally {
    wide.dispose();
  }
}

/** See `Tensor.fromBytes`. */
export function tensorFromBytes(source: unknown, dtype: DType, shape: unknown): Tensor {
  dtypeToEnum(dtype);
  const givenDims = shape === undefined ? undefined : checkShape(shape, 'shape');
  if (dtype === 'string') {
    if (!Array.isArray(source)) {
      throw invalidArgument(
        `The bytes of a string tensor must be an array of Uint8Array, but are ${describeValue(source)}`,
      );
    }
    const dims = givenDims ?? [source.length];
    requireCount(source.length, dims, 'The array');
    return fromStrings([source], dims, 'bytes');
  }
  const bytes = viewBytes(source);
  if (!bytes) throw invalidArgument(`bytes must be a Uint8Array, but is ${describeValue(source)}`);
  const width = bytesPerElement(dtype);
  const dims = givenDims ?? [Math.ceil(bytes.length / width)];
  if (bytes.length !== countElements(dims) * width) {
    throw invalidArgument(
      `A ${dtype} tensor of shape [${dims}] has ${countElements(dims) * width} bytes, ` +
        `but ${bytes.length} were given`,
    );
  }
  return allocate(dtype, dims, (items) => {
    // Kernels count on a bool being 0 or 1.
    if (dtype === 'bool') writeElements([bytes], dtype, items, 'bytes');
    else viewBytes(items)!.set(bytes);
  });
}
