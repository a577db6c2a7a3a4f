// The matrix product.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, shapeOf } from './arguments.js';

/** Options of {@link matmul}. */
export interface MatmulOptions extends NameOption {
  /** Whether to swap the last two axes of `a` first. */
  transposeA?: boolean;
  /** Whether to swap the last two axes of `b` first. */
  transposeB?: boolean;
  /** Whether to transpose and conjugate `a` first. */
  adjointA?: boolean;
  /** Whether to transpose and conjugate `b` first. */
  adjointB?: boolean;
}

/**
 * The product of two matrices, or of two batches of them, whose leading axes broadcast.
 *
 * @example
 * tl.matmul([[1, 2]], [[3, 4]], { transposeB: true }); // [[11]]
 */
export function matmul(a: Operand, b: Operand, options: MatmulOptions = {}): Tensor {
  checkOptions('matmul', options, 'transposeA', 'transposeB', 'adjointA', 'adjointB');
  const { transposeA, transposeB, adjointA, adjointB, name = 'MatMul' } = options;
  if ((transposeA && adjointA) || (transposeB && adjointB)) {
    throw invalidArgument('matmul cannot take both the transpose and the adjoint of one operand');
  }
  const isBatched = shapeOf(a)?.length !== 2 || shapeOf(b)?.length !== 2;
  const flipA = transposeA || adjointA;
  const flipB = transposeB || adjointB;

  // MatMul can only transpose and BatchMatMulV2 only adjoin; conjugating gives each the other.
  const conjugates: Tensor[] = [];
  const prepare = (x: Operand, mustConjugate = false): Operand => {
    if (!mustConjugate || !dtypeOf(x).startsWith('complex')) return x;
    const conjugate = runOp('Conj', [x]);
    if (!conjugate.isSymbolic) conjugates.push(conjugate);
    return conjugate;
  };
  try {
    if (isBatched) {
      const inputs = [prepare(a, transposeA), prepare(b, transposeB)];
      return runOp('BatchMatMulV2', inputs, { adj_x: flipA, adj_y: flipB }, name);
    }
    const inputs = [prepare(a, adjointA), prepare(b, adjointB)];
    return runOp('MatMul', inputs, { transpose_a: flipA, transpose_b: flipB }, name);
  } finally {
    for (const conjugate of conjugates) conjugate.dispose();
  }
}
