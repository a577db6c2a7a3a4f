// TensorFlow's functions that reshape, join, slice and convert, by the names that Keras 2 stores.

import type { DType } from '../../../../base/dtype.js';
import { gather } from '../../../../ops/gather.js';
import { split } from '../../../../ops/join-split.js';
import { booleanMask } from '../../../../ops/mask.js';
import { where } from '../../../../ops/math-logic.js';
import { stridedSlice } from '../../../../ops/strided-slice.js';
import { leavesOf } from '../../../../trace/nest.js';
import { Tensor } from '../../../../values/tensor.js';
import { knownSize } from '../../checks.js';
import { indicesTo } from '../../shapes.js';
import { listOf, otherAxes, productOf, rankOf, sizesOf, type Axes } from '../axes.js';
import { choose, op } from '../definition.js';
import { keyOf } from '../keras/indexing.js';
import { isExact } from '../promotion.js';
import { dtypeNamed, asTensor, type Value } from '../values.js';
import { conjugated } from './math.js';
import { alike, converted, keras, unary } from './portable.js';

const isConstant = (nest: unknown) => leavesOf(nest).every((leaf) => typeof leaf === 'number');

function splitInto(
  x: Tensor,
  parts: number | number[],
  axis: number,
  num: number | null,
): Tensor[] {
  const { shape } = x;
  if (x instanceof Tensor) return split(x, parts, { axis, num: num ?? undefined });
  if (!Array.isArray(parts)) return keras<Tensor[]>('Split', x, parts, axis);
  const sum = (sizes: number[]) => sizes.reduce((a, b) => a + b, 0);
  const sizes = parts.map((size) => (size < 0 ? knownSize(shape, axis) - sum(parts) - 1 : size));
  const cuts = indicesTo(sizes.length - 1).map((index) => sum(sizes.slice(0, index + 1)));
  return keras<Tensor[]>('Split', x, isConstant(parts) ? cuts : parts, axis);
}

const MASKS = { beginMask: 0, endMask: 0, ellipsisMask: 0, newAxisMask: 0, shrinkAxisMask: 0 };

function sliceBy(
  x: Tensor,
  begin: number[],
  end: number[],
  steps: number[] | null,
  ...bits: number[]
) {
  const masks = Object.fromEntries(Object.keys(MASKS).map((key, index) => [key, bits[index]]));
  const strides =
    steps ??
    Array(Array.isArray(begin) ? begin.length : knownSize((begin as Tensor).shape, 0)).fill(1);
  if (!isConstant([begin, end, strides])) return stridedSlice(x, begin, end, strides, masks);
  return keras('GetItem', x, keyOf({ ...MASKS, ...masks, begin, end, strides }));
}

function sliceAt(x: Tensor, begin: number[], sizes: number[]): Tensor {
  if (x instanceof Tensor || !isConstant([begin, sizes])) return keras('Slice', x, begin, sizes);
  const key = begin.map((start, axis) => ({
    start,
    stop: sizes[axis] < 0 ? null : start + sizes[axis],
  }));
  return keras('GetItem', x, key);
}

function pick(x: Tensor, indices: Tensor, axis: number | null, batchDims: number): Tensor {
  if ((x instanceof Tensor && indices instanceof Tensor) || batchDims !== 0) {
    return gather(x, indices, { axis: axis ?? batchDims, batchDims });
  }
  return keras('Take', x, indices, axis ?? 0);
}

function choice(condition: Tensor, x: Value | null, y: Value | null): Tensor {
  return x === null || y === null ? where(condition) : keras('Where', condition, ...alike(x, y));
}

/** In TensorFlow 1, a vector of conditions picks whole rows. */
function rowChoice(condition: Tensor, x: Value | null, y: Value | null): Tensor {
  const extra = x === null || y === null ? 0 : rankOf(alike(x, y)[0]) - rankOf(condition);
  const axes = indicesTo(Math.max(extra, 0)).map((index) => index + 1);
  return choice(extra > 0 ? keras('ExpandDims', condition, axes) : condition, x, y);
}

function padded(x: Tensor, value: Value | null, paddings: unknown, givenMode: string): Tensor {
  const mode = givenMode.toLowerCase();
  const isZero = value === null || value === 0 || mode !== 'constant';
  return keras('Pad', x, isZero ? null : alike(x, value)[1], paddings, mode);
}

const ordering = (className: 'Sort' | 'Argsort') =>
  // Every sort is stable.
  op(
    'x',
    { axis: -1, direction: 'ASCENDING', stable: false },
    (x: Tensor, axis: number, direction: string) => {
      if (choose('direction', direction, { ASCENDING: true, DESCENDING: false }))
        return keras(className, x, axis);
      const mirror = (y: Tensor) => keras(isExact(y) ? 'BitwiseInvert' : 'Negative', y);
      const result = keras(className, mirror(x), axis);
      return className === 'Sort' ? mirror(result) : result;
    },
  );

