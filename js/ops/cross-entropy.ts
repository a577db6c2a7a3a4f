// Cross-entropies computed from logits, with one value for each example.

import { applyOp, type NameOption, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { softplus } from './activations.js';
import { floatOperand, nameOption } from './arguments.js';
import { concat } from './join-split.js';
import { requireLabelShape } from './label-shape.js';
import { add, mul, sub } from './math-arithmetic.js';
import { negative } from './math-functions.js';
import { reshape, shape } from './shape.js';

/** Runs an op that takes a matrix of logits on logits of any rank. */
function overRows(op: string, labels: Tensor, logits: Tensor, name: string | undefined): Tensor {
  if (logits.rank === 2) return applyOp(op, [logits, labels], undefined, name)[0];
  const sizes = shape(logits);
  const matrix = concat([[-1], sizes.slice('-1:')], 0);
  const rows = reshape(labels, labels.dtype === logits.dtype ? matrix : [-1]);
  return reshape(applyOp(op, [reshape(logits, matrix), rows])[0], sizes.slice(':-1'), { name });
}

/**
 * The cross-entropy between `labels`, which are probabilities, and `softmax(logits)`. Both have
 * the classes on their last axis, which the result lacks.
 */
export function softmaxCrossEntropyWithLogits(
  labels: Operand,
  logits: Operand,
  options?: NameOption,
): Tensor {
  const name = nameOption('softmaxCrossEntropyWithLogits', options);
  return tidy(() => {
    const scores = floatOperand(logits, 'logits', labels);
    const targets = floatOperand(labels, 'labels', scores);
    requireLabelShape('softmaxCrossEntropyWithLogits', targets, scores);
    return overRows('SoftmaxCrossEntropyWithLogits', targets, scores, name);
  });
}

/**
 * `-logSoftmax(logits)` at the class that each of `labels` numbers.
 *
 * @example
 * tl.sparseSoftmaxCrossEntropyWithLogits([1], [[0, 0]]); // [0.693]
 */
export function sparseSoftmaxCrossEntropyWithLogits(
  labels: Operand,
  logits: Operand,
  options?: NameOption,
): Tensor {
  const name = nameOption('sparseSoftmaxCrossEntropyWithLogits', options);
  return tidy(() => {
    const scores = floatOperand(logits, 'logits');
    const classes = toTensor(labels, 'int32', 'labels');
    requireLabelShape('sparseSoftmaxCrossEntropyWithLogits', classes, scores, -1);
    return overRows('SparseSoftmaxCrossEntropyWithLogits', classes, scores, name);
  });
}

/** The cross-entropy between each of `labels`, a probability, and the sigmoid of its logit. */
export function sigmoidCrossEntropyWithLogits(
  labels: Operand,
  logits: Operand,
  options?: NameOption,
): Tensor {
  const name = nameOption('sigmoidCrossEntropyWithLogits', options);
  return tidy(() => {
    const x = floatOperand(logits, 'logits', labels);
    const z = floatOperand(labels, 'labels', x);
    requireLabelShape('sigmoidCrossEntropyWithLogits', z, x);
    // Both terms are positive, so nothing cancels, and both are smooth at zero.
    return add(mul(z, softplus(negative(x))), mul(sub(1, z), softplus(x)), { name });
  });
}
