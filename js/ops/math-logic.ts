// Comparisons, logic and choice, element by element. Operands broadcast as in NumPy.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import { isTensorLike } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { dtypeOf, nameOption } from './arguments.js';

/**
 * Whether `x` equals `y`. NaN equals nothing.
 *
 * @example
 * tl.equal([1, 2], 2); // [false, true]
 */
export function equal(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Equal', [x, y], undefined, nameOption('equal', options));
}

/** Whether `x` differs from `y`. */
export function notEqual(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('NotEqual', [x, y], undefined, nameOption('notEqual', options));
}

/** Whether `x < y`. */
export function less(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Less', [x, y], undefined, nameOption('less', options));
}

/** Whether `x <= y`. */
export function lessEqual(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('LessEqual', [x, y], undefined, nameOption('lessEqual', options));
}

/** Whether `x > y`. */
export function greater(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('Greater', [x, y], undefined, nameOption('greater', options));
}

/** Whether `x >= y`. */
export function greaterEqual(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('GreaterEqual', [x, y], undefined, nameOption('greaterEqual', options));
}

/** Whether `x` is NaN. */
export function isNan(x: Operand, options?: NameOption): Tensor {
  return runOp('IsNan', [x], undefined, nameOption('isNan', options));
}

/** Whether `x` is infinite. */
export function isInf(x: Operand, options?: NameOption): Tensor {
  return runOp('IsInf', [x], undefined, nameOption('isInf', options));
}

/** Whether `x` is neither infinite nor NaN. */
export function isFinite(x: Operand, options?: NameOption): Tensor {
  return runOp('IsFinite', [x], undefined, nameOption('isFinite', options));
}

/** `x && y`, for bools. */
export function logicalAnd(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('LogicalAnd', [x, y], undefined, nameOption('logicalAnd', options));
}

/** `x || y`, for bools. */
export function logicalOr(x: Operand, y: Operand, options?: NameOption): Tensor {
  return runOp('LogicalOr', [x, y], undefined, nameOption('logicalOr', options));
}

/** `!x`, for bools. */
export function logicalNot(x: Operand, options?: NameOption): Tensor {
  return runOp('LogicalNot', [x], undefined, nameOption('logicalNot', options));
}

/**
 * `x` where `condition` is true, and `y` elsewhere. All three broadcast.
 *
 * @example
 * tl.where([true, false], [1, 2], 0); // [1, 0]
 */
export function where(condition: Operand, x: Operand, y: Operand, options?: NameOption): Tensor;
/**
 * The `int64` coordinates of the elements that are true or not zero, one to a row.
 *
 * @example
 * tl.where([[true, false], [false, true]]); // [[0n, 0n], [1n, 1n]]
 */
export function where(condition: Operand, options?: NameOption): Tensor;
export function where(
  condition: Operand,
  x?: Operand | NameOption,
  y?: Operand,
  options?: NameOption,
): Tensor {
  if (y !== undefined) {
    return runOp('SelectV2', [condition, x as Operand, y], undefined, nameOption('where', options));
  }
  if (isTensorLike(x) || Array.isArray(x) || (x !== undefined && typeof x !== 'object')) {
    throw invalidArgument('where takes both x and y, or neither');
  }
  return runOp(
    'Where',
    [condition],
    { T: dtypeOf(condition) },
    nameOption('where', x as NameOption | undefined),
  );
}
