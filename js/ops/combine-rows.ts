// Weighted sums and means of groups of rows, which bags and unsorted segments share.

import { runOp, type Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { fill } from './fill.js';
import { concat, stack } from './join-split.js';
import { divideNoNan, mul, sub } from './math-arithmetic.js';
import { sqrt, square } from './math-functions.js';
import { equal, where } from './math-logic.js';
import { ensureShape, rank, reshape, shape } from './shape.js';

/** `'mean'` divides a sum by that of the weights, and `'sqrtn'` by the root of that of their squares. */
export type Combiner = 'sum' | 'mean' | 'sqrtn';

/** Sums each group of a tensor whose shape starts with that of the ids. */
export type GroupSum = (values: Tensor) => Tensor;

/** The groups that have equal `segmentIds`. */
export function bySegment(segmentIds: Operand, numSegments: Operand): GroupSum {
  return (values) => runOp('UnsortedSegmentSum', [values, segmentIds, numSegments]);
}

/** `weights`, of the shape of `ids`, with axes of size 1 added until they have the rank of `rows`. */
function alignWeights(weights: Operand | undefined, ids: Tensor, rows: Tensor): Tensor {
  const ones = fill(stack([sub(rank(rows), rank(ids))]), 1, { dtype: 'int32' });
  const aligned = concat([shape(ids), ones], 0);
  if (weights === undefined) return fill(aligned, 1, { dtype: rows.dtype });
  return reshape(ensureShape(toTensor(weights, rows.dtype, 'weights'), ids.shape), aligned);
}

/**
 * Combines `rows`, of which there is one for each of `ids`, in the groups that `sum` adds up. An
 * empty group gives zeros. Call it within `tidy`.
 */
export function combineRows(
  rows: Tensor,
  ids: Tensor,
  weights: Operand | undefined,
  combiner: Combiner,
  sum: GroupSum,
): Tensor {
  if (combiner !== 'sum' && combiner !== 'mean' && combiner !== 'sqrtn') {
    throw invalidArgument(
      `combiner must be 'sum', 'mean' or 'sqrtn', but is ${describeValue(combiner)}`,
    );
  }
  if (combiner === 'sum' && weights === undefined) return sum(rows);
  const aligned = alignWeights(weights, ids, rows);
  const total = sum(weights === undefined ? rows : mul(rows, aligned));
  if (combiner === 'sum') return total;
  if (combiner === 'mean') return divideNoNan(total, sum(aligned));
  const squares = sum(square(aligned));
  // The root's gradient at zero is infinite.
  return divideNoNan(total, sqrt(where(equal(squares, 0), 1, squares)));
}
