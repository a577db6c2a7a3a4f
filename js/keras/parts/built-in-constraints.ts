// `tl.keras.constraints`

import { requireSettings } from '../../base/settings.js';
import { add, clipByValue, div, maximum, minimum, mul } from '../../ops/math-arithmetic.js';
import { sqrt, square } from '../../ops/math-functions.js';
import { reduceSum } from '../../ops/reductions.js';
import { tidy } from '../../values/lifetime.js';
import type { Operand } from '../../values/operand.js';
import type { Tensor } from '../../values/tensor.js';
import { EPSILON, maker } from './makers.js';

type Axis = number | number[];

function withNorms(axis: Axis, wanted: (norms: Tensor) => Operand) {
  return (weight: Tensor): Tensor =>
    tidy(() => {
      const norms = sqrt(reduceSum(square(weight), { axis, keepDims: true }));
      return mul(weight, div(wanted(norms), add(norms, EPSILON)));
    });
}

/** Makes negative elements 0. */
export const nonNeg = maker(
  ['constraints', 'NonNeg'],
  {},
  () =>
    (weight: Tensor): Tensor =>
      maximum(weight, 0),
);

/** Scales down what has a norm along `axis` above `maxValue`. By default, these are 0 and 2. */
export const maxNorm = maker(
  ['constraints', 'MaxNorm'],
  { maxValue: 2, axis: 0 },
  ({ maxValue, axis }: { maxValue: number; axis: Axis }) => {
    requireSettings('at least 0', { maxValue });
    return withNorms(axis, (norms) => minimum(norms, maxValue));
  },
);

/** Scales to a norm of 1 along `axis`, which is 0 by default. */
export const unitNorm = maker(
  ['constraints', 'UnitNorm'],
  { axis: 0 },
  ({ axis }: { axis: Axis }) => withNorms(axis, () => 1),
);

/** Moves the norms along `axis` the share `rate` of the way into `[minValue, maxValue]`. */
export const minMaxNorm = maker(
  ['constraints', 'MinMaxNorm'],
  { minValue: 0, maxValue: 1, rate: 1, axis: 0 },
  ({
    minValue,
    maxValue,
    rate,
    axis,
  }: {
    minValue: number;
    maxValue: number;
    rate: number;
    axis: Axis;
  }) => {
    requireSettings('at least 0', { minValue, maxValue, rate });
    const clipped = (norms: Tensor) => clipByValue(norms, minValue, maxValue);
    return withNorms(axis, (norms) => add(mul(clipped(norms), rate), mul(norms, 1 - rate)));
  },
);

export { nonNeg as NonNeg, maxNorm as MaxNorm, unitNorm as UnitNorm, minMaxNorm as MinMaxNorm };
