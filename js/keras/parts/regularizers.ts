// Penalties on weights and outputs, as layers use them.

import { divideNoNan } from '../../ops/math-arithmetic.js';
import { cast } from '../../ops/math-functions.js';
import { widen } from '../../ops/dense-or-sparse.js';
import { shape } from '../../ops/shape.js';
import type { Tensor } from '../../values/tensor.js';
import type { Serialized } from '../engine/config.js';
import * as makers from './built-in-regularizers.js';
import { makeFrom, nameIfMaker, plainName } from './makers.js';

/** Gives the penalty on a weight or an output, as a scalar. */
export type Regularizer = (x: Tensor) => Tensor;

/** A name such as `'l2'`, a function, or a regularizer as a file has it. `null` is none. */
export type RegularizerOption = string | Regularizer | Serialized | null;

export function getRegularizer(option: NonNullable<RegularizerOption>): Regularizer {
  const name = nameIfMaker(option);
  if (typeof name === 'function') return name as Regularizer;
  // The class's own defaults are zeros, which nobody means by its name.
  if (typeof name === 'string' && plainName(name) === 'l1l2') return makers.l1l2(0.01, 0.01);
  return makeFrom(
    { kind: 'regularizer', makers, aliases: { orthogonal: 'OrthogonalRegularizer' } },
    name,
  );
}

/** For each example, so that it does not grow with the batch. */
export function activityPenalty(option: NonNullable<RegularizerOption>, output: Tensor): Tensor {
  const penalty = getRegularizer(option)(widen(output));
  if (output.rank === 0) return penalty;
  return divideNoNan(penalty, cast(shape(output).slice('0'), penalty.dtype));
}
