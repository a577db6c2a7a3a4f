// Spreads out the elements of a tensor that is stored sparse, a level of indices for each axis.

import { countElements } from '../../base/shape.js';
import { damaged, type Table } from './flatbuffer.js';
import type { FileTensor } from './model-file.js';
import { SPARSE_LEVEL, SPARSE_VECTORS, SPARSITY } from './schema.js';

interface Level {
  readonly size: number;
  /** How far one step moves in the dense tensor. */
  readonly stride: number;
  /** Absent for a dense level. */
  readonly compressed: { segments: number[]; indices: number[] } | undefined;
}

const misfit = ({ name }: FileTensor) => damaged(`the indices of '${name}' do not fit its shape`);

function readVector(table: Table, type: number): number[] {
  const values = SPARSE_VECTORS[type];
  return values ? table.read({ values }).values : [];
}

/** An axis that is cut into blocks has two levels: one among the blocks, and one within. */
function readLevels(tensor: FileTensor): Level[] {
  const { dims } = tensor;
  const { order, blockMap, levels } = tensor.sparsity.read(SPARSITY);
  const count = dims.length + blockMap.length;
  const isChoiceOf = (length: number, items: number[]) =>
    new Set(items).size === items.length && items.every((item) => item >= 0 && item < length);
  const isComplete = levels.length === count && order.length === count;
  if (!isComplete || !isChoiceOf(count, order) || !isChoiceOf(dims.length, blockMap))
    throw misfit(tensor);
  const stored = levels.map((level) => level.read(SPARSE_LEVEL));
  return stored.map((level, index) => {
    const isWithinBlock = order[index] >= dims.length;
    const axis = isWithinBlock ? blockMap[order[index] - dims.length] : order[index];
    const block = blockMap.indexOf(axis);
    const blockSize = block < 0 ? 1 : stored[order.indexOf(dims.length + block)].denseSize;
    if (blockSize < 1 || dims[axis] % blockSize !== 0) throw misfit(tensor);
    return {
      size: isWithinBlock ? blockSize : dims[axis] / blockSize,
      stride: countElements(dims.slice(axis + 1)) * (isWithinBlock ? 1 : blockSize),
      compressed: level.isCompressed
        ? {
            segments: readVector(level.segments, level.segmentsType),
            indices: readVector(level.indices, level.indicesType),
          }
        : undefined,
    };
  });
}

/** `stored` has the elements that are present, each `width` bytes long. */
export function densify(tensor: FileTensor, stored: Uint8Array, width: number): Uint8Array {
  const dense = new Uint8Array(countElements(tensor.dims) * width);
  if (dense.length === 0) return dense;
  const levels = readLevels(tensor);
  // Each visit ends at a segment or an element that no other reads, which bounds the work.
  const visit = (depth: number, position: number, offset: number): void => {
    if (depth === levels.length) {
      if ((position + 1) * width > stored.length) throw misfit(tensor);
      for (let i = 0; i < width; i++) dense[offset * width + i] = stored[position * width + i];
      return;
    }
    const { size, stride, compressed } = levels[depth];
    const start = compressed ? compressed.segments[position] : position * size;
    const end = compressed ? compressed.segments[position + 1] : start + size;
    if (!(start <= end)) throw misfit(tensor);
    for (let at = start; at < end; at++) {
      const index = compressed ? compressed.indices[at] : at - start;
      if (!(index >= 0 && index < size)) throw misfit(tensor);
      visit(depth + 1, at, offset + index * stride);
    }
  };
  visit(0, 0, 0);
  return dense;
}
