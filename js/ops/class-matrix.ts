// The true classes of a batch, in the form that samplers and sampled losses need.

import type { Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import { toTensor } from '../values/operand.js';
import { formatShape, type Tensor } from '../values/tensor.js';
import { cast } from './math-functions.js';
import { expandDims } from './shape.js';

/** `classes` as an `int64` matrix of `[batch, numTrue]`. Call it inside a `tidy`. */
export function classMatrix(classes: Operand, what: string): { matrix: Tensor; numTrue: number } {
  const given = toTensor(classes, 'int64', what);
  const { shape, dtype } = given;
  const numTrue = shape?.length === 1 ? 1 : shape?.length === 2 && shape[1];
  if (!numTrue || !dtype.includes('int')) {
    throw invalidArgument(
      `${what} must be integers of shape [batch] or [batch, numTrue], with numTrue known, ` +
        `but are ${dtype} of shape ${formatShape(shape)}`,
    );
  }
  const wide = dtype === 'int64' ? given : cast(given, 'int64');
  return { matrix: given.rank === 1 ? expandDims(wide, 1) : wide, numTrue };
}
