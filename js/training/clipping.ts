// Norms of gradients, and scaling them down. An IndexedSlices stays one, with repeated indices
// summed first so that the result equals the dense one.

import { runOp, type NameOption, type Operand } from '../dispatch.js';
import { describeValue, invalidArgument } from '../errors.js';
import { IndexedSlices } from '../indexed-slices.js';
import { tidy } from '../lifetime.js';
import { isTensorLike } from '../operand.js';
import { checkOptions, floatOperand, nameOption } from '../ops/arguments.js';
import { add, addN, div, maximum, mul, sub } from '../ops/math-arithmetic.js';
import { cast, sqrt, square } from '../ops/math-functions.js';
import { greater, where } from '../ops/math-logic.js';
import { reduceSum } from '../ops/reductions.js';
import type { Tensor } from '../tensor.js';
import type { Gradient } from './gradient-wire.js';
import { requireSettings } from './settings.js';
import { mapValues, sumRepeated, valuesOf, type DenseOrSparse } from './slices.js';

/** The options of `clipByNorm`. */
export interface ClipByNormOptions extends NameOption {
  /** The axis or axes of each vector to clip. By default, all. */
  axes?: Operand;
}

function prepare(x: Operand): DenseOrSparse {
  return x instanceof IndexedSlices ? sumRepeated(x) : floatOperand(x, 'The value to clip');
}

function prepareAll(caller: string, list: readonly (Operand | null)[]): Gradient[] {
  if (Array.isArray(list)) return Array.from(list, (x) => (x == null ? null : prepare(x)));
  throw invalidArgument(`${caller} needs an array, but was given ${describeValue(list)}`);
}

function limitFor(norm: Tensor, clipNorm: Operand): Tensor {
  if (typeof clipNorm === 'number') requireSettings('a positive number', { clipNorm });
  return isTensorLike(clipNorm)
    ? cast(clipNorm, norm.dtype)
    : floatOperand(clipNorm, 'clipNorm', norm);
}

/** Half types would overflow in a sum of squares. */
const widen = (x: Tensor) => (x.dtype.endsWith('float16') ? cast(x, 'float32') : x);
const scale = (x: Tensor, factor: Tensor, name?: string) => mul(x, cast(factor, x.dtype), { name });

function normOf(gradients: Gradient[], name?: string): Tensor {
  const halves = gradients.flatMap((x) => (x ? [runOp('L2Loss', [widen(valuesOf(x))])] : []));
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
    const clipped = gradients.map((x) => x && mapValues(x, (values) => scale(values, factor)));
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
  const clip = (values: Tensor) => {
    const squares = reduceSum(square(widen(values)), { axis: axes, keepDims: true });
    // The root's gradient at zero is infinite.
    const isPositive = greater(squares, 0);
    const norm = where(isPositive, sqrt(where(isPositive, squares, 1)), squares);
    const limit = limitFor(norm, clipNorm);
    return scale(values, div(limit, maximum(norm, limit)), name);
  };
  return tidy(() => mapValues(prepare(x), clip));
}
