// The diagonals of matrices, which are the last two axes of a tensor.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, nameOption } from './arguments.js';

/** Options of {@link setDiag}. */
export interface DiagonalOptions extends NameOption {
  /** The diagonal, by default 0, with positive ones above that; or the ends of a band of them. */
  k?: Operand;
  /** To which end short diagonals of a band are pushed: those above, then those below. */
  align?: 'RIGHT_LEFT' | 'LEFT_RIGHT' | 'LEFT_LEFT' | 'RIGHT_RIGHT';
}

/** Options of {@link diagPart}. */
export interface DiagPartOptions extends DiagonalOptions {
  /** The value of elements that no diagonal fills. The default is zero. */
  paddingValue?: Operand;
}

/** Options of {@link diag}. By default, the matrix is the smallest square one that fits. */
export interface DiagOptions extends DiagPartOptions {
  numRows?: Operand;
  numCols?: Operand;
}

const zeroFor = (x: Operand) => (dtypeOf(x) === 'string' ? '' : 0);

/**
 * Matrices with the given diagonals.
 *
 * @example
 * tl.linalg.diag([1, 2]); // [[1, 0], [0, 2]]
 */
export function diag(diagonal: Operand, options: DiagOptions = {}): Tensor {
  checkOptions('diag', options, 'k', 'align', 'paddingValue', 'numRows', 'numCols');
  const {
    k = 0,
    align,
    paddingValue = zeroFor(diagonal),
    numRows = -1,
    numCols = -1,
    name,
  } = options;
  return runOp('MatrixDiagV3', [diagonal, k, numRows, numCols, paddingValue], { align }, name);
}

/**
 * The diagonals of matrices.
 *
 * @example
 * tl.linalg.diagPart([[1, 2], [3, 4]]); // [1, 4]
 */
export function diagPart(x: Operand, options: DiagPartOptions = {}): Tensor {
  checkOptions('diagPart', options, 'k', 'align', 'paddingValue');
  const { k = 0, align, paddingValue = zeroFor(x), name } = options;
  return runOp('MatrixDiagPartV3', [x, k, paddingValue], { align }, name);
}

/** The matrices `x` with other diagonals, given as {@link diagPart} would return them. */
export function setDiag(x: Operand, diagonal: Operand, options: DiagonalOptions = {}): Tensor {
  const { k = 0, align, name } = checkOptions('setDiag', options, 'k', 'align');
  return runOp('MatrixSetDiagV3', [x, diagonal, k], { align }, name);
}

/**
 * The matrices `x` with zeros outside the main diagonal, `numLower` below it and `numUpper` above
 * it. A negative number keeps the whole triangle.
 *
 * @example
 * tl.linalg.bandPart([[1, 2], [3, 4]], -1, 0); // [[1, 0], [3, 4]]
 */
export function bandPart(
  x: Operand,
  numLower: Operand,
  numUpper: Operand,
  options?: NameOption,
): Tensor {
  return runOp(
    'MatrixBandPart',
    [x, numLower, numUpper],
    undefined,
    nameOption('bandPart', options),
  );
}
