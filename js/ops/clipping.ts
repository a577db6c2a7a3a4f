// Norms of gradients, and scaling them down. An IndexedSlices stays one, with repeated indices
// summed first so that the result equals the dense one.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { IndexedSlices, type Gradient } from '../values/indexed-slices.js';
import { tidy } from '../values/lifetime.js';
import { isTensorLike } from '../values/operand.js';
import { checkOptions } from '../base/options.js';
import { floatOperand, nameOption } from './arguments.js';
import { add, addN, div, maximum, mul, sub } from './math-arithmetic.js';
import { cast, sqrt, square } from './math-functions.js';
import { greater, where } from './math-logic.js';
import { reduceSum } from './reductions.js';
import type { Tensor } from '../values/tensor.js';
import { requireSettings } from '../base/settings.js';
import { mapValues, sumRepeated, valuesOf, widen, type DenseOrSparse } from './dense-or-sparse.js';

/** The options of `clipByNorm`. */
export interface ClipByNormOptions extends NameOption {
  /** The axis or axes of each vector to clip. By default, all. */
  axes?: Operand;
}

/** A gradient to compute with, and the dtype that it came in. */
type Prepared = [gradient: DenseOrSparse, dtype: DType];

function prepare(x: Operand): Prepared {
  if (x instanceof IndexedSlices) return [sumRepeated(x), x.dtype];
  const dense = floatOperand(x, 'The value to clip');
  return [widen(dense), dense.dtype];
}

function prepareAll(caller: string, list: readonly (Operand | null)[]): (Prepared | null)[] {
  if (Array.isArray(list)) return Array.from(list, (x) => (x == null ? null : prepare(x)));
  throw invalidArgument(`${caller} needs an array, but was given ${describeValue(list)}`);
}

function limitFor(norm: Tensor, clipNorm: Operand): Tensor {
  if (typeof clipNorm === 'number') requireSettings('a positive number', { clipNorm });
  return isTensorLike(clipNorm)
    ? cast(clipNorm, norm.dtype)
    : floatOperand(clipNorm, 'clipNorm', norm);
}

function scale([gradient, dtype]: Prepared, factor: Tensor, name?: string): DenseOrSparse {
  return mapValues(gradient, (values) => {
    const by = cast(factor, values.dtype);
    return values.dtype === dtype
      ? mul(values, by, { name })
      : cast(mul(values, by), dtype, { name });
  });
}

function normOf(gradients: (Prepared | null)[], name?: string): Tensor {
  const halves = gradients.flatMap((x) => (x ? [runOp('L2Loss', [valuesOf(x[0])])] : []));
  const dtype = halves.some((half) => half.dtype === 'float64') ? 'float64' : 'float32';
  const total = halves.length > 0 ? addN(halves.map((half) => cast(half, dtype))) : 0;
  return sqrt(mul(cast(total, dtype), 2), { name });
}

/** The Euclidean norm of all the elements of all of `list`, in which `null` is passed over. */
export function globalNorm(list: readonly (Operand | null)[], options?: NameOption): Tensor {
  const name = nameOption('globalNorm', options);
  return tidy(() => normOf(prepareAll('globalNorm', list), name));
}

/**
 * Scales all of `list` by one factor, so that their global norm is at most `clipNorm`, and returns
 * them with the norm that they had. If that is not finite, every value becomes NaN.
 */
export function clipByGlobalNorm(
  list: readonly (Operand | null)[],
  clipNorm: Operand,
): { clipped: Gradient[]; globalNorm: Tensor } {
  return tidy(() => {
    const gradients = prepareAll('clipByGlobalNorm', list);
    const norm = normOf(gradients);
    const limit = limitFor(norm, clipNorm);
    const factor = add(div(limit, maximum(norm, limit)), sub(norm, norm));
    const clipped = gradients.map((x) => x && scale(x, factor));
    return { clipped, globalNorm: norm };
  });
}

/** `x`, scaled down if need be so that its Euclidean norm is at most `clipNorm`. */
export function clipByNorm(
  x: IndexedSlices,
  clipNorm: Operand,
  options?: ClipByNormOptions,
): IndexedSlices;
export function clipByNorm(x: Tensor, clipNorm: Operand, options?: ClipByNormOptions): Tensor;
export function clipByNorm(
  x: Operand,
  clipNorm: Operand,
  options?: ClipByNormOptions,
): DenseOrSparse;
export function clipByNorm(
  x: Operand,
  clipNorm: Operand,
  options: ClipByNormOptions = {},
): DenseOrSparse {
  const { axes, name } = checkOptions('clipByNorm', options, 'axes');
  return tidy(() => {
    const prepared = prepare(x);
    const squares = reduceSum(square(valuesOf(prepared[0])), { axis: axes, keepDims: true });
    // The root's gradient at zero is infinite.
    const isPositive = greater(squares, 0);
    const norm = where(isPositive, sqrt(where(isPositive, squares, 1)), squares);
    const limit = limitFor(norm, clipNorm);
    return scale(prepared, div(limit, maximum(norm, limit)), name);
  });
}
