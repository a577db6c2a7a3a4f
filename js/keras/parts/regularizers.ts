// Penalties on weights and outputs.

import { invalidArgument } from '../../base/errors.js';
import type { Tensor } from '../../values/tensor.js';
import type { Serialized } from '../engine/config.js';

export type Regularizer = (x: Tensor) => Tensor;

/** A name such as `'l2'`, a function, or a regularizer as a file has it. `null` is none. */
export type RegularizerOption = string | Regularizer | Serialized | null;

export function activityPenalty(option: RegularizerOption, output: Tensor): Tensor {
  if (typeof option === 'function') return option(output);
  throw invalidArgument('Unknown regularizer');
}
