// The formulas of the losses that compare whole sequences, or the examples of a batch.

import { invalidArgument } from '../../../base/errors.js';
import { requireSettings } from '../../../base/settings.js';
import { logSoftmax, softplus } from '../../../ops/activations.js';
import { oneHot, range, zerosLike } from '../../../ops/fill.js';
import { gather } from '../../../ops/gather.js';
import { stack } from '../../../ops/join-split.js';
import { pad, transpose } from '../../../ops/layout.js';
import { add, maximum, mul, sub } from '../../../ops/math-arithmetic.js';
import { cast, negative } from '../../../ops/math-functions.js';
import {
  equal,
  greater,
  less,
  logicalAnd,
  logicalNot,
  logicalOr,
  notEqual,
  where,
} from '../../../ops/math-logic.js';
import { matmul } from '../../../ops/matmul.js';
import { reduceLogSumExp, reduceSum } from '../../../ops/reductions.js';
import { expandDims, reshape, shape } from '../../../ops/shape.js';
import { whileLoop } from '../../../trace/control-flow.js';
import { formatShape, type Tensor } from '../../../values/tensor.js';
import { withMask } from '../../engine/masks.js';
import type { LossFunction } from './loss.js';

// The logarithm of no chance. Minus infinity would make the gradients NaN.
const NEVER = -1e30;

const logSumWhere = (counts: Tensor, logs: Tensor) =>
  reduceLogSumExp(where(counts, logs, NEVER), { axis: -1 });

/** Each row moved right by `count`. */
const shifted = (rows: Tensor, count: number, constantValues: number) =>
  pad(
    rows,
    [
      [0, 0],
      [count, 0],
    ],
    { constantValues },
  ).slice(`:, :${-count}`);

/** The forward algorithm, over the labels with a blank, which is 0, before and after each. */
export const ctc = (): LossFunction => (y, logits) => {
  if (y.rank !== 2 || logits.rank !== 3) {
    const given = `${formatShape(y.shape)} and ${formatShape(logits.shape)}`;
    throw invalidArgument(
      `CTC needs (batch, labels) and (batch, steps, classes), but has ${given}`,
    );
  }
  const labels = cast(y, 'int32');
  const [batch, numSteps, numClasses] = ['0', '1', '2'].map((axis) => shape(logits).slice(axis));
  const pairs = reshape(stack([zerosLike(labels), labels], { axis: -1 }), [batch, -1]);
  const states = pad(pairs, [
    [0, 0],
    [0, 1],
  ]);
  const emitted = matmul(logSoftmax(logits), oneHot(states, numClasses), { transposeB: true });
  const byStep = transpose(emitted, { perm: [1, 0, 2] });
  const maySkip = notEqual(states, shifted(states, 2, 0));
  const places = add(zerosLike(states), range(shape(states).slice('1')));
  const advance = (step: Tensor, logs: Tensor) => {
    const ways = [logs, shifted(logs, 1, NEVER), where(maySkip, shifted(logs, 2, NEVER), NEVER)];
    return [add(step, 1), add(reduceLogSumExp(stack(ways), { axis: 0 }), gather(byStep, step))];
  };
  const start = mul(cast(greater(places, 0), 'float32'), NEVER);
  const [, logs] = whileLoop((step) => less(step, numSteps), advance, [0, start]);
  const end = mul(reduceSum(cast(notEqual(labels, 0), 'int32'), { axis: -1, keepDims: true }), 2);
  return negative(logSumWhere(logicalOr(equal(places, end), equal(places, sub(end, 1))), logs));
};

export function circle(settings: {
  gamma: number;
  margin: number;
  removeDiagonal: boolean;
}): LossFunction {
  const { gamma, margin, removeDiagonal } = settings;
  requireSettings('a finite number', { gamma, margin });
  const areEqual = (items: Tensor) => equal(expandDims(items, 1), items);
  return (y, embeddings) => {
    const labels = reshape(cast(y, 'int32'), [-1]);
    const distances = maximum(sub(1, matmul(embeddings, embeddings, { transposeB: true })), 0);
    const isAlike = areEqual(labels);
    const isOther = logicalNot(areEqual(range(shape(labels).slice('0'))));
    const ofAlike = mul(maximum(add(distances, margin), 0), sub(distances, margin));
    const ofUnlike = mul(maximum(sub(1 + margin, distances), 0), sub(1 - margin, distances));
    const values = softplus(
      add(
        logSumWhere(removeDiagonal ? logicalAnd(isAlike, isOther) : isAlike, mul(ofAlike, gamma)),
        logSumWhere(logicalNot(isAlike), mul(ofUnlike, gamma)),
      ),
    );
    return withMask(values, greater(values, 0));
  };
}
