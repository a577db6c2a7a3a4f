// Lines up targets, predictions and weights whose ranks differ, as Keras does.

import { invalidArgument } from '../../base/errors.js';
import { cast } from '../../ops/math-functions.js';
import { mul } from '../../ops/math-arithmetic.js';
import { expandDims, reshape, shape, squeeze } from '../../ops/shape.js';
import { toTensor, type Operand } from '../../values/operand.js';
import { formatShape, type Shape, type Tensor } from '../../values/tensor.js';
import { maskOf } from '../engine/masks.js';

/** What a loss or a metric is given for one output. All but the mask are `float32`. */
export interface Outcome {
  yTrue: Tensor;
  yPred: Tensor;
  weights?: Tensor;
  mask?: Tensor;
}

export const asFloats = (x: Tensor) => (x.dtype === 'float32' ? x : cast(x, 'float32'));

export function outcomeOf(yTrue: Operand, yPred: Operand, weights?: Operand): Outcome {
  const predicted = toTensor(yPred, 'float32', 'The predictions');
  return {
    yTrue: asFloats(toTensor(yTrue, 'float32', 'The targets')),
    yPred: asFloats(predicted),
    weights:
      weights === undefined ? undefined : asFloats(toTensor(weights, 'float32', 'The weights')),
    mask: maskOf(predicted),
  };
}

export const dropLastAxis = (x: Tensor) => squeeze(x, { axis: [-1] });

const hasSpareAxis = (x: Tensor, other: Tensor) =>
  x.rank === other.rank! + 1 && x.shape!.at(-1) === 1;

/** Makes up for a last axis of 1 that only one of them has. A vector gains it. */
export function matchRanks(a: Tensor, b: Tensor): [Tensor, Tensor] {
  if (hasSpareAxis(a, b)) return b.rank === 1 ? [a, expandDims(b, -1)] : [dropLastAxis(a), b];
  if (hasSpareAxis(b, a)) return a.rank === 1 ? [expandDims(a, -1), b] : [a, dropLastAxis(b)];
  return [a, b];
}

const agree = (a: Shape, b: Shape) =>
  !a || !b || (a.length === b.length && a.every((size, i) => (size ?? b[i]) === (b[i] ?? size)));

/** Like `matchRanks`. Targets that would only broadcast train a wrong model in silence. */
export function matchShapes(yTrue: Tensor, yPred: Tensor): [Tensor, Tensor] {
  const matched = matchRanks(yTrue, yPred);
  const [y, p] = matched;
  // A size that varies can be compared only in a run, which this does.
  if (agree(y.shape, p.shape))
    return p.shape?.includes(null, 1) ? [reshape(y, shape(p)), p] : matched;
  const couldBeClasses = agree(yTrue.shape, yPred.shape!.slice(0, -1)) || yTrue.shape!.at(-1) === 1;
  throw invalidArgument(
    `The targets must have the predictions' shape, ${formatShape(yPred.shape)}, but have ` +
      formatShape(yTrue.shape) +
      (couldBeClasses ? ". For classes' numbers, use the sparse_categorical loss or metric" : ''),
  );
}

/** The numbers of the right classes, with one for each row of `yPred` along `axis`. */
export function classesFor(yTrue: Tensor, yPred: Tensor, axis = -1): Tensor {
  const isColumn = yTrue.rank === yPred.rank && yTrue.shape!.at(axis) === 1;
  const classes = isColumn ? squeeze(yTrue, { axis: [axis] }) : yTrue;
  const expected = yPred.shape && yPred.shape.toSpliced(axis, 1);
  if (agree(classes.shape, expected)) return cast(classes, 'int32');
  throw invalidArgument(
    `The targets must be classes' numbers of shape ${formatShape(expected)}, but have ` +
      formatShape(yTrue.shape) +
      (agree(yTrue.shape, yPred.shape)
        ? '. For one-hot targets, use the categorical loss or metric'
        : ''),
  );
}

/** `weights`, which go by the leading axes of `values`, with as many axes as those. */
export function spreadOver(values: Tensor, weights: Tensor): Tensor {
  let spread = hasSpareAxis(weights, values) ? dropLastAxis(weights) : weights;
  if (values.rank === 0) return spread;
  while (spread.rank! < values.rank!) spread = expandDims(spread, -1);
  const sizes = spread.shape!.map((size) => (size === 1 ? null : size));
  if (agree(sizes, values.shape)) return spread;
  const shapes = `${formatShape(weights.shape)} do not fit values of shape ${formatShape(values.shape)}`;
  throw invalidArgument(`Weights of shape ${shapes}`);
}

/** The product of those of `factors` that there are, spread over `values`. */
export function weightsFor(values: Tensor, ...factors: (Tensor | undefined)[]): Tensor | undefined {
  const spread = factors.flatMap((each) => (each ? spreadOver(values, asFloats(each)) : []));
  return spread.length > 0 ? spread.reduce((a, b) => mul(a, b)) : undefined;
}

/** The targets and the predictions, with a row for each example and a column for each class. */
export function asMatrices({ yTrue, yPred }: Outcome): [Tensor, Tensor] {
  const matched = matchShapes(yTrue, yPred);
  if (matched[1].rank === 2) return matched;
  throw invalidArgument(
    `The predictions must be (batch, classes), but are ${formatShape(yPred.shape)}`,
  );
}