function oneHot(
  x: Tensor,
  on: Value | null,
  off: Value | null,
  depth: number,
  axis: number | null,
  given: DType | null,
) {
  if (on === null && off === null) return keras('OneHot', x, depth, axis ?? -1, given);
  const dtype = given ?? asTensor((on ?? off)!).dtype;
  const hits = keras('OneHot', x, depth, axis ?? -1, 'bool');
  return keras('Where', hits, asTensor(on ?? 1, dtype), asTensor(off ?? 0, dtype));
}

const like = (className: 'OnesLike' | 'ZerosLike') =>
  op('x', { dtype: null }, (x: Tensor, dtype: DType | null) =>
    keras(className, x, dtype && dtypeNamed(dtype)),
  );

const conversion = op('x', { dtype: null }, converted);

export const ARRAYS = {
  '__operators__.getitem': op('x sliceSpec?', {}, (x: Tensor, key: unknown) =>
    key instanceof Tensor && key.dtype === 'bool'
      ? booleanMask(x, key)
      : keras('GetItem', x, listOf(key)),
  ),
  strided_slice: op('x', { begin: undefined, end: undefined, strides: null, ...MASKS }, sliceBy),
  slice: op('x', { begin: undefined, size: undefined }, sliceAt),
  gather: op('x indices', { axis: null, batchDims: 0 }, pick),
  'nn.embedding_lookup': op('x ids', {}, (x: Tensor, ids: Tensor) => pick(x, ids, 0, 0)),
  where: op('condition x? y?', {}, choice),
  'compat.v1.where': op('condition x? y?', {}, rowChoice),
  reshape: op('x', { shape: undefined }, (x: Tensor, sizes: unknown) => keras('Reshape', x, sizes)),
  'keras.backend.batch_flatten': op('x', {}, (x: Tensor) =>
    keras('Reshape', x, [-1, productOf(sizesOf(x, otherAxes(x, [0])))]),
  ),
  broadcast_to: op('x', { shape: undefined }, (x: Tensor, sizes: unknown) =>
    keras('BroadcastTo', x, sizes),
  ),
  expand_dims: op('x', { axis: undefined }, (x: Tensor, axis: Axes) =>
    keras('ExpandDims', x, listOf(axis)[0]),
  ),
  squeeze: op('x', { axis: null }, (x: Tensor, axis: Axes) =>
    keras('Squeeze', x, listOf(axis).length ? axis : null),
  ),
  transpose: op(
    'x',
    { perm: null, conjugate: false },
    (x: Tensor, perm: Axes, conjugate: boolean) =>
      keras('Transpose', conjugated(x, conjugate), perm),
  ),
  reverse: op('x', { axis: undefined }, (x: Tensor, axes: Axes) => keras('Flip', x, axes)),
  roll: op('x', { shift: undefined, axis: undefined }, (x: Tensor, shift: unknown, axes: Axes) =>
    keras('Roll', x, shift, axes),
  ),
  // A list of one has lost its brackets in the file.
  concat: op('xs!', { axis: undefined }, (xs: Value[], axis: number) =>
    keras('Concatenate', alike(...listOf(xs)), axis),
  ),
  stack: op('xs!', { axis: 0 }, (xs: Value[], axis: number) =>
    keras('Stack', alike(...listOf(xs)), axis),
  ),
  unstack: op('x', { num: null, axis: 0 }, (x: Tensor, num: number | null, axis: number) =>
    keras<Tensor[]>('Unstack', x, num, axis),
  ),
  split: op('x', { numOrSizeSplits: undefined, axis: 0, num: null }, splitInto),
  tile: op('x', { multiples: undefined }, (x: Tensor, counts: unknown) => keras('Tile', x, counts)),
  repeat: op('x', { repeats: undefined, axis: null }, (x: Tensor, counts: unknown, axis: Axes) =>
    keras('Repeat', x, counts, axis),
  ),
  pad: op('x constantValues?', { paddings: undefined, mode: 'CONSTANT' }, padded),
  sort: ordering('Sort'),
  argsort: ordering('Argsort'),
  one_hot: op('x onValue? offValue?', { depth: undefined, axis: null, dtype: null }, oneHot),
  ones_like: like('OnesLike'),
  zeros_like: like('ZerosLike'),
  identity: unary('Copy'),
  stop_gradient: unary('StopGradient'),
  cast: conversion,
  convert_to_tensor: conversion,
  'dtypes.saturate_cast': op('x', { dtype: undefined }, (x: Tensor, dtype: DType) =>
    keras('SaturateCast', x, dtype),
  ),
  'compat.v1.to_float': op('x', {}, (x: Tensor) => converted(x, 'float32')),
  'compat.v1.to_int32': op('x', {}, (x: Tensor) => converted(x, 'int32')),
  'compat.v1.to_int64': op('x', {}, (x: Tensor) => converted(x, 'int64')),
};
