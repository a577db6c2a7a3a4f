// `tl.losses`: the usual training losses. Each takes the labels first, and gives a scalar mean.

import type { NameOption, Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { summarizeOperand } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { relu } from './activations.js';
import { checkOptions } from '../base/options.js';
import { floatOperand } from './arguments.js';
import {
  sigmoidCrossEntropyWithLogits,
  softmaxCrossEntropyWithLogits,
  sparseSoftmaxCrossEntropyWithLogits,
} from './cross-entropy.js';
import { requireLabelShape } from './label-shape.js';
import { add, clipByValue, div, minimum, mul, sub, xlogy } from './math-arithmetic.js';
import { abs, cast, log, negative, square } from './math-functions.js';
import { l2Normalize } from './normalization.js';
import { reduceMean, reduceSum } from './reductions.js';
import { identity, shape } from './shape.js';

/** The options of every loss. */
export interface LossOptions extends NameOption {
  /** Factors on the single losses, to whose shape they broadcast. */
  weights?: Operand;
  /**
   * `'mean'`, the default, divides the weighted sum by the number of losses, as Keras does.
   * `'sum'` does not divide, and `'none'` returns the single losses.
   */
  reduction?: 'mean' | 'sum' | 'none';
}

/** The options of `huber`. */
export interface HuberOptions extends LossOptions {
  /** The error at which the loss turns from quadratic to linear. By default, 1. */
  delta?: number;
}

/** The options of the cross-entropies whose labels are probabilities. */
export interface CrossEntropyOptions extends LossOptions {
  /** How far, from 0 to 1, the labels are moved towards equal probabilities. By default, 0. */
  labelSmoothing?: number;
}

// Keeps logarithms of probabilities finite, at Keras's bound.
const EPSILON = 1e-7;

function reduceLosses(caller: string, losses: Tensor, options: LossOptions): Tensor {
  const { weights, reduction = 'mean', name } = options;
  const weighted = weights === undefined ? losses : mul(losses, weights);
  if (reduction === 'mean') return reduceMean(weighted, { name });
  if (reduction === 'sum') return reduceSum(weighted, { name });
  if (reduction === 'none') return identity(weighted, { name });
  throw invalidArgument(
    `${caller} takes a reduction of 'mean', 'sum' or 'none', but got ${describeValue(reduction)}`,
  );
}

/** A loss whose labels have the shape of its predictions, and are cast to their dtype. */
function pairedLoss<Options extends LossOptions>(
  caller: string,
  [labels, predictions]: [Operand, Operand],
  options: Options,
  compute: (labels: Tensor, predictions: Tensor) => Tensor,
  ...keys: (keyof Options & string)[]
): Tensor {
  checkOptions(caller, options, 'weights', 'reduction', ...keys);
  return tidy(() => {
    // Plain labels may need float64. A tensor of them is cast, whatever its dtype.
    const plainLabels = summarizeOperand(labels).tensorDType ? [] : labels;
    const predicted = floatOperand(predictions, 'predictions', plainLabels);
    const given = floatOperand(labels, 'labels', predicted);
    requireLabelShape(caller, given, predicted);
    const expected = given.dtype === predicted.dtype ? given : cast(given, predicted.dtype);
    return reduceLosses(caller, compute(expected, predicted), options);
  });
}

function smooth(labels: Tensor, amount: number | undefined, classes: () => Operand): Tensor {
  return amount ? add(mul(labels, 1 - amount), div(amount, classes())) : labels;
}

/**
 * The mean of `(predictions - labels)²`.
 *
 * @example
 * tl.losses.meanSquaredError([0, 0], [1, 3]); // 5
 */
export function meanSquaredError(
  labels: Operand,
  predictions: Operand,
  options: LossOptions = {},
): Tensor {
  return pairedLoss('meanSquaredError', [labels, predictions], options, (y, p) =>
    square(sub(p, y)),
  );
}

/** The mean of `|predictions - labels|`. */
export function meanAbsoluteError(
  labels: Operand,
  predictions: Operand,
  options: LossOptions = {},
): Tensor {
  return pairedLoss('meanAbsoluteError', [labels, predictions], options, (y, p) => abs(sub(p, y)));
}

/** Half the squared error up to `delta`, and linear beyond, so that outliers count for less. */
export function huber(labels: Operand, predictions: Operand, options: HuberOptions = {}): Tensor {
  const compute = (y: Tensor, p: Tensor) => {
    const error = abs(sub(p, y));
    const bounded = minimum(error, options.delta ?? 1);
    return mul(bounded, sub(error, mul(bounded, 0.5)));
  };
  return pairedLoss('huber', [labels, predictions], options, compute, 'delta');
}

/** `max(1 - labels * logits, 0)`, for labels of -1 and 1. A label of 0 counts as -1. */
export function hinge(labels: Operand, logits: Operand, options: LossOptions = {}): Tensor {
  return pairedLoss('hinge', [labels, logits], options, (y, x) =>
    relu(sub(1, mul(sub(mul(relu(y), 2), 1), x))),
  );
}

/** The cross-entropy of yes-or-no `labels` and predicted `probabilities`. */
export function logLoss(
  labels: Operand,
  probabilities: Operand,
  options: LossOptions = {},
): Tensor {
  return pairedLoss('logLoss', [labels, probabilities], options, (y, p) => {
    const clipped = clipByValue(p, EPSILON, 1 - EPSILON);
    return negative(add(xlogy(y, clipped), xlogy(sub(1, y), sub(1, clipped))));
  });
}

/** The Kullback-Leibler divergence between distributions along the last axis. */
export function klDivergence(
  labels: Operand,
  probabilities: Operand,
  options: LossOptions = {},
): Tensor {
  return pairedLoss('klDivergence', [labels, probabilities], options, (y, p) => {
    const clipped = clipByValue(y, EPSILON, 1);
    return reduceSum(mul(clipped, log(div(clipped, clipByValue(p, EPSILON, 1)))), { axis: -1 });
  });
}

/** One less the cosine of the angle between vectors along the last axis. */
export function cosineDistance(
  labels: Operand,
  predictions: Operand,
  options: LossOptions = {},
): Tensor {
  const axis = -1;
  return pairedLoss('cosineDistance', [labels, predictions], options, (y, p) =>
    sub(1, reduceSum(mul(l2Normalize(y, { axis }), l2Normalize(p, { axis })), { axis })),
  );
}

/** The cross-entropy of yes-or-no `labels` and `sigmoid(logits)`. */
export function sigmoidCrossEntropy(
  labels: Operand,
  logits: Operand,
  options: CrossEntropyOptions = {},
): Tensor {
  const compute = (y: Tensor, x: Tensor) => {
    const targets = smooth(y, options.labelSmoothing, () => floatOperand(2, 'classes', y));
    return sigmoidCrossEntropyWithLogits(targets, x);
  };
  return pairedLoss('sigmoidCrossEntropy', [labels, logits], options, compute, 'labelSmoothing');
}

/** The cross-entropy of one-hot `labels`, or any probabilities, and `softmax(logits)`. */
export function softmaxCrossEntropy(
  labels: Operand,
  logits: Operand,
  options: CrossEntropyOptions = {},
): Tensor {
  const compute = (y: Tensor, x: Tensor) => {
    const targets = smooth(y, options.labelSmoothing, () => cast(shape(y).slice('-1'), y.dtype));
    return softmaxCrossEntropyWithLogits(targets, x);
  };
  return pairedLoss('softmaxCrossEntropy', [labels, logits], options, compute, 'labelSmoothing');
}

/**
 * The cross-entropy of `softmax(logits)` for `labels` that number the classes.
 *
 * @example
 * tl.losses.sparseSoftmaxCrossEntropy([2, 0], logits); // logits: [2, classes]
 */
export function sparseSoftmaxCrossEntropy(
  labels: Operand,
  logits: Operand,
  options: LossOptions = {},
): Tensor {
  const caller = 'sparseSoftmaxCrossEntropy';
  checkOptions(caller, options, 'weights', 'reduction');
  return tidy(() =>
    reduceLosses(caller, sparseSoftmaxCrossEntropyWithLogits(labels, logits), options),
  );
}
