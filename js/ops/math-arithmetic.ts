// Arithmetic on pairs of tensors, element by element. Operands broadcast as in NumPy.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { tidy } from '../values/lifetime.js';
import { isTensorLike, summarizeOperand, toTensor } from '../values/operand.js';
import { tensorDType } from '../base/plain-value.js';
import type { Tensor } from '../values/tensor.js';
import { nameOption } from './arguments.js';

// The float type in which each integer type is divided.
const QUOTIENT_DTYPES: Partial<Record<DType, DType>> = {
  int8: 'float32',
  uint8: 'float32',
  int16: 'float32',
  uint16: 'float32',
  int32: 'float64',
  uint32: 'float64',
  int64: 'float64',
  uint64: 'float64',
};

function operandDType(x: Operand, y: Operand): DType {
  if (isTensorLike(x)) return x.dtype;
  if (isTensorLike(y)) return y.dtype;
  const summary = summarizeOperand(y, summarizeOperand(x));
  return summary.tensorDType ?? tensorDType(summary);
}

/**
 * `x + y`. Like all arithmetic, it broadcasts, and integers wrap around. Strings are joined.
 *
 * @example
 * tl.add([[1], [2]], [10, 20]); // [[11, 21], [12, 22]]
 */
export function add(x: Operand, y: Operand, options?: NameOption): Tensor {
  const op = operandDType(x, y) === 'string' ? 'Add' : 'AddV2';
  return runOp(op, [x, y], undefined, nameOption('add', options) ?? 'Add');
}

/** The sum of tensors that all have one shape. */
export function addN(inputs: readonly Operand[], options?: NameOption): Tensor {
  return runOp('AddN', [inputs], undefined, nameOption('addN', options));
}

/** `x - y`. */
export function sub(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Sub', [x, y], undefined, nameOption('sub', options));
}

/** `x * y`. */
export function mul(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Mul', [x, y], undefined, nameOption('mul', options));
}

/**
 * `x / y`. Integers give `float64`, or `float32` if they have 8 or 16 bits; see also `floorDiv`.
 *
 * @example
 * tl.div([7, 1], 2); // [3.5, 0.5]
 */
export function div(x: Operand, y: Operand, options?: NameOption): Tensor {
  const name = nameOption('div', options);
  const dtype = operandDType(x, y);
  const DstT = QUOTIENT_DTYPES[dtype];
  if (!DstT) return runOp('RealDiv', [x, y], undefined, name);
  return tidy(() => {
    const floats = [toTensor(x, DstT, 'x'), toTensor(y, DstT, 'y')].map((operand) =>
      operand.dtype === dtype ? runOp('Cast', [operand], { DstT }) : operand,
    );
    return runOp('RealDiv', floats, undefined, name);
  });
}

export { sub as subtract, mul as multiply, div as divide };

/** `x / y`, but 0 where `y` is 0. */
export function divideNoNan(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('DivNoNan', [x, y], undefined, nameOption('divideNoNan', options));
}

/** `x * y`, but 0 where `y` is 0, even if `x` is infinite or NaN. */
export function multiplyNoNan(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('MulNoNan', [x, y], undefined, nameOption('multiplyNoNan', options));
}

/**
 * `x / y`, rounded down. Dividing an integer by zero is an error.
 *
 * @example
 * tl.floorDiv([7, -7], 2); // [3, -4]
 */
export function floorDiv(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('FloorDiv', [x, y], undefined, nameOption('floorDiv', options));
}

/**
 * The remainder of `floorDiv`, which has the sign of `y`.
 *
 * @example
 * tl.floorMod([7, -7], 2); // [1, 1]
 */
export function floorMod(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('FloorMod', [x, y], undefined, nameOption('floorMod', options));
}

/** `x / y`, rounded toward zero. */
export function truncateDiv(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('TruncateDiv', [x, y], undefined, nameOption('truncateDiv', options));
}

/** The remainder of `truncateDiv`, which has the sign of `x`, like JavaScript's `%`. */
export function truncateMod(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('TruncateMod', [x, y], undefined, nameOption('truncateMod', options));
}

/** `x` to the power of `y`. For integers, a negative power is an error. */
export function pow(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Pow', [x, y], undefined, nameOption('pow', options));
}

/** The larger of `x` and `y`; NaN if either is. */
export function maximum(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Maximum', [x, y], undefined, nameOption('maximum', options));
}

/** The smaller of `x` and `y`; NaN if either is. */
export function minimum(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Minimum', [x, y], undefined, nameOption('minimum', options));
}

/** The square of `|x - y|`. */
export function squaredDifference(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('SquaredDifference', [x, y], undefined, nameOption('squaredDifference', options));
}

/** `x / y`, but 0 where `x` is 0. */
export function xdivy(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Xdivy', [x, y], undefined, nameOption('xdivy', options));
}

/** `x * log(y)`, but 0 where `x` is 0. */
export function xlogy(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Xlogy', [x, y], undefined, nameOption('xlogy', options));
}

/** `x * log(1 + y)`, but 0 where `x` is 0. */
export function xlog1py(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Xlog1py', [x, y], undefined, nameOption('xlog1py', options));
}

/**
 * `x`, kept between `min` and `max`. Each bound is a scalar or has the shape of `x`.
 *
 * @example
 * tl.clipByValue([-5, 1, 5], 0, 2); // [0, 1, 2]
 */
export function clipByValue(x: Operand, min: Operand, max: Operand, options?: NameOption): Tensor {
  return runOp('ClipByValue', [x, min, max], undefined, nameOption('clipByValue', options));
}
