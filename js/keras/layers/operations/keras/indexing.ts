// Picking elements by their positions.

import { describeValue, invalidArgument } from '../../../../base/errors.js';
import type { SliceSpec } from '../../../../base/slice-spec.js';
import { gather } from '../../../../ops/gather.js';
import { broadcastTo } from '../../../../ops/layout.js';
import { add, maximum } from '../../../../ops/math-arithmetic.js';
import { less, where } from '../../../../ops/math-logic.js';
import { stridedSlice } from '../../../../ops/strided-slice.js';
import { isPlainObject } from '../../../../trace/nest.js';
import { Tensor } from '../../../../values/tensor.js';
import { isSerialized } from '../../../engine/config.js';
import { type Size } from '../../shapes.js';
import { asDType } from '../../precision.js';
import { along, listOf, moveAxes, rankOf, sizeOf, sizesOf } from '../axes.js';
import { op } from '../definition.js';
import { asTensor, ELLIPSIS } from '../values.js';

// Each entry takes a bit of the masks.
const MAX_ENTRIES = 31;

function asBound(value: unknown): Size {
  if (value instanceof Tensor && value.dtype.includes('int')) return asDType(value, 'int32');
  // Python's `sys.maxsize` is a common end.
  if (Number.isInteger(value)) return Math.min(Math.max(value as number, -(2 ** 31)), 2 ** 31 - 1);
  throw invalidArgument(`An index must be an integer or a slice, but is ${describeValue(value)}`);
}

/** Python's `x[key]`. Each entry is an index, a slice, an ellipsis, or `null` for a new axis. */
export function getItem(x: Tensor, key: unknown): Tensor {
  const entries = listOf(key);
  if (entries.length > MAX_ENTRIES) throw invalidArgument(`An index has ${entries.length} entries`);
  const masks = { beginMask: 0, endMask: 0, ellipsisMask: 0, newAxisMask: 0, shrinkAxisMask: 0 };
  const bounds = entries.map((entry, position): Size[] => {
    const mark = (mask: keyof typeof masks) => ((masks[mask] |= 1 << position), 0);
    if (entry === null) return [mark('newAxisMask'), 0, 1];
    if (isSerialized(entry)) return [mark('ellipsisMask'), 0, 1];
    if (isPlainObject(entry)) {
      const { start, stop, step } = entry;
      return [start ?? mark('beginMask'), stop ?? mark('endMask'), step ?? 1].map(asBound);
    }
    const index = asBound(entry);
    mark('shrinkAxisMask');
    return [index, typeof index === 'number' ? index + 1 : add(index, 1), 1];
  });
  if (bounds.length === 0) return x;
  const [begin, end, strides] = [0, 1, 2].map((part) => bounds.map((each) => each[part]));
  return stridedSlice(x, begin, end, strides, masks);
}

/** The key for `getItem` that does what a strided slice does. */
export function keyOf({ begin, end, strides, ...masks }: SliceSpec): unknown[] {
  return begin.map((start, position) => {
    const has = (mask: keyof typeof masks) => (masks[mask] >> position) & 1;
    if (has('ellipsisMask')) return ELLIPSIS;
    if (has('newAxisMask')) return null;
    if (has('shrinkAxisMask')) return start;
    return {
      start: has('beginMask') ? null : start,
      stop: has('endMask') ? null : end[position],
      step: strides[position],
    };
  });
}

/** Negative indices count from the end. */
function fromFront(given: Tensor, x: Tensor, axis: number): Tensor {
  const indices = given.dtype === 'int64' ? given : asDType(given, 'int32');
  return where(less(indices, 0), add(indices, asTensor(sizeOf(x, axis), indices.dtype)), indices);
}

function take(given: Tensor, indices: Tensor, givenAxis: number | null): Tensor {
  const [x, axis] = along(given, givenAxis);
  return gather(x, fromFront(indices, x, axis), { axis });
}

function takeAlongAxis(given: Tensor, indices: Tensor, givenAxis: number | null): Tensor {
  const [x, axis] = along(given, givenAxis);
  if (rankOf(indices) !== rankOf(x)) {
    throw invalidArgument(`The indices must have rank ${rankOf(x)}, but have ${rankOf(indices)}`);
  }
  const pair = [x, fromFront(indices, x, axis)].map((each) => moveAxes(each, axis, -1));
  const [own, other] = pair.map((each) => sizesOf(each).slice(0, -1));
  const isFixed = (size: Size) => typeof size === 'number' && size !== 1;
  const shared = own.map(
    (size, i) =>
      [size, other[i]].find(isFixed) ??
      (size === 1 ? other[i] : other[i] === 1 ? size : maximum(size, other[i])),
  );
  const [rows, picks] = pair.map((each) => broadcastTo(each, [...shared, sizeOf(each, -1)]));
  return moveAxes(gather(rows, picks, { batchDims: shared.length }), -1, axis);
}

export const INDEXING = {
  GetItem: op('x key?', {}, getItem),
  Take: op('x indices', { axis: null }, take),
  TakeAlongAxis: op('x indices', { axis: null }, takeAlongAxis),
};
