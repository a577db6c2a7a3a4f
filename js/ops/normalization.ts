// Scaling values to a standard length, or to a standard mean and variance.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { floatOperand } from './arguments.js';
import { add, maximum, mul, squaredDifference, sub } from './math-arithmetic.js';
import { rsqrt, square } from './math-functions.js';
import { reduceMean, reduceSum, type ReduceOptions } from './reductions.js';

/** The options of `l2Normalize`. */
export interface L2NormalizeOptions extends NameOption {
  /** The axis or axes of each vector. By default, all. */
  axis?: Operand | null;
  /** The least sum of squares to divide by the root of. By default, 1e-12. */
  epsilon?: number;
}

/** The options of `batchNormalization`. */
export interface BatchNormalizationOptions extends NameOption {
  /** A factor on the normalized values, often called gamma. */
  scale?: Operand;
  /** Added last, and often called beta. */
  offset?: Operand;
  /** Added to the variance. By default, 0.001, as in Keras. */
  epsilon?: number;
}

/** The options of `layerNormalization`. */
export interface LayerNormalizationOptions extends BatchNormalizationOptions {
  /** The axis or axes to normalize over. By default, the last. */
  axis?: Operand;
}

/** The options of `localResponseNormalization`. */
export interface LocalResponseNormalizationOptions extends NameOption {
  /** How many channels on each side count. By default, 5. */
  depthRadius?: number;
  /** By default, 1. */
  bias?: number;
  /** By default, 1. */
  alpha?: number;
  /** By default, 0.5. */
  beta?: number;
}

/**
 * `x`, scaled to a Euclidean length of 1.
 *
 * @example
 * tl.l2Normalize([[3, 4]], { axis: -1 }); // [[0.6, 0.8]]
 */
export function l2Normalize(x: Operand, options: L2NormalizeOptions = {}): Tensor {
  const { axis, epsilon = 1e-12, name } = checkOptions('l2Normalize', options, 'axis', 'epsilon');
  return tidy(() => {
    const input = floatOperand(x, 'x');
    const squares = reduceSum(square(input), { axis, keepDims: true });
    return mul(input, rsqrt(maximum(squares, epsilon)), { name });
  });
}

/** The mean, and the variance about it, along some axes. */
export function moments(
  x: Operand,
  options: ReduceOptions = {},
): { mean: Tensor; variance: Tensor } {
  const { axis, keepDims, name } = checkOptions('moments', options, 'axis', 'keepDims');
  return tidy(() => {
    const input = floatOperand(x, 'x');
    const center = reduceMean(input, { axis, keepDims: true });
    // Deviations sum to zero, and so would the gradient through their centre.
    const squares = squaredDifference(input, runOp('StopGradient', [center]));
    const variance = reduceMean(squares, { axis, keepDims, name });
    return { mean: keepDims ? center : reduceMean(center, { axis }), variance };
  });
}

function normalize(
  x: Operand,
  mean: Operand,
  variance: Operand,
  { scale, offset, epsilon = 0.001, name }: BatchNormalizationOptions,
): Tensor {
  const input = floatOperand(x, 'x', mean, variance);
  const inverse = rsqrt(add(floatOperand(variance, 'variance', input), epsilon));
  const factor = scale === undefined ? inverse : mul(inverse, scale);
  if (offset === undefined) return mul(sub(input, mean), factor, { name });
  return add(mul(sub(input, mean), factor), offset, { name });
}

/**
 * `(x - mean) / sqrt(variance + epsilon) * scale + offset`.
 *
 * @example
 * const { mean, variance } = tl.moments(images, { axis: [0, 1, 2] });
 * tl.batchNormalization(images, mean, variance, { scale, offset });
 */
export function batchNormalization(
  x: Operand,
  mean: Operand,
  variance: Operand,
  options: BatchNormalizationOptions = {},
): Tensor {
  checkOptions('batchNormalization', options, 'scale', 'offset', 'epsilon');
  return tidy(() => normalize(x, mean, variance, options));
}

/** Gives each example a mean of 0 and a variance of 1, then applies `scale` and `offset`. */
export function layerNormalization(x: Operand, options: LayerNormalizationOptions = {}): Tensor {
  checkOptions('layerNormalization', options, 'axis', 'scale', 'offset', 'epsilon');
  return tidy(() => {
    const input = floatOperand(x, 'x');
    const { mean, variance } = moments(input, { axis: options.axis ?? -1, keepDims: true });
    return normalize(input, mean, variance, options);
  });
}

/** Divides images by `(bias + alpha * s) ** beta`, where `s` sums the squares of nearby channels. */
export function localResponseNormalization(
  x: Operand,
  options: LocalResponseNormalizationOptions = {},
): Tensor {
  const caller = 'localResponseNormalization';
  checkOptions(caller, options, 'depthRadius', 'bias', 'alpha', 'beta');
  const { depthRadius, bias, alpha, beta, name } = options;
  return runOp('LRN', [x], { depth_radius: depthRadius, bias, alpha, beta }, name);
}
