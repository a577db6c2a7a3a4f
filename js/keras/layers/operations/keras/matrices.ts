// Diagonals, triangles, norms and linear systems.

import { bandPart, diag, diagPart } from '../../../../ops/diagonal.js';
import { range, zerosLike } from '../../../../ops/fill.js';
import {
  cholesky,
  det,
  inv,
  matrixTranspose,
  slogdet,
  solve,
  triangularSolve,
} from '../../../../ops/linalg.js';
import { add, pow } from '../../../../ops/math-arithmetic.js';
import { abs, sqrt, square } from '../../../../ops/math-functions.js';
import { greaterEqual, lessEqual, notEqual, where } from '../../../../ops/math-logic.js';
import { matmul } from '../../../../ops/matmul.js';
import { reduceMax, reduceMin, reduceSum } from '../../../../ops/reductions.js';
import { expandDims, squeeze } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { asDType } from '../../precision.js';
import { axesOf, flat, moveAxes, rankOf, sizeOf, type Axes } from '../axes.js';
import { choose, op, unsupported } from '../definition.js';
import { floating, summable } from '../promotion.js';
import { unary } from './functions.js';

const DIAGONAL = { offset: 0, axis1: 0, axis2: 1 };

const diagonal = (x: Tensor, k: number, first: number, second: number) =>
  diagPart(moveAxes(x, [first, second], [-2, -1]), { k });

const triangle = (isKept: typeof lessEqual) =>
  op('x', { k: 0 }, (x: Tensor, k: number) => {
    const [rows, columns] = [-2, -1].map((axis) => range(sizeOf(x, axis), { dtype: 'int32' }));
    return where(isKept(columns, add(expandDims(rows, 1), k)), x, zerosLike(x));
  });

export const DIAGONALS = {
  Diag: op('x', { k: 0 }, (x: Tensor, k: number) =>
    rankOf(x) === 1 ? diag(x, { k }) : diagonal(x, k, 0, 1),
  ),
  Diagflat: op('x', { k: 0 }, (x: Tensor, k: number) => diag(flat(x), { k })),
  Diagonal: op('x', DIAGONAL, diagonal),
  Trace: op('x', DIAGONAL, (x: Tensor, ...where: [number, number, number]) =>
    reduceSum(diagonal(summable(x), ...where), { axis: -1 }),
  ),
  Tril: triangle(lessEqual),
  Triu: triangle(greaterEqual),
  Slogdet: op('x', {}, (x: Tensor) => Object.values<Tensor>(slogdet(x))),
};

export function norm(
  given: Tensor,
  order: number | string | null,
  axes: Axes,
  keepDims: boolean,
): Tensor {
  const x = floating(given);
  const axis = axesOf(x, axes);
  const over = { axis, keepDims };
  if (order === null || order === (axis.length === 1 ? 2 : 'fro')) {
    return sqrt(reduceSum(square(x.dtype.startsWith('complex') ? abs(x) : x), over));
  }
  if (axis.length === 2) {
    const [summed, pick] = choose<[number, typeof reduceMax]>('ord', order, {
      1: [0, reduceMax],
      '-1': [0, reduceMin],
      Infinity: [1, reduceMax],
      '-Infinity': [1, reduceMin],
    });
    return pick(reduceSum(abs(x), { axis: axis[summed], keepDims: true }), over);
  }
  if (axis.length !== 1 || typeof order !== 'number') throw unsupported('ord', order);
  if (!Number.isFinite(order)) return (order > 0 ? reduceMax : reduceMin)(abs(x), over);
  if (order === 0) return reduceSum(asDType(notEqual(x, 0), x.dtype), over);
  return order === 1
    ? reduceSum(abs(x), over)
    : pow(reduceSum(pow(abs(x), order), over), 1 / order);
}

/** A right-hand side may be a vector. */
const solveFor = (a: Tensor, b: Tensor, find: (columns: Tensor) => Tensor) =>
  rankOf(b) < rankOf(a) ? squeeze(find(expandDims(b, -1)), { axis: -1 }) : find(b);

function factorize(x: Tensor, upper: boolean): Tensor {
  const message = 'Cholesky needs a positive definite matrix';
  const factor = runOp('CheckNumerics', [cholesky(x)], { message });
  return upper ? matrixTranspose(factor) : factor;
}

function inverseFromFactor(x: Tensor, upper: boolean): Tensor {
  const inverse = inv(upper ? bandPart(x, 0, -1) : bandPart(x, -1, 0));
  return matmul(inverse, inverse, { transposeA: !upper, transposeB: upper });
}

export const LINALG = {
  Norm: op('x', { ord: null, axis: null, keepdims: false }, norm),
  Det: unary(det),
  Inv: unary(inv),
  Cholesky: op('x', { upper: false }, factorize),
  CholeskyInverse: op('x', { upper: false }, inverseFromFactor),
  Solve: op('a b', {}, (a: Tensor, b: Tensor) => solveFor(a, b, (columns) => solve(a, columns))),
  SolveTriangular: op('a b', { lower: false }, (a: Tensor, b: Tensor, lower: boolean) =>
    solveFor(a, b, (columns) => triangularSolve(a, columns, { lower })),
  ),
};
