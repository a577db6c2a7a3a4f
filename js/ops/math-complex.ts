// Building complex numbers, and taking them apart.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { complexDType, dtypeOf, floatOperand, nameOption, partDType } from './arguments.js';

/**
 * Complex numbers from their parts, which broadcast.
 *
 * @example
 * tl.abs(tl.complex([3, 0], 4)); // [5, 4]
 */
export function complex(real: Operand, imag: Operand, options?: NameOption): Tensor {
  const name = nameOption('complex', options);
  return tidy(() => {
    const first = floatOperand(real, 'real', imag);
    return runOp('Complex', [first, imag], { Tout: complexDType(first.dtype) }, name);
  });
}

/** The real part; `x` itself if it is real. */
export function real(x: Operand, options?: NameOption): Tensor {
  const name = nameOption('real', options);
  const T = dtypeOf(x);
  const Tout = partDType(T);
  return Tout ? runOp('Real', [x], { Tout }, name) : runOp('Identity', [x], { T }, name);
}

/** The imaginary part; zeros if `x` is real. */
export function imag(x: Operand, options?: NameOption): Tensor {
  const name = nameOption('imag', options);
  const T = dtypeOf(x);
  const Tout = partDType(T);
  return Tout ? runOp('Imag', [x], { Tout }, name) : runOp('ZerosLike', [x], { T }, name);
}

/** The argument, from -π to π. That of a real number is 0, or π if it is negative. */
export function angle(x: Operand, options?: NameOption): Tensor {
  const name = nameOption('angle', options);
  const T = dtypeOf(x);
  const Tout = partDType(T);
  if (Tout) return runOp('Angle', [x], { Tout }, name);
  return tidy(() => runOp('SelectV2', [runOp('Less', [x, 0], { T }), Math.PI, 0], { T }, name));
}

/** The complex conjugate; `x` itself if it is real. */
export function conj(x: Operand, options?: NameOption): Tensor {
  const T = dtypeOf(x);
  return runOp(partDType(T) ? 'Conj' : 'Identity', [x], { T }, nameOption('conj', options));
}
