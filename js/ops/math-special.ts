// Special functions, element by element. Operands broadcast as in NumPy.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { nameOption } from './arguments.js';

/**
 * The logarithm of the magnitude of the gamma function.
 *
 * @example
 * tl.lgamma(5); // log(24)
 */
export function lgamma(x: Operand, options?: NameOption): Tensor {
  return runOp('Lgamma', [x], undefined, nameOption('lgamma', options));
}

/** The derivative of `lgamma`. */
export function digamma(x: Operand, options?: NameOption): Tensor {
  return runOp('Digamma', [x], undefined, nameOption('digamma', options));
}

/** The derivative of `digamma` of some whole order. */
export function polygamma(order: Operand, x: Operand, options?: NameOption): Tensor {
  return runOp('Polygamma', [order, x], undefined, nameOption('polygamma', options));
}

/** The Hurwitz zeta function: the sum of `(q + n) ** -x` over all whole `n` from 0. */
export function zeta(x: Operand, q: Operand, options?: NameOption): Tensor {
  return runOp('Zeta', [x, q], undefined, nameOption('zeta', options));
}

/** The lower regularized incomplete gamma function. */
export function igamma(a: Operand, x: Operand, options?: NameOption): Tensor {
  return runOp('Igamma', [a, x], undefined, nameOption('igamma', options));
}

/** `1 - igamma(a, x)`, accurate for large `x` too. */
export function igammac(a: Operand, x: Operand, options?: NameOption): Tensor {
  return runOp('Igammac', [a, x], undefined, nameOption('igammac', options));
}

/** The regularized incomplete beta function. Operands are scalars or have one shape. */
export function betainc(a: Operand, b: Operand, x: Operand, options?: NameOption): Tensor {
  return runOp('Betainc', [a, b, x], undefined, nameOption('betainc', options));
}

/** The inverse of `erf`. */
export function erfinv(x: Operand, options?: NameOption): Tensor {
  return runOp('Erfinv', [x], undefined, nameOption('erfinv', options));
}

/** The value below which a standard normal variable falls with probability `p`. */
export function ndtri(p: Operand, options?: NameOption): Tensor {
  return runOp('Ndtri', [p], undefined, nameOption('ndtri', options));
}
