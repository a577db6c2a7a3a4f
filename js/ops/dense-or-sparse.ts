// What clipping and optimizers do to a gradient of either kind. Call these inside a `tidy`.

import { applyOp, runOp } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { cast } from './math-functions.js';
import type { Tensor } from '../values/tensor.js';
import { isHalf } from '../base/typed-arrays.js';

export type DenseOrSparse = Tensor | IndexedSlices;

export const valuesOf = (x: DenseOrSparse): Tensor => (x instanceof IndexedSlices ? x.values : x);

/** The dtype to compute in. A half type loses small constants, and overflows in a square. */
export const workingDType = (dtype: DType): DType => (isHalf(dtype) ? 'float32' : dtype);

/** `x` in its working dtype. */
export const widen = (x: Tensor): Tensor => (isHalf(x.dtype) ? cast(x, 'float32') : x);

/** `x` with other values in the same places. */
export function mapValues(x: DenseOrSparse, map: (values: Tensor) => Tensor): DenseOrSparse {
  if (!(x instanceof IndexedSlices)) return map(x);
  return new IndexedSlices(map(x.values), x.indices, x.denseShape);
}

/**
 * The same tensor in its working dtype, with each index once. It shares no part with `x`, so either
 * can be disposed.
 */
export function sumRepeated(x: IndexedSlices): IndexedSlices {
  // Indices on the GPU then stay there: a repeat becomes a row of zeros with the index -1.
  const attrs = x.dtype === 'float32' ? { _allows_padding: true } : undefined;
  const [indices, positions] = applyOp('Unique', [x.indices], attrs);
  const count = runOp('Size', [indices]);
  const values = runOp('UnsortedSegmentSum', [widen(x.values), positions, count]);
  return new IndexedSlices(values, indices, x.denseShape && runOp('Identity', [x.denseShape]));
}
