// Losses over many classes that score only the true ones and a few sampled ones, so that a step's
// cost, and its gradients, do not grow with the number of classes.

import { runOp, type Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { softplus } from './activations.js';
import { checkOptions } from '../base/options.js';
import { floatOperand, shapeOf } from './arguments.js';
import { logUniformCandidateSampler, type SampledValues } from './candidate-samplers.js';
import { classMatrix } from './class-matrix.js';
import { softmaxCrossEntropyWithLogits, sigmoidCrossEntropyWithLogits } from './cross-entropy.js';
import { fill, zerosLike } from './fill.js';
import { gather } from './gather.js';
import { concat } from './join-split.js';
import { add, mul, sub } from './math-arithmetic.js';
import { cast, log } from './math-functions.js';
import { equal, where } from './math-logic.js';
import { matmul } from './matmul.js';
import type { SeedOptions } from './random-seed.js';
import { reduceAny, reduceSum } from './reductions.js';
import { expandDims, shape } from './shape.js';

/** The options of `nceLoss` and `sampledSoftmaxLoss`. */
export interface SampledLossOptions extends SeedOptions {
  /** Whether a sampled class is left out for an example that has it as a label. */
  removeAccidentalHits?: boolean;
  /**
   * Whether logits are corrected for how often their class is sampled, as by default. Without
   * that, `nceLoss` is word2vec's negative sampling.
   */
  subtractLogQ?: boolean;
}

type Arguments = [
  weights: Operand,
  biases: Operand | null,
  labels: Operand,
  inputs: Operand,
  sampled: number | SampledValues,
];

const KEYS = ['removeAccidentalHits', 'subtractLogQ', 'seed'] as const;
// A logit that adds nothing to a loss. It is finite, so that a label of 0 times it is not NaN.
const lowestLogit = ({ dtype }: Tensor) => (dtype === 'float16' ? -6e4 : -3e38);

function drawByRank(weights: Operand, labels: Tensor, count: number, seed?: number): SampledValues {
  const numClasses = shapeOf(weights)?.[0];
  if (numClasses != null) return logUniformCandidateSampler(labels, count, numClasses, { seed });
  throw invalidArgument('To sample classes, the number of rows of the weights must be known');
}

function sampledLogits(
  [weights, biases, labels, inputs, sampled]: Arguments,
  options: SampledLossOptions,
) {
  const { matrix: classes, numTrue } = classMatrix(labels, 'labels');
  const x = floatOperand(inputs, 'inputs', weights);
  const values =
    typeof sampled === 'number' ? drawByRank(weights, classes, sampled, options.seed) : sampled;
  if (!values?.sampledCandidates) {
    throw invalidArgument('sampled must be a number of classes, or what a candidate sampler gave');
  }
  const adjust = (products: Tensor, ids: Tensor, expectedCount: Tensor) => {
    const logits = biases === null ? products : add(products, gather(biases, ids));
    if (options.subtractLogQ === false) return logits;
    return sub(logits, cast(log(runOp('StopGradient', [expectedCount])), x.dtype));
  };
  const candidates = cast(values.sampledCandidates, 'int64');
  const own = reduceSum(mul(gather(weights, classes), expandDims(x, 1)), { axis: 2 });
  const others = matmul(x, gather(weights, candidates), { transposeB: true });
  const positive = adjust(own, classes, values.trueExpectedCount);
  let negative = adjust(others, candidates, values.sampledExpectedCount);
  if (options.removeAccidentalHits) {
    const isHit = reduceAny(equal(expandDims(classes, 2), candidates), { axis: 1 });
    negative = where(isHit, lowestLogit(x), negative);
  }
  const targets = fill(shape(positive), 1 / numTrue, { dtype: x.dtype });
  return { positive, negative, targets };
}

/**
 * The noise-contrastive loss of each example: how badly it tells its classes from sampled ones.
 *
 * `weights` is `[numClasses, dim]`, `biases` is `[numClasses]` or `null`, `labels` is `[batch]` or
 * `[batch, numTrue]`, and `inputs` is `[batch, dim]`. `sampled` is the result of a candidate
 * sampler, or a number of classes for `tl.random.logUniformCandidateSampler` to draw.
 *
 * @example
 * tl.reduceMean(tl.nceLoss(weights, biases, labels, tl.gather(embeddings, words), 64));
 */
export function nceLoss(
  weights: Operand,
  biases: Operand | null,
  labels: Operand,
  inputs: Operand,
  sampled: number | SampledValues,
  options: SampledLossOptions = {},
): Tensor {
  const { name } = checkOptions('nceLoss', options, ...KEYS);
  return tidy(() => {
    const { positive, negative, targets } = sampledLogits(
      [weights, biases, labels, inputs, sampled],
      options,
    );
    const missed = reduceSum(sigmoidCrossEntropyWithLogits(targets, positive), { axis: 1 });
    return add(missed, reduceSum(softplus(negative), { axis: 1 }), { name });
  });
}

/**
 * Each example's softmax cross-entropy over its own classes and sampled ones. The arguments are
 * those of `nceLoss`, and accidental hits are removed by default.
 */
export function sampledSoftmaxLoss(
  weights: Operand,
  biases: Operand | null,
  labels: Operand,
  inputs: Operand,
  sampled: number | SampledValues,
  options: SampledLossOptions = {},
): Tensor {
  const { removeAccidentalHits = true, name } = checkOptions(
    'sampledSoftmaxLoss',
    options,
    ...KEYS,
  );
  return tidy(() => {
    const { positive, negative, targets } = sampledLogits(
      [weights, biases, labels, inputs, sampled],
      {
        ...options,
        removeAccidentalHits,
      },
    );
    const probabilities = concat([targets, zerosLike(negative)], 1);
    return softmaxCrossEntropyWithLogits(probabilities, concat([positive, negative], 1), { name });
  });
}
