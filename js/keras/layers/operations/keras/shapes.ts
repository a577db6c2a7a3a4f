// Reshaping, joining, splitting and repeating.

import type { DType } from '../../../../base/dtype.js';
import { invalidArgument } from '../../../../base/errors.js';
import { onesLike, range, zerosLike } from '../../../../ops/fill.js';
import { gather } from '../../../../ops/gather.js';
import { concat, split, stack } from '../../../../ops/join-split.js';
import { broadcastTo, pad, reverse, roll, tile, transpose } from '../../../../ops/layout.js';
import { searchSorted } from '../../../../ops/math-counts.js';
import { expandDims, reshape, shape, size, squeeze } from '../../../../ops/shape.js';
import type { Operand } from '../../../../values/operand.js';
import { Tensor } from '../../../../values/tensor.js';
import { knownSize } from '../../checks.js';
import { indicesTo, type Size } from '../../shapes.js';
import {
  along,
  axesOf,
  axisIn,
  flat,
  listOf,
  moveAxes,
  productOf,
  rankOf,
  sizesOf,
  sliceAlong,
  type Axes,
} from '../axes.js';
import { choose, op, unsupported } from '../definition.js';
import { promote } from '../promotion.js';
import { dtypeNamed, asTensor, type Value } from '../values.js';
import { unary } from './functions.js';

const joined = (xs: Value[]) => promote(xs.map((x) => asTensor(x)));

export function expand(x: Tensor, axes: number | number[]): Tensor {
  if (!Array.isArray(axes)) return expandDims(x, axes);
  const positions = axes.map((axis) => axisIn(rankOf(x) + axes.length, axis));
  return positions.sort((a, b) => a - b).reduce((y, axis) => expandDims(y, axis), x);
}

function swapAxes(x: Tensor, first: number, second: number): Tensor {
  return axisIn(rankOf(x), first) === axisIn(rankOf(x), second)
    ? x
    : moveAxes(x, [first, second], [second, first]);
}

/** Into equal parts, or at the given positions. */
function splitAt(x: Tensor, where: number | number[], axis: number): Tensor[] {
  if (typeof where === 'number') return split(x, where, { axis });
  return [0, ...where].map((start, i) => sliceAlong(x, axis, `${start}:${where[i] ?? ''}`));
}

function splitUnevenly(x: Tensor, count: number, axis: number): Tensor[] {
  const total = knownSize(x.shape, axis);
  if (!(Number.isInteger(count) && count > 0 && count <= total))
    throw unsupported('indices_or_sections', count);
  const sizes = indicesTo(count).map((index) => Math.ceil((total - index) / count));
  return split(x, sizes, { axis });
}

const SECTIONS = { indicesOrSections: undefined };

const splitAlong = (axisFor: (x: Tensor) => number) =>
  op('x', SECTIONS, (x: Tensor, where: number | number[]) => splitAt(x, where, axisFor(x)));

export const withRank = (x: Tensor, rank: number) =>
  expand(x, indicesTo(Math.max(0, rank - rankOf(x))));

function tileBy(x: Tensor, repeats: Size | Size[]): Tensor {
  if (repeats instanceof Tensor && repeats.shape?.length === 1) return tile(x, repeats);
  const counts = listOf(repeats);
  const ones = Array(Math.max(0, rankOf(x) - counts.length)).fill(1);
  return tile(withRank(x, counts.length), [...ones, ...counts]);
}

export function repeat(given: Tensor, repeats: Size | number[], givenAxis: number | null): Tensor {
  const [x, axis] = along(given, givenAxis);
  const counts = listOf<Size>(repeats);
  if (counts.length !== 1) {
    const areCounts = counts.every((count) => Number.isInteger(count) && Number(count) >= 0);
    if (!areCounts || counts.length !== knownSize(x.shape, axis))
      throw unsupported('repeats', repeats);
    let total = 0;
    const ends = (counts as number[]).map((count) => (total += count));
    const sources = searchSorted(asTensor(ends, 'int32'), range(total, { dtype: 'int32' }), {
      side: 'right',
    });
    return gather(x, sources, { axis });
  }
  const count =
    typeof counts[0] === 'number' ? counts[0] : reshape(asTensor(counts[0], 'int32'), []);
  const sizes = sizesOf(x);
  const multiples = indicesTo(sizes.length + 1).map((index) => (index === axis + 1 ? count : 1));
  const repeated = tile(expandDims(x, axis + 1), multiples);
  return reshape(repeated, sizes.with(axis, productOf([sizes[axis], count])));
}

function rotate(x: Tensor, turns: number, axes: number[]): Tensor {
  const [first, second] = axesOf(x, axes);
  const quarters = ((turns % 4) + 4) % 4;
  const flipped = reverse(x, [[], [second], [first, second], [first]][quarters]);
  return quarters % 2 ? swapAxes(flipped, first, second) : flipped;
}

function padWith(x: Tensor, value: Value | null, given: Operand | Operand[], mode: string): Tensor {
  const modes = { constant: 'CONSTANT', reflect: 'REFLECT', symmetric: 'SYMMETRIC' } as const;
  // One width, or one pair, serves every axis.
  const rows = listOf<Operand>(given);
  const pairs = Array.isArray(rows[0]) ? rows : [[rows[0], rows[1] ?? rows[0]]];
  const widths = pairs.length === 1 ? Array(rankOf(x)).fill(pairs[0]) : pairs;
  return pad(x, given instanceof Tensor ? given : widths, {
    mode: choose('mode', mode, modes),
    constantValues: value === null ? undefined : asTensor(value, x.dtype),
  });
}

