// `tl.linalg`: functions of matrices, which are the last two axes. Any axes before are a batch.

import { applyOp, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, nameOption } from './arguments.js';
import { reduceSum } from './reductions.js';

export * from './diagonal.js';
export { matmul } from './matmul.js';

/** The options of `inv` and `solve`. */
export interface AdjointOptions extends NameOption {
  /** Whether to transpose and conjugate the matrix first. */
  adjoint?: boolean;
}

/** The options of `triangularSolve`. */
export interface TriangularSolveOptions extends AdjointOptions {
  /** Whether the lower triangle is read, as it is by default, or the upper. */
  lower?: boolean;
}

/** The determinant. */
export function det(matrix: Operand, options?: NameOption): Tensor {
  return runOp('MatrixDeterminant', [matrix], undefined, nameOption('det', options));
}

/** The determinant as `sign * exp(logAbsDeterminant)`, which does not overflow. */
export function slogdet(
  matrix: Operand,
  options?: NameOption,
): { sign: Tensor; logAbsDeterminant: Tensor } {
  const name = nameOption('slogdet', options);
  const [sign, logAbsDeterminant] = applyOp('LogMatrixDeterminant', [matrix], undefined, name);
  return { sign, logAbsDeterminant };
}

/** The inverse. Throws for a matrix that is exactly singular. */
export function inv(matrix: Operand, options: AdjointOptions = {}): Tensor {
  const { adjoint, name } = checkOptions('inv', options, 'adjoint');
  return runOp('MatrixInverse', [matrix], { adjoint }, name);
}

/**
 * The `x` for which `matmul(matrix, x)` is `rhs`. Throws for a matrix that is exactly singular.
 *
 * @example
 * tl.linalg.solve([[2, 0], [1, 1]], [[4], [5]]); // [[2], [3]]
 */
export function solve(matrix: Operand, rhs: Operand, options: AdjointOptions = {}): Tensor {
  const { adjoint, name } = checkOptions('solve', options, 'adjoint');
  return runOp('MatrixSolve', [matrix, rhs], { adjoint }, name);
}

/** `solve` for a triangular matrix, which is quicker. The batches broadcast. */
export function triangularSolve(
  matrix: Operand,
  rhs: Operand,
  options: TriangularSolveOptions = {},
): Tensor {
  const { lower, adjoint, name } = checkOptions('triangularSolve', options, 'lower', 'adjoint');
  return runOp('MatrixTriangularSolve', [matrix, rhs], { lower, adjoint }, name);
}

/**
 * The lower triangular matrix whose product with its adjoint is `matrix`, of which only the lower
 * triangle is read. NaN unless the matrix is positive definite.
 */
export function cholesky(matrix: Operand, options?: NameOption): Tensor {
  return runOp('Cholesky', [matrix], undefined, nameOption('cholesky', options));
}

/** `solve`, given the matrix's `cholesky` factor. */
export function choleskySolve(factor: Operand, rhs: Operand, options?: NameOption): Tensor {
  const name = nameOption('choleskySolve', options);
  return tidy(() => triangularSolve(factor, triangularSolve(factor, rhs), { adjoint: true, name }));
}

/** The cross product along the last axis, which must have size 3. */
export function cross(a: Operand, b: Operand, options?: NameOption): Tensor {
  return runOp('Cross', [a, b], { T: dtypeOf(a, b) }, nameOption('cross', options));
}

/** Swaps the last two axes. */
export function matrixTranspose(matrix: Operand, options?: NameOption): Tensor {
  const attrs = { T: dtypeOf(matrix), equation: '...ij->...ji' };
  return runOp('Einsum', [[matrix]], attrs, nameOption('matrixTranspose', options));
}

/** The product of a matrix and a vector. The batches broadcast. */
export function matvec(matrix: Operand, vector: Operand, options?: NameOption): Tensor {
  const attrs = { T: dtypeOf(matrix, vector), equation: '...ij,...j->...i' };
  return runOp('Einsum', [[matrix, vector]], attrs, nameOption('matvec', options));
}

/** The sum of the main diagonal. */
export function trace(matrix: Operand, options?: NameOption): Tensor {
  const name = nameOption('trace', options);
  return tidy(() => {
    const diagonal = runOp('MatrixDiagPart', [toTensor(matrix, dtypeOf(matrix), 'matrix')]);
    return reduceSum(diagonal, { axis: -1, name });
  });
}
