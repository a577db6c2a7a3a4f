// Functions of one tensor, element by element.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { summarizeOperand } from '../values/operand.js';
import { constantDType, type Summary } from '../base/plain-value.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, nameOption, partDType } from './arguments.js';

/** The options of `cast`. */
export interface CastOptions extends NameOption {
  /** Whether a narrower float type drops the extra digits instead of rounding. */
  truncate?: boolean;
}

/** What plain values start as, so that they lose no digits that `target` could hold. */
function sourceDType(summary: Summary, target: DType): DType {
  const isWider = /int|float64|complex128/.test(target);
  const isReal = !summary.naturalDType && summary.numbers === 'real';
  return isReal && isWider ? 'float64' : constantDType(summary);
}

/**
 * `x` as another dtype. Floats become integers by rounding toward zero, integers that do not fit
 * wrap around, and complex numbers become real by losing their imaginary part.
 *
 * @example
 * tl.cast([1.8, -1.8], 'int32'); // [1, -1]
 */
export function cast(x: Operand, dtype: DType, options: CastOptions = {}): Tensor {
  const { truncate, name } = checkOptions('cast', options, 'truncate');
  const summary = summarizeOperand(x);
  const source = summary.tensorDType ?? sourceDType(summary, dtype);
  return runOp('Cast', [x], { SrcT: source, DstT: dtype, Truncate: truncate }, name);
}

/** `-x`. */
export function negative(x: Operand, options?: NameOption): Tensor {
  return runOp('Neg', [x], undefined, nameOption('negative', options));
}

/** The absolute value, which for a complex number is real. */
export function abs(x: Operand, options?: NameOption): Tensor {
  const name = nameOption('abs', options);
  const Tout = partDType(dtypeOf(x));
  return Tout ? runOp('ComplexAbs', [x], { Tout }, name) : runOp('Abs', [x], undefined, name);
}

/** -1, 0 or 1, as `x` is negative, zero or positive; for a complex number, `x / |x|`. */
export function sign(x: Operand, options?: NameOption): Tensor {
  return runOp('Sign', [x], undefined, nameOption('sign', options));
}

/** Rounds down. */
export function floor(x: Operand, options?: NameOption): Tensor {
  return runOp('Floor', [x], undefined, nameOption('floor', options));
}

/** Rounds up. */
export function ceil(x: Operand, options?: NameOption): Tensor {
  return runOp('Ceil', [x], undefined, nameOption('ceil', options));
}

/** Rounds to the nearest whole number, and halves to the even one, unlike `Math.round`. */
export function round(x: Operand, options?: NameOption): Tensor {
  return runOp('Round', [x], undefined, nameOption('round', options));
}

/** `x * x`. */
export function square(x: Operand, options?: NameOption): Tensor {
  return runOp('Square', [x], undefined, nameOption('square', options));
}

/** `1 / x`. */
export function reciprocal(x: Operand, options?: NameOption): Tensor {
  return runOp('Reciprocal', [x], undefined, nameOption('reciprocal', options));
}

/** The square root. */
export function sqrt(x: Operand, options?: NameOption): Tensor {
  return runOp('Sqrt', [x], undefined, nameOption('sqrt', options));
}

/** `1 / sqrt(x)`. */
export function rsqrt(x: Operand, options?: NameOption): Tensor {
  return runOp('Rsqrt', [x], undefined, nameOption('rsqrt', options));
}

/** e to the power of `x`. */
export function exp(x: Operand, options?: NameOption): Tensor {
  return runOp('Exp', [x], undefined, nameOption('exp', options));
}

/** `exp(x) - 1`, accurate for small `x` too. */
export function expm1(x: Operand, options?: NameOption): Tensor {
  return runOp('Expm1', [x], undefined, nameOption('expm1', options));
}

/** The natural logarithm. */
export function log(x: Operand, options?: NameOption): Tensor {
  return runOp('Log', [x], undefined, nameOption('log', options));
}

/** `log(1 + x)`, accurate for small `x` too. */
export function log1p(x: Operand, options?: NameOption): Tensor {
  return runOp('Log1p', [x], undefined, nameOption('log1p', options));
}

/** The hyperbolic tangent. */
export function tanh(x: Operand, options?: NameOption): Tensor {
  return runOp('Tanh', [x], undefined, nameOption('tanh', options));
}

/** `1 / (1 + exp(-x))`. */
export function sigmoid(x: Operand, options?: NameOption): Tensor {
  return runOp('Sigmoid', [x], undefined, nameOption('sigmoid', options));
}

/** The Gauss error function. */
export function erf(x: Operand, options?: NameOption): Tensor {
  return runOp('Erf', [x], undefined, nameOption('erf', options));
}

/** `1 - erf(x)`, accurate for large `x` too. */
export function erfc(x: Operand, options?: NameOption): Tensor {
  return runOp('Erfc', [x], undefined, nameOption('erfc', options));
}
