// `tl.bitwise`: the bits of integers, element by element. Operands broadcast as in NumPy.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { nameOption } from './arguments.js';

/** `x & y`. */
export function bitwiseAnd(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('BitwiseAnd', [x, y], undefined, nameOption('bitwiseAnd', options));
}

/** `x | y`. */
export function bitwiseOr(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('BitwiseOr', [x, y], undefined, nameOption('bitwiseOr', options));
}

/** `x ^ y`. */
export function bitwiseXor(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('BitwiseXor', [x, y], undefined, nameOption('bitwiseXor', options));
}

/** `~x`. */
export function invert(x: Operand, options?: NameOption): Tensor {
  return runOp('Invert', [x], undefined, nameOption('invert', options));
}

/** `x << y`. The shift is clamped to between 0 and one less than the dtype's bits. */
export function leftShift(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('LeftShift', [x, y], undefined, nameOption('leftShift', options));
}

/** `x >> y`, which keeps the sign of a signed dtype. The shift is clamped as in `leftShift`. */
export function rightShift(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('RightShift', [x, y], undefined, nameOption('rightShift', options));
}
