// Makes an eager tensor of the elements that a file holds.

import { countElements } from '../../base/shape.js';
import { bytesPerElement, dataViewOf } from '../../base/typed-arrays.js';
import { Tensor } from '../../values/tensor.js';
import type { Allowance } from './allowance.js';
import { damaged } from './flatbuffer.js';
import { unsupported, type FileTensor } from './model-file.js';
import { densify } from './sparse.js';

/** A count, where each string starts and the last one ends, and then their bytes. */
function splitStrings({ data, name }: FileTensor): Uint8Array[] {
  if (data.length === 0) return [];
  const view = dataViewOf(data);
  const numberAt = (index: number, least: number, most: number) => {
    const value = 4 * index + 4 <= data.length ? view.getInt32(4 * index, true) : NaN;
    if (value >= least && value <= most) return value;
    throw damaged(`the strings of '${name}' do not fit their buffer`);
  };
  return Array.from({ length: numberAt(0, 0, data.length / 4) }, (_, index) => {
    const start = numberAt(index + 1, 0, data.length);
    return data.subarray(start, numberAt(index + 2, start, data.length));
  });
}

/** The low half of a byte comes first. */
function unpackInt4(packed: Uint8Array): Uint8Array {
  const levels = new Uint8Array(2 * packed.length);
  for (let i = 0; i < packed.length; i++) {
    levels[2 * i] = (packed[i] << 28) >> 28;
    levels[2 * i + 1] = (packed[i] << 24) >> 28;
  }
  return levels;
}

/** The bytes that its elements take in memory. */
export function sizeInBytes({ dtype, dims, data, name }: FileTensor): number {
  if (dtype === 'string') return data.length + 8 * countElements(dims);
  if (dtype === 'resource' || dtype === 'variant')
    throw unsupported(`A stored ${dtype}, as '${name}' is,`);
  return countElements(dims) * bytesPerElement(dtype);
}

export function readElements(tensor: FileTensor, memory: Allowance): Tensor {
  const { dtype, dims: shape, data, name } = tensor;
  const size = sizeInBytes(tensor);
  memory.spend(Math.max(size, data.length));
  if (dtype === 'string') return Tensor.fromBytes(splitStrings(tensor), { dtype, shape });
  const stored = tensor.isInt4 ? unpackInt4(data) : data;
  const isSparse = tensor.sparsity.isPresent;
  const bytes = isSparse ? densify(tensor, stored, size / countElements(shape) || 0) : stored;
  if (bytes.length < size)
    throw damaged(`'${name}' has ${bytes.length} bytes, but its shape [${shape}] needs ${size}`);
  return Tensor.fromBytes(bytes.subarray(0, size), { dtype, shape });
}
