// Dropout: zeroing random elements while training.

import type { Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { isTensorLike } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { floatOperand } from './arguments.js';
import { div, mul, sub } from './math-arithmetic.js';
import { cast } from './math-functions.js';
import { greaterEqual, where } from './math-logic.js';
import type { SeedOptions } from './random-seed.js';
import { uniform } from './random.js';
import { shape } from './shape.js';

/** The options of `dropout`. */
export interface DropoutOptions extends SeedOptions {
  /** The shape of the mask, which is broadcast. By default, that of `x`. */
  noiseShape?: Operand;
}

/** Zeroes each element with probability `rate`, and divides the others by `1 - rate`. */
export function dropout(x: Operand, rate: Operand, options: DropoutOptions = {}): Tensor {
  const { noiseShape, seed, name } = checkOptions('dropout', options, 'noiseShape', 'seed');
  if (!isTensorLike(rate) && !(typeof rate === 'number' && rate >= 0 && rate < 1)) {
    throw invalidArgument(`A dropout rate must be in [0, 1), but is ${describeValue(rate)}`);
  }
  return tidy(() => {
    const input = floatOperand(x, 'x');
    const { dtype } = input;
    const scaled =
      typeof rate === 'number' ? mul(input, 1 / (1 - rate)) : div(input, sub(1, cast(rate, dtype)));
    const noise = uniform(noiseShape ?? shape(input), { dtype, seed });
    const threshold = typeof rate === 'number' ? rate : cast(rate, dtype);
    return where(greaterEqual(noise, threshold), scaled, 0, { name });
  });
}