function meshgrid(vectors: Value[], indexing: string): Tensor[] {
  const isSwapped = choose('indexing', indexing, { xy: vectors.length > 1, ij: false });
  const axisOf = (index: number) => (isSwapped && index < 2 ? 1 - index : index);
  const xs = vectors.map((each) => flat(asTensor(each)));
  const sizes = xs.map((_, axis) => sizesOf(xs[axisOf(axis)])[0]);
  const others = (index: number) => indicesTo(xs.length).filter((axis) => axis !== axisOf(index));
  return xs.map((x, index) => broadcastTo(expand(x, others(index)), sizes));
}

export function arange(
  start: Value,
  stop: Value | null,
  step: Value | null,
  dtype: DType | null,
): Tensor {
  const given = stop === null ? [0, start, step ?? 1] : [start, stop, step ?? 1];
  const [from, to, delta] = dtype ? given.map((each) => asTensor(each, dtype)) : promote(given);
  return range(from, to, { delta });
}

const like = (make: typeof zerosLike) =>
  op('x', { dtype: null }, (x: Tensor, dtype: DType | null) =>
    make(x, { dtype: dtypeNamed(dtype ?? x.dtype) }),
  );

function knownShape(sizes: Operand): Operand {
  if (typeof sizes === 'number') return [sizes];
  if (!Array.isArray(sizes) || !sizes.includes(null)) return sizes;
  throw invalidArgument('A size of the new shape is None');
}

export const SHAPES = {
  Reshape: op('x', { newshape: undefined }, (x: Tensor, sizes: Operand) =>
    reshape(x, knownShape(sizes)),
  ),
  Ravel: unary(flat),
  ExpandDims: op('x', { axis: undefined }, expand),
  Squeeze: op('x', { axis: null }, (x: Tensor, axis: Axes) =>
    squeeze(x, { axis: axis ?? undefined }),
  ),
  BroadcastTo: op('x', { shape: undefined }, (x: Tensor, sizes: Operand) =>
    broadcastTo(x, knownShape(sizes)),
  ),
  Transpose: op('x', { axes: null }, (x: Tensor, axes: Axes) =>
    transpose(x, { perm: axes === null ? undefined : axesOf(x, axes) }),
  ),
  Swapaxes: op('x', { axis1: undefined, axis2: undefined }, swapAxes),
  Moveaxis: op('x', { source: undefined, destination: undefined }, moveAxes),
  Flip: op('x', { axis: null }, (x: Tensor, axes: Axes) => reverse(x, axesOf(x, axes))),
  Flipud: unary((x) => reverse(x, [0])),
  Fliplr: unary((x) => reverse(x, [1])),
  Rot90: op('array', { k: 1, axes: [0, 1] }, rotate),
  Roll: op('x', { shift: undefined, axis: null }, (x: Tensor, shift: Operand, axis: Axes) =>
    axis === null ? reshape(roll(flat(x), shift, 0), shape(x)) : roll(x, shift, axis),
  ),
  Concatenate: op('xs!', { axis: 0 }, (xs: Value[], axis: number) => concat(joined(xs), axis)),
  Append: op('x1 x2', { axis: null }, (x: Tensor, y: Tensor, axis: number | null) =>
    concat(joined([x, y].map((each) => along(each, axis)[0])), axis ?? 0),
  ),
  Stack: op('x!', { axis: 0 }, (xs: Value[], axis: number) => stack(promote(xs), { axis })),
  Vstack: op('xs!', {}, (xs: Value[]) => concat(joined(xs), 0)),
  Hstack: op('xs!', {}, (xs: Value[]) => concat(joined(xs), rankOf(asTensor(xs[0])) === 1 ? 0 : 1)),
  Dstack: op('xs!', {}, (xs: Value[]) =>
    concat(
      joined(xs).map((x) => (rankOf(x) < 3 ? expandDims(withRank(x, 2), 2) : x)),
      2,
    ),
  ),
  Split: op('x', { ...SECTIONS, axis: 0 }, splitAt),
  ArraySplit: op('x', { ...SECTIONS, axis: 0 }, splitUnevenly),
  Vsplit: splitAlong(() => 0),
  Hsplit: splitAlong((x) => (rankOf(x) === 1 ? 0 : 1)),
  Dsplit: splitAlong(() => 2),
  Tile: op('x', { repeats: undefined }, tileBy),
  Repeat: op('x', { repeats: undefined, axis: null }, repeat),
  Pad: op('x constantValues?', { padWidth: undefined, mode: 'constant' }, padWith),
  Meshgrid: op('...x', { indexing: 'xy' }, meshgrid),
  Arange: op('start! stop? step?', { dtype: null }, arange),
  OnesLike: like(onesLike),
  ZerosLike: like(zerosLike),
  EmptyLike: like(zerosLike),
  FullLike: op('x fillValue!', { dtype: null }, (x: Tensor, value: Value, dtype: DType | null) =>
    broadcastTo(asTensor(value, dtype ?? x.dtype), shape(x)),
  ),
  Full: op(
    'fillValue!',
    { shape: undefined, dtype: null },
    (value: Value, sizes: Operand, dtype: DType | null) =>
      broadcastTo(asTensor(value, dtype ?? 'float32'), knownShape(sizes)),
  ),
  Array: op('x!', { dtype: null }, asTensor),
  Size: unary(size),
  Ndim: unary((x) => asTensor(rankOf(x))),
};
