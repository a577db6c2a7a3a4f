// Circular and hyperbolic functions, element by element. Angles are in radians.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { nameOption } from './arguments.js';

/** The sine of an angle in radians. */
export function sin(x: Operand, options?: NameOption): Tensor {
  return runOp('Sin', [x], undefined, nameOption('sin', options));
}

/** The cosine of an angle in radians. */
export function cos(x: Operand, options?: NameOption): Tensor {
  return runOp('Cos', [x], undefined, nameOption('cos', options));
}

/** The tangent of an angle in radians. */
export function tan(x: Operand, options?: NameOption): Tensor {
  return runOp('Tan', [x], undefined, nameOption('tan', options));
}

/** The inverse sine, from -π/2 to π/2. */
export function asin(x: Operand, options?: NameOption): Tensor {
  return runOp('Asin', [x], undefined, nameOption('asin', options));
}

/** The inverse cosine, from 0 to π. */
export function acos(x: Operand, options?: NameOption): Tensor {
  return runOp('Acos', [x], undefined, nameOption('acos', options));
}

/** The inverse tangent, from -π/2 to π/2. */
export function atan(x: Operand, options?: NameOption): Tensor {
  return runOp('Atan', [x], undefined, nameOption('atan', options));
}

/**
 * The angle of the point `(x, y)`, from -π to π.
 *
 * @example
 * tl.atan2([1, 0], [0, -1]); // [π/2, π]
 */
export function atan2(y: Operand, x: Operand, options?: NameOption): Tensor {
  return runOp('Atan2', [y, x], undefined, nameOption('atan2', options));
}

/** The hyperbolic sine. */
export function sinh(x: Operand, options?: NameOption): Tensor {
  return runOp('Sinh', [x], undefined, nameOption('sinh', options));
}

/** The hyperbolic cosine. */
export function cosh(x: Operand, options?: NameOption): Tensor {
  return runOp('Cosh', [x], undefined, nameOption('cosh', options));
}

/** The inverse hyperbolic sine. */
export function asinh(x: Operand, options?: NameOption): Tensor {
  return runOp('Asinh', [x], undefined, nameOption('asinh', options));
}

/** The inverse hyperbolic cosine; NaN for a real `x` below 1. */
export function acosh(x: Operand, options?: NameOption): Tensor {
  return runOp('Acosh', [x], undefined, nameOption('acosh', options));
}

/** The inverse hyperbolic tangent; NaN for a real `x` beyond -1 or 1. */
export function atanh(x: Operand, options?: NameOption): Tensor {
  return runOp('Atanh', [x], undefined, nameOption('atanh', options));
}
