// `tl.sparse`: tensors that are given by the coordinates and values of their nonzero elements.

import { applyOp, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, nameOption } from './arguments.js';
import { range, zerosLike } from './fill.js';
import { gatherNd } from './gather.js';
import { notEqual, where } from './math-logic.js';
import { shape, size as sizeOf } from './shape.js';

/** A sparse tensor is any object with these three parts. The caller owns those of a result. */
export interface SparseTensor<Part extends Operand = Tensor> {
  /** An `int64` matrix with the coordinates of one value in each row. */
  indices: Part;
  /** A vector. */
  values: Part;
  /** An `int64` vector. */
  denseShape: Part;
}

/** What the functions accept: the parts may be plain values. */
export type SparseOperand = SparseTensor<Operand>;

function partsOf(x: SparseOperand): [Operand, Operand, Operand] {
  if (x?.indices === undefined || x.values === undefined || x.denseShape === undefined) {
    throw invalidArgument(
      `Expected a sparse tensor, { indices, values, denseShape }, but got ${describeValue(x)}`,
    );
  }
  return [x.indices, x.values, x.denseShape];
}

const fromParts = ([indices, values, denseShape]: Tensor[]): SparseTensor => ({
  indices,
  values,
  denseShape,
});

/** A tensor of the caller's own, so that disposing of a result leaves the operand whole. */
const copyShape = (x: SparseOperand) => runOp('Identity', [x.denseShape], { T: 'int64' });

/**
 * The elements of `x` that are not zero, or not the empty string.
 *
 * @example
 * tl.sparse.fromDense([[0, 7], [8, 0]]).values; // [7, 8]
 */
export function fromDense(x: Operand, options?: NameOption): SparseTensor {
  const name = nameOption('fromDense', options);
  return tidy(() => {
    const dense = toTensor(x, dtypeOf(x), 'x');
    const indices = where(notEqual(dense, zerosLike(dense)));
    return fromParts([
      indices,
      gatherNd(dense, indices, { name }),
      shape(dense, { outType: 'int64' }),
    ]);
  });
}

/** Options of {@link toDense}. */
export interface ToDenseOptions extends NameOption {
  /** The value of all other elements. The default is zero. */
  defaultValue?: Operand;
  /** Whether to refuse indices that are repeated or not in row-major order. By default, `true`. */
  validateIndices?: boolean;
}

/**
 * `x` as an ordinary tensor.
 *
 * @example
 * tl.sparse.toDense({ indices: [[1]], values: [7], denseShape: [3] }); // [0, 7, 0]
 */
export function toDense(x: SparseOperand, options: ToDenseOptions = {}): Tensor {
  const [indices, values, denseShape] = partsOf(x);
  checkOptions('toDense', options, 'defaultValue', 'validateIndices');
  const { defaultValue = dtypeOf(values) === 'string' ? '' : 0, validateIndices, name } = options;
  const inputs = [indices, denseShape, values, defaultValue];
  return runOp('SparseToDense', inputs, { validate_indices: validateIndices }, name);
}

/** `x` with its elements listed in row-major order. */
export function reorder(x: SparseOperand, options?: NameOption): SparseTensor {
  const sorted = applyOp('SparseReorder', partsOf(x), undefined, nameOption('reorder', options));
  return fromParts([...sorted, copyShape(x)]);
}

/** `x` in another shape, in which one size may be -1. */
export function reshape(x: SparseOperand, newShape: Operand, options?: NameOption): SparseTensor {
  const [indices, values, denseShape] = partsOf(x);
  const name = nameOption('reshape', options);
  return tidy(() => {
    const [moved, resolved] = applyOp(
      'SparseReshape',
      [indices, denseShape, newShape],
      undefined,
      name,
    );
    return fromParts([moved, runOp('Identity', [values]), resolved]);
  });
}

/** The block of `x` of shape `size` at `start`, cut short where it reaches beyond `x`. */
export function slice(
  x: SparseOperand,
  start: Operand,
  size: Operand,
  options?: NameOption,
): SparseTensor {
  const name = nameOption('slice', options);
  return fromParts(applyOp('SparseSlice', [...partsOf(x), start, size], undefined, name));
}

/** Two or more sparse tensors joined along `axis`. */
export function concat(
  xs: readonly SparseOperand[],
  axis: number,
  options?: NameOption,
): SparseTensor {
  if (!Array.isArray(xs))
    throw invalidArgument(`concat needs an array, but got ${describeValue(xs)}`);
  const parts = xs.map(partsOf);
  const inputs = [0, 1, 2].map((kind) => parts.map((part) => part[kind]));
  return fromParts(
    applyOp('SparseConcat', inputs, { concat_dim: axis }, nameOption('concat', options)),
  );
}

/** `x` with `defaultValue` at the start of each row that is empty, and a flag for each that was. */
export function fillEmptyRows(
  x: SparseOperand,
  defaultValue: Operand,
  options?: NameOption,
): { filled: SparseTensor; wasEmpty: Tensor } {
  const name = nameOption('fillEmptyRows', options);
  return tidy(() => {
    const [indices, values, wasEmpty] = applyOp(
      'SparseFillEmptyRows',
      [...partsOf(x), defaultValue],
      undefined,
      name,
    );
    return { filled: fromParts([indices, values, copyShape(x)]), wasEmpty };
  });
}

/** Options of {@link reduceSum}. */
export interface SparseReduceOptions extends NameOption {
  /** The axis or axes to sum over. The default is all. */
  axis?: Operand;
  /** Whether those axes stay, with size 1. */
  keepDims?: boolean;
}

/** The dense sums of `x` along axes. */
export function reduceSum(x: SparseOperand, options: SparseReduceOptions = {}): Tensor {
  const { axis, keepDims, name } = checkOptions('reduceSum', options, 'axis', 'keepDims');
  return tidy(() => {
    const inputs = [...partsOf(x), axis ?? range(sizeOf(x.denseShape))];
    return runOp('SparseReduceSum', inputs, { keep_dims: keepDims }, name);
  });
}

/** Options of {@link sparseDenseMatmul}. */
export interface SparseDenseMatmulOptions extends NameOption {
  /** Whether to conjugate and transpose `a` first. */
  adjointA?: boolean;
  /** The same for `b`. */
  adjointB?: boolean;
}

/** The dense product of a sparse matrix and a dense one. */
export function sparseDenseMatmul(
  a: SparseOperand,
  b: Operand,
  options: SparseDenseMatmulOptions = {},
): Tensor {
  checkOptions('sparseDenseMatmul', options, 'adjointA', 'adjointB');
  const attrs = { adjoint_a: options.adjointA, adjoint_b: options.adjointB };
  return runOp('SparseTensorDenseMatMul', [...partsOf(a), b], attrs, options.name);
}
