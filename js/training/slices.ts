// What clipping and optimizers do to a gradient of either kind. Call these inside a `tidy`.

import { applyOp, runOp } from '../dispatch.js';
import { IndexedSlices } from '../indexed-slices.js';
import type { Tensor } from '../tensor.js';

export type DenseOrSparse = Tensor | IndexedSlices;

export const valuesOf = (x: DenseOrSparse): Tensor => (x instanceof IndexedSlices ? x.values : x);

/** `x` with other values in the same places. */
export function mapValues(x: DenseOrSparse, map: (values: Tensor) => Tensor): DenseOrSparse {
  if (!(x instanceof IndexedSlices)) return map(x);
  return new IndexedSlices(map(x.values), x.indices, x.denseShape);
}

/** The same tensor with each index once. It shares no part with `x`, so either can be disposed. */
export function sumRepeated(x: IndexedSlices): IndexedSlices {
  // Indices on the GPU then stay there: a repeat becomes a row of zeros with the index -1.
  const attrs = x.dtype === 'float32' ? { _allows_padding: true } : undefined;
  const [indices, positions] = applyOp('Unique', [x.indices], attrs);
  const values = runOp('UnsortedSegmentSum', [x.values, positions, runOp('Size', [indices])]);
  return new IndexedSlices(values, indices, x.denseShape && runOp('Identity', [x.denseShape]));
}
