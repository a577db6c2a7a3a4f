// Sorting, quantiles, searching and counting.

import { invert } from '../../../../ops/bitwise.js';
import { oneHot } from '../../../../ops/fill.js';
import { gather } from '../../../../ops/gather.js';
import {
  add,
  div,
  floorDiv,
  floorMod,
  maximum,
  mul,
  sub,
} from '../../../../ops/math-arithmetic.js';
import { bincount, searchSorted } from '../../../../ops/math-counts.js';
import { ceil, floor, negative } from '../../../../ops/math-functions.js';
import { isNan, where } from '../../../../ops/math-logic.js';
import { reduceAny, reduceMax, reduceSum } from '../../../../ops/reductions.js';
import { expandDims, reshape, shape } from '../../../../ops/shape.js';
import { topK } from '../../../../ops/top-k.js';
import type { Tensor } from '../../../../values/tensor.js';
import { asDType } from '../../precision.js';
import {
  along,
  axesOf,
  flat,
  moveAxes,
  otherAxes,
  permute,
  productOf,
  rankOf,
  sizeOf,
  sizesOf,
  type Axes,
} from '../axes.js';
import { op, refuseSettings, unsupported } from '../definition.js';
import { floating, isExact, numeric, promote } from '../promotion.js';
import { asTensor, type Value } from '../values.js';
import { REDUCE } from './reductions.js';
import { expand } from './shapes.js';

/** Reverses the order of values, and is its own inverse. Negating would overflow an integer. */
const mirrored = (x: Tensor) => (isExact(x) ? invert(x) : negative(x));

/** Ascending, and stable. */
function sorted(given: Tensor, givenAxis: number | null, part: 'values' | 'indices'): Tensor {
  const [x, axis] = along(given, givenAxis);
  const { values, indices } = topK(mirrored(moveAxes(numeric(x), axis, -1)), sizeOf(x, axis));
  return moveAxes(part === 'values' ? asDType(mirrored(values), x.dtype) : indices, -1, axis);
}

function quantile(given: Tensor, q: Tensor, axes: Axes, method: string, keepDims: boolean): Tensor {
  // In a model, Keras takes any other method for this one.
  if (method !== 'linear') throw unsupported('method', method);
  const x = floating(given);
  const reduced = axesOf(x, axes);
  const kept = otherAxes(x, reduced);
  const count = productOf(sizesOf(x, reduced));
  const rows = reshape(permute(x, [...kept, ...reduced]), [...sizesOf(x, kept), count]);
  const ordered = sorted(rows, -1, 'values');
  const position = mul(asDType(flat(q), 'float64'), sub(asTensor(count, 'float64'), 1));
  const at = (rounded: Tensor) => gather(ordered, asDType(rounded, 'int32'), { axis: -1 });
  const [below, above] = [at(floor(position)), at(ceil(position))];
  const share = asDType(sub(position, floor(position)), x.dtype);
  const picked = add(below, mul(sub(above, below), share));
  const results = where(reduceAny(isNan(rows), { axis: -1, keepDims: true }), NaN, picked);
  const shaped = keepDims ? expand(results, reduced) : results;
  return rankOf(q) === 0 ? shaped.slice('..., 0') : moveAxes(shaped, -1, 0);
}

const QUANTILE = { axis: null, method: 'linear', keepdims: false };

function search(sequence: Tensor, values: Tensor, side: 'left' | 'right'): Tensor {
  const [bounds, x] = promote([sequence, values]);
  return reshape(searchSorted(bounds, flat(x), { side }), shape(x));
}

function count(given: Tensor, weighting: Value | null, minLength: number, sparse: boolean): Tensor {
  refuseSettings({ sparse });
  const x = asDType(given, 'int32');
  const weights = weighting === null ? undefined : asTensor(weighting);
  if (rankOf(x) === 1) return bincount(x, { weights, minLength });
  const hits = oneHot(x, maximum(add(reduceMax(x), 1), minLength), {
    dtype: weights?.dtype ?? 'int32',
  });
  return reduceSum(weights ? mul(hits, expandDims(weights, -1)) : hits, { axis: -2 });
}

const unravel = (indices: Tensor, sizes: number[]) =>
  sizes.map((size, axis) => floorMod(floorDiv(indices, productOf(sizes.slice(axis + 1))), size));

export const SORTING = {
  Sort: op('x', { axis: -1 }, (x: Tensor, axis: number | null) => sorted(x, axis, 'values')),
  Argsort: op('x', { axis: -1 }, (x: Tensor, axis: number | null) => sorted(x, axis, 'indices')),
  Median: op('x', REDUCE, (x: Tensor, axes: Axes, keepDims: boolean) =>
    quantile(x, asTensor(0.5), axes, 'linear', keepDims),
  ),
  Quantile: op('x q', QUANTILE, quantile),
  Percentile: op('x q', QUANTILE, (x: Tensor, q: Tensor, ...rest: [Axes, string, boolean]) =>
    quantile(x, div(asDType(q, 'float32'), 100), ...rest),
  ),
  SearchSorted: op('sortedSequence values', { side: 'left' }, search),
  Digitize: op('x bins', {}, (x: Tensor, bins: Tensor) => search(bins, x, 'right')),
  Bincount: op('x', { weights: null, minlength: 0, sparse: false }, count),
  UnravelIndex: op('indices', { shape: undefined }, unravel),
};
