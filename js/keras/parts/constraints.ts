// What is done to a weight after each step.

import type { Tensor } from '../../values/tensor.js';
import type { Serialized } from '../engine/config.js';
import * as makers from './built-in-constraints.js';
import { makeFrom, nameIfMaker } from './makers.js';

/** Gives the value that a weight is to have. */
export type Constraint = (weight: Tensor) => Tensor;

/** A name such as `'non_neg'`, a function, or a constraint as a file has it. `null` is none. */
export type ConstraintOption = string | Constraint | Serialized | null;

export function getConstraint(option: NonNullable<ConstraintOption>): Constraint {
  const name = nameIfMaker(option);
  return typeof name === 'function'
    ? (name as Constraint)
    : makeFrom({ kind: 'constraint', makers }, name);
}
