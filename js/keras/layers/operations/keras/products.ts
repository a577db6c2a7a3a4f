// Products of vectors, matrices and tensors.

import { describeValue, invalidArgument } from '../../../../base/errors.js';
import { conv1d } from '../../../../ops/convolution.js';
import { einsum } from '../../../../ops/einsum.js';
import { stack } from '../../../../ops/join-split.js';
import { pad } from '../../../../ops/layout.js';
import { clipByValue, div, mul, sub } from '../../../../ops/math-arithmetic.js';
import { matmul } from '../../../../ops/matmul.js';
import { reduceEuclideanNorm, reduceMean } from '../../../../ops/reductions.js';
import { expandDims, reshape, squeeze } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import { knownSize } from '../../checks.js';
import { indicesTo } from '../../shapes.js';
import { asDType } from '../../precision.js';
import {
  axesOf,
  flat,
  moveAxes,
  otherAxes,
  permute,
  productOf,
  rankOf,
  sizesOf,
  type Axes,
} from '../axes.js';
import { choose, op, refuseSettings, type Arguments } from '../definition.js';
import { floating, promote } from '../promotion.js';
import { asTensor, type Value } from '../values.js';
import { binary } from './arithmetic.js';
import { expand, withRank } from './shapes.js';

/** Small integers are multiplied as `int32`, and the result is cast back unless `int8` may grow. */
function multiplied(operands: Tensor[], compute: (...xs: Tensor[]) => Tensor, growsInt8 = false) {
  const xs = promote(operands);
  const { dtype } = xs[0];
  if (!/^(bool|u?int(8|16))$/.test(dtype)) return compute(...xs);
  const result = compute(...xs.map((x) => asDType(x, 'int32')));
  return growsInt8 && dtype === 'int8' ? result : asDType(result, dtype);
}

const product = (compute: (x: Tensor, y: Tensor) => Tensor) =>
  op('x1 x2', {}, (x: Tensor, y: Tensor) => multiplied([x, y], compute));

function tensordot(x: Tensor, y: Tensor, axes: number | Axes[]): Tensor {
  if (!(Array.isArray(axes) ? axes.length === 2 : axes >= 0 && axes <= rankOf(x))) {
    throw invalidArgument(`It cannot sum over the axes ${describeValue(axes)}`);
  }
  const given = Array.isArray(axes)
    ? axes
    : [indicesTo(axes).map((i) => i - axes), indicesTo(axes)];
  const [summedX, summedY] = [axesOf(x, given[0]), axesOf(y, given[1])];
  const [freeX, freeY] = [otherAxes(x, summedX), otherAxes(y, summedY)];
  const [sizesX, sizesY] = [sizesOf(x, summedX), sizesOf(y, summedY)];
  const fits = (size: unknown, i: number) =>
    typeof size !== 'number' || typeof sizesY[i] !== 'number' || size === sizesY[i];
  if (sizesX.length !== sizesY.length || !sizesX.every(fits)) {
    throw invalidArgument(`The axes [${summedX}] and [${summedY}] must have the same sizes`);
  }
  const matrix = (t: Tensor, rows: number[], columns: number[]) =>
    reshape(
      permute(t, [...rows, ...columns]),
      [rows, columns].map((each) => productOf(sizesOf(t, each))),
    );
  const result = matmul(matrix(x, freeX, summedX), matrix(y, summedY, freeY));
  return reshape(result, [...sizesOf(x, freeX), ...sizesOf(y, freeY)]);
}

function matrixProduct(x: Tensor, y: Tensor): Tensor {
  if (rankOf(y) === 1) return squeeze(matrixProduct(x, expandDims(y, 1)), { axis: -1 });
  return rankOf(x) === 1 ? squeeze(matmul(expandDims(x, 0), y), { axis: -2 }) : matmul(x, y);
}

/** Over the last axis of `x`, and `axis` of `y` if it has that many. */
const dotAlong = (axis: number) =>
  product((x, y) =>
    rankOf(x) === 0 || rankOf(y) === 0
      ? mul(x, y)
      : tensordot(x, y, [-1, Math.max(axis, -rankOf(y))]),
  );

