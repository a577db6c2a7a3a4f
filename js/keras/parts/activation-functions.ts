// Those of Keras's activations that are not single ops, with Keras's defaults.

import { elu, leakyRelu, relu, relu6, softplus } from '../../ops/activations.js';
import { range } from '../../ops/fill.js';
import { split } from '../../ops/join-split.js';
import { add, clipByValue, div, maximum, minimum, mul, sub } from '../../ops/math-arithmetic.js';
import { abs, cast, expm1, sigmoid, sqrt, square, tanh } from '../../ops/math-functions.js';
import { greater, less, lessEqual, where } from '../../ops/math-logic.js';
import { cumsum } from '../../ops/math-scans.js';
import { reduceSum } from '../../ops/reductions.js';
import { shape } from '../../ops/shape.js';
import { topK } from '../../ops/top-k.js';
import { tidy } from '../../values/lifetime.js';
import type { Tensor } from '../../values/tensor.js';

export interface Rectifier {
  /** The greatest output. */
  maxValue: number | null;
  /** The slope below the threshold. */
  negativeSlope: number;
  threshold: number;
}

export function rectify(x: Tensor, { maxValue, negativeSlope, threshold }: Rectifier): Tensor {
  if (negativeSlope !== 0 && maxValue === null && threshold === 0) {
    return leakyRelu(x, { alpha: negativeSlope });
  }
  const isRelu6 = threshold === 0 && maxValue === 6;
  let upper = threshold === 0 ? (isRelu6 ? relu6 : relu)(x) : where(greater(x, threshold), x, 0);
  if (maxValue !== null && !isRelu6) upper = minimum(upper, maxValue);
  return negativeSlope === 0 ? upper : sub(upper, mul(relu(sub(threshold, x)), negativeSlope));
}

export const scaledElu = (x: Tensor, alpha: number) =>
  alpha === 1 ? elu(x) : where(greater(x, 0), x, mul(elu(x), alpha));

/** `x`, or below 0 `alpha * (exp(x / alpha) - 1)`. */
export const celu = (x: Tensor, alpha = 1) =>
  tidy(() => add(maximum(x, 0), mul(expm1(div(minimum(x, 0), alpha)), alpha)));

/** One half of `x`, times the sigmoid of the other. */
export function glu(x: Tensor, axis = -1): Tensor {
  return tidy(() => {
    const [value, gate] = split(x, 2, { axis });
    return mul(value, sigmoid(gate));
  });
}

/** `relu6(x + 3) / 6`. */
export const hardSigmoid = (x: Tensor) => tidy(() => div(relu6(add(x, 3)), 6));

/** That of Keras 2 and TensorFlow.js. */
export const legacyHardSigmoid = (x: Tensor) => clipByValue(add(mul(x, 0.2), 0.5), 0, 1);

/** `x * hardSigmoid(x)`. */
export const hardSilu = (x: Tensor) => tidy(() => mul(x, hardSigmoid(x)));

/** `x`, clipped to [-1, 1]. */
export const hardTanh = (x: Tensor) => clipByValue(x, -1, 1);

/** `x`, or 0 within the threshold. */
export const hardShrink = (x: Tensor, threshold = 0.5) =>
  tidy(() => where(greater(abs(x), threshold), x, 0));

/** Moves `x` toward 0 by the threshold. */
export const softShrink = (x: Tensor, threshold = 0.5) =>
  tidy(() => sub(x, clipByValue(x, -threshold, threshold)));

/** `x - tanh(x)`. */
export const tanhShrink = (x: Tensor) => tidy(() => sub(x, tanh(x)));

/** `x * tanh(softplus(x))`. */
export const mish = (x: Tensor) => tidy(() => mul(x, tanh(softplus(x))));

/** `(x + sqrt(x² + b)) / 2`. */
export const squareplus = (x: Tensor, b = 4) => tidy(() => div(add(x, sqrt(add(square(x), b))), 2));

/** 0 below -1, `x` above 1, and a parabola between. */
export const sparsePlus = (x: Tensor) =>
  tidy(() => where(lessEqual(x, -1), 0, where(less(x, 1), div(square(add(x, 1)), 4), x)));

/** `(x + 1) / 2`, clipped to [0, 1]. */
export const sparseSigmoid = (x: Tensor) => tidy(() => clipByValue(mul(add(x, 1), 0.5), 0, 1));

/** Along the last axis. Keras's threshold adds up running sums, where the paper's adds the values. */
export function sparsemax(x: Tensor): Tensor {
  return tidy(() => {
    const size = x.shape?.at(-1) ?? shape(x).slice('-1');
    const sorted = topK(x, size).values;
    const sums = cumsum(sorted, { axis: -1 });
    const counts = add(cast(range(size), x.dtype), 1);
    const isKept = greater(sub(sorted, div(sub(sums, 1), counts)), 0);
    const total = (values: Tensor) => reduceSum(values, { axis: -1, keepDims: true });
    const threshold = div(sub(total(where(isKept, sums, 0)), 1), total(cast(isKept, x.dtype)));
    return maximum(sub(x, threshold), 0);
  });
}

/** Gives `x` itself. */
export const linear = (x: Tensor): Tensor => x;
