// The formulas of the losses that measure how far predictions are from targets of the same shape.

import { requireSettings } from '../../../base/settings.js';
import { softplus } from '../../../ops/activations.js';
import {
  add,
  clipByValue,
  div,
  maximum,
  mul,
  squaredDifference,
  sub,
} from '../../../ops/math-arithmetic.js';
import { abs, log, negative, square } from '../../../ops/math-functions.js';
import { equal, lessEqual, logicalOr, where } from '../../../ops/math-logic.js';
import { l2Normalize } from '../../../ops/normalization.js';
import { reduceAll, reduceMax, reduceMean, reduceSum } from '../../../ops/reductions.js';
import type { Tensor } from '../../../values/tensor.js';
import { EPSILON } from '../../parts/makers.js';
import { matchShapes } from '../alignment.js';
import type { LossFunction } from './loss.js';

const LAST = { axis: -1 };

export const onSameShapes =
  (formula: LossFunction): LossFunction =>
  (yTrue, yPred) =>
    formula(...matchShapes(yTrue, yPred));

const meanOf = (term: LossFunction) => onSameShapes((y, p) => reduceMean(term(y, p), LAST));

export const squaredError = () => meanOf((y, p) => squaredDifference(p, y));

export const absoluteError = () => meanOf((y, p) => abs(sub(y, p)));

export const percentageError = () =>
  meanOf((y, p) => mul(abs(div(sub(y, p), maximum(abs(y), EPSILON))), 100));

export function logarithmicError() {
  const logOf = (x: Tensor) => log(add(maximum(x, EPSILON), 1));
  return meanOf((y, p) => squaredDifference(logOf(p), logOf(y)));
}

export function huber({ delta }: { delta: number }) {
  requireSettings('at least 0', { delta });
  return meanOf((y, p) => {
    const error = sub(p, y);
    const far = sub(mul(abs(error), delta), delta ** 2 / 2);
    return where(lessEqual(abs(error), delta), mul(square(error), 0.5), far);
  });
}

export const logCosh = () =>
  meanOf((y, p) => {
    const error = sub(p, y);
    return sub(add(error, softplus(mul(error, -2))), Math.LN2);
  });

export function cosine({ axis }: { axis: number }) {
  const unit = (x: Tensor) => l2Normalize(x, { axis, epsilon: EPSILON ** 2 });
  return onSameShapes((y, p) => reduceSum(mul(unit(y), unit(p)), { axis }));
}

export function negativeCosine(settings: { axis: number }): LossFunction {
  return (y, p) => negative(cosine(settings)(y, p));
}

/** Targets that are all 0 or 1 stand for -1 and 1. */
function margin(y: Tensor, p: Tensor): Tensor {
  const signs = where(reduceAll(logicalOr(equal(y, 0), equal(y, 1))), sub(mul(y, 2), 1), y);
  return maximum(sub(1, mul(signs, p)), 0);
}

export const hinge = () => meanOf(margin);

export const squaredHinge = () => meanOf((y, p) => square(margin(y, p)));

export const categoricalHinge = () =>
  onSameShapes((y, p) => {
    const [right, bestWrong] = [reduceSum(mul(y, p), LAST), reduceMax(mul(sub(1, y), p), LAST)];
    return maximum(add(sub(bestWrong, right), 1), 0);
  });

export const klDivergence = () =>
  onSameShapes((...given) => {
    const [y, p] = given.map((each) => clipByValue(each, EPSILON, 1));
    return reduceSum(mul(y, log(div(y, p))), LAST);
  });

export const poisson = () => meanOf((y, p) => sub(p, mul(y, log(add(p, EPSILON)))));

export type Axes = number | number[] | null;

export function dice({ axis }: { axis: Axes }) {
  const sum = (x: Tensor) => reduceSum(x, { axis });
  return onSameShapes((y, p) =>
    sub(1, div(mul(sum(mul(y, p)), 2), add(add(sum(y), sum(p)), EPSILON))),
  );
}

export function tversky({ alpha, beta, axis }: { alpha: number; beta: number; axis: Axes }) {
  requireSettings('a finite number', { alpha, beta });
  const overlap = (a: Tensor, b: Tensor) => reduceSum(mul(a, b), { axis });
  return onSameShapes((y, p) => {
    const both = overlap(y, p);
    const wrong = add(mul(overlap(y, sub(1, p)), alpha), mul(overlap(sub(1, y), p), beta));
    return sub(1, div(both, add(add(both, wrong), EPSILON)));
  });
}
