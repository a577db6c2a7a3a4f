// What is done to a weight after each step.

import type { Tensor } from '../../values/tensor.js';
import type { Serialized } from '../engine/config.js';

export type Constraint = (weight: Tensor) => Tensor;

/** A name such as `'non_neg'`, a function, or a constraint as a file has it. `null` is none. */
export type ConstraintOption = string | Constraint | Serialized | null;
