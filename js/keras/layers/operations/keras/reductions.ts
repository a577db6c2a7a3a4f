// Reductions and running totals.

import type { DType } from '../../../../base/dtype.js';
import { add, div, maximum, minimum, mul, sub } from '../../../../ops/math-arithmetic.js';
import { sqrt, square } from '../../../../ops/math-functions.js';
import { isNan, logicalNot, notEqual, where } from '../../../../ops/math-logic.js';
import { cumprod, cumsum } from '../../../../ops/math-scans.js';
import {
  argMax,
  argMin,
  reduceAll,
  reduceAny,
  reduceMax,
  reduceMean,
  reduceMin,
  reduceProd,
  reduceStd,
  reduceSum,
  reduceVariance,
} from '../../../../ops/reductions.js';
import { expandDims, reshape } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import { asDType } from '../../precision.js';
import { along, axesOf, moveAxes, rankOf, sliceAlong, type Axes } from '../axes.js';
import { op, unsupported } from '../definition.js';
import { floating, inFullPrecision, isExact, numeric, promote, summable } from '../promotion.js';
import { asTensor, type Value } from '../values.js';
import { finite, withoutNan } from './functions.js';
import { truth } from './logic.js';

interface Over {
  axis: Axes;
  keepDims: boolean;
}

type Reduce = (x: Tensor, over: Over) => Tensor;

export const REDUCE = { axis: null, keepdims: false };

export const reduction = (reduce: Reduce) =>
  op('x', REDUCE, (x: Tensor, axis: Axes, keepDims: boolean) => reduce(x, { axis, keepDims }));

const max: Reduce = (x, over) => (x.dtype === 'bool' ? reduceAny : reduceMax)(x, over);
const min: Reduce = (x, over) => (x.dtype === 'bool' ? reduceAll : reduceMin)(x, over);

const extreme = (reduce: Reduce, pick: typeof maximum) =>
  op(
    'x',
    { ...REDUCE, initial: null },
    (x: Tensor, axis: Axes, keepDims: boolean, initial: Value | null) => {
      const result = reduce(x, { axis, keepDims });
      if (initial === null) return result;
      return asDType(pick(numeric(result), asTensor(initial, numeric(result).dtype)), x.dtype);
    },
  );

const position =
  (find: typeof argMax): Reduce =>
  (x, { axis, keepDims }) => {
    const [values, index] = along(numeric(x), axis as number | null);
    const found = find(values, { axis: index, outputType: 'int32' });
    if (!keepDims) return found;
    return axis === null ? reshape(found, Array(rankOf(x)).fill(1)) : expandDims(found, index);
  };

/** `neutral` stands in for a NaN, and `empty` is the result where there is nothing else. */
const skippingNan = (reduce: Reduce, neutral: number, empty: number) =>
  reduction((x, over) => {
    const result = reduce(withoutNan(x, neutral), over);
    return isExact(x) ? result : where(reduceAll(isNan(x), over), empty, result);
  });

const meanOfNumbers = (values: Tensor, x: Tensor, over: Over) =>
  div(
    reduceSum(where(isNan(x), 0, values), over),
    reduceSum(asDType(logicalNot(isNan(x)), x.dtype), over),
  );

function varianceOfNumbers(x: Tensor, over: Over): Tensor {
  const mean = meanOfNumbers(x, x, { ...over, keepDims: true });
  return meanOfNumbers(square(sub(x, mean)), x, over);
}

function average(x: Tensor, given: Value | null, axis: Axes): Tensor {
  if (given === null) return reduceMean(floating(x), { axis });
  const [values, weights] = promote([x, asTensor(given)], 'float');
  if (rankOf(weights) === rankOf(x)) {
    return div(reduceSum(mul(values, weights), { axis }), reduceSum(weights, { axis }));
  }
  const weighted = mul(moveAxes(values, axesOf(x, axis), -1), weights);
  return div(reduceSum(weighted, { axis: -1 }), reduceSum(weights));
}

const scan = (compute: typeof cumsum, prepare = (x: Tensor) => x) =>
  op('x', { axis: null, dtype: null }, (x: Tensor, axis: number | null, dtype: DType | null) => {
    const [values, index] = along(numeric(asTensor(prepare(x), dtype)), axis);
    return compute(values, { axis: index });
  });

function differences(x: Tensor, count: number, axis: number): Tensor {
  if (!(Number.isInteger(count) && count >= 0)) throw unsupported('n', count);
  if (count === 0) return x;
  const subtract = x.dtype === 'bool' ? notEqual : sub;
  return differences(
    subtract(sliceAlong(x, axis, '1:'), sliceAlong(x, axis, ':-1')),
    count - 1,
    axis,
  );
}

function trapezoid(given: Tensor, x: Value | null, dx: Value, axis: number): Tensor {
  const y = moveAxes(floating(given), axis, -1);
  const widths =
    x === null
      ? asTensor(dx, y.dtype)
      : moveAxes(differences(asTensor(x, y.dtype), 1, axis), axis, -1);
  return reduceSum(mul(mul(add(y.slice('..., 1:'), y.slice('..., :-1')), 0.5), widths), {
    axis: -1,
  });
}

export const REDUCTIONS = {
  All: reduction((x, over) => reduceAll(truth(x), over)),
  Any: reduction((x, over) => reduceAny(truth(x), over)),
  Sum: reduction((x, over) => reduceSum(summable(x), over)),
  Prod: op(
    'x',
    { ...REDUCE, dtype: null },
    (x: Tensor, axis: Axes, keepDims: boolean, dtype: DType | null) =>
      reduceProd(dtype ? asTensor(x, dtype) : summable(x), { axis, keepDims }),
  ),
  Mean: reduction((x, over) => inFullPrecision(x, (wide) => reduceMean(wide, over))),
  Var: reduction((x, over) => inFullPrecision(x, (wide) => reduceVariance(wide, over))),
  Std: reduction((x, over) => reduceStd(floating(x), over)),
  Average: op('x weights?', { axis: null }, average),
  Max: extreme(max, maximum),
  Min: extreme(min, minimum),
  Amax: reduction(max),
  Amin: reduction(min),
  Ptp: reduction((x, over) => sub(max(x, over), min(x, over))),
  Argmax: reduction(position(argMax)),
  Argmin: reduction(position(argMin)),
  CountNonzero: op('x', { axis: null }, (x: Tensor, axis: Axes) =>
    reduceSum(numeric(truth(x)), { axis }),
  ),
  Cumsum: scan(cumsum),
  Cumprod: scan(cumprod),
  Diff: op('a', { n: 1, axis: -1 }, differences),
  Trapezoid: op('y', { x: null, dx: 1, axis: -1 }, trapezoid),
  Nansum: reduction((x, over) => reduceSum(summable(withoutNan(x, 0)), over)),
  Nanprod: reduction((x, over) => reduceProd(summable(withoutNan(x, 1)), over)),
  Nanmean: reduction((x, over) => meanOfNumbers(floating(x), floating(x), over)),
  Nanvar: reduction((x, over) => varianceOfNumbers(floating(x), over)),
  Nanstd: reduction((x, over) => sqrt(varianceOfNumbers(floating(x), over))),
  Nanmax: skippingNan(max, -Infinity, NaN),
  Nanmin: skippingNan(min, Infinity, NaN),
  Nanargmax: skippingNan(position(argMax), -Infinity, -1),
  Nanargmin: skippingNan(position(argMin), Infinity, -1),
  Nancumsum: scan(cumsum, (x) => finite(x, 0)),
  Nancumprod: scan(cumprod, (x) => finite(x, 1)),
};