function kron(a: Tensor, b: Tensor): Tensor {
  const [x, y] = [withRank(a, rankOf(b)), withRank(b, rankOf(a))];
  const spread = (t: Tensor, first: number) =>
    expand(
      t,
      indicesTo(rankOf(t)).map((i) => 2 * i + first),
    );
  const [sizesX, sizesY] = [sizesOf(x), sizesOf(y)];
  return reshape(
    mul(spread(x, 1), spread(y, 0)),
    sizesX.map((size, i) => productOf([size, sizesY[i]])),
  );
}

function cross(
  x: Tensor,
  y: Tensor,
  axisA: number,
  axisB: number,
  axisC: number,
  axis: number | null,
) {
  const [a, b] = promote([x, y]).map((vectors, index) => {
    const moved = moveAxes(vectors, axis ?? [axisA, axisB][index], -1);
    const length = moved.shape!.at(-1);
    if (length === 2 || length === 3) return indicesTo(length).map((i) => moved.slice(`..., ${i}`));
    throw invalidArgument(`A vector must have 2 or 3 elements, but has ${length}`);
  });
  const part = (i: number, j: number) => sub(mul(a[i] ?? 0, b[j] ?? 0), mul(a[j] ?? 0, b[i] ?? 0));
  if (a.length === 2 && b.length === 2) return part(0, 1);
  return stack([part(1, 2), part(2, 0), part(0, 1)], { axis: axis ?? axisC });
}

function correlate(a: Tensor, b: Tensor, mode: string): Tensor {
  const [x, y] = [a, b].map((each) => asDType(each, a.dtype === 'float64' ? a.dtype : 'float32'));
  const [n, m] = [x, y].map(({ shape }) => knownSize(shape, 0));
  const length = choose('mode', mode, { valid: n - m + 1, same: Math.max(n, m), full: n + m - 1 });
  const skipped = Math.floor((n + m - 1 - length) / 2);
  const padded = pad(x, [[m - 1 - skipped, length - n + skipped]]);
  return flat(conv1d(reshape(padded, [1, -1, 1]), reshape(y, [m, 1, 1])));
}

function correlations(given: Tensor): Tensor {
  const x = floating(given);
  const centred = sub(x, reduceMean(x, { axis: -1, keepDims: true }));
  const unit = div(centred, reduceEuclideanNorm(centred, { axis: -1, keepDims: true }));
  return clipByValue(matmul(unit, unit, { transposeB: true }), -1, 1);
}

export const PRODUCTS = {
  Correlate: op('x1 x2', { mode: 'valid' }, (x: Tensor, y: Tensor, mode: string) =>
    correlate(...(promote([x, y]) as [Tensor, Tensor]), mode),
  ),
  Corrcoef: op('x', {}, correlations),
  Matmul: op('x1 x2', {}, (x: Tensor, y: Tensor) =>
    multiplied([x, y], matrixProduct, rankOf(x) > 1 && rankOf(y) > 1),
  ),
  Dot: dotAlong(-2),
  Inner: dotAlong(-1),
  Vdot: product((x, y) => tensordot(flat(x), flat(y), 1)),
  Outer: binary((x, y) => mul(reshape(x, [-1, 1]), flat(y))),
  Kron: binary(kron),
  Tensordot: op('x1 x2', { axes: 2 }, (x: Tensor, y: Tensor, axes: number | Axes[]) =>
    multiplied([x, y], (a, b) => tensordot(a, b, axes)),
  ),
  Einsum: op(
    '...operands **options',
    { subscripts: undefined },
    (xs: Value[], options: Arguments, equation: string) => {
      // `optimize` only picks an order of evaluation.
      refuseSettings({ ...options, optimize: null });
      return multiplied(
        xs.map((x) => asTensor(x)),
        (...all) => einsum(equation, ...all),
        true,
      );
    },
  ),
  Cross: op('x1 x2', { axisa: -1, axisb: -1, axisc: -1, axis: null }, cross),
};
