// Reductions of the rows that share a segment id.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { floatOperand, indexOperand, nameOption } from './arguments.js';
import { bySegment, combineRows, type Combiner } from './combine-rows.js';
import { identity } from './shape.js';

/**
 * Row `i` of the result is the sum of the rows of `data` whose segment id is `i`. The ids must be
 * sorted, and an empty segment gives zeros.
 *
 * @example
 * tl.segmentSum([1, 2, 3], [0, 0, 2]); // [3, 0, 3]
 */
export function segmentSum(data: Operand, segmentIds: Operand, options?: NameOption): Tensor {
  return runOp('SegmentSum', [data, segmentIds], undefined, nameOption('segmentSum', options));
}

/** Like {@link segmentSum}, with the mean. */
export function segmentMean(data: Operand, segmentIds: Operand, options?: NameOption): Tensor {
  return runOp('SegmentMean', [data, segmentIds], undefined, nameOption('segmentMean', options));
}

/** Like {@link segmentSum}, with the greatest value. */
export function segmentMax(data: Operand, segmentIds: Operand, options?: NameOption): Tensor {
  return runOp('SegmentMax', [data, segmentIds], undefined, nameOption('segmentMax', options));
}

/** Like {@link segmentSum}, with the least value. */
export function segmentMin(data: Operand, segmentIds: Operand, options?: NameOption): Tensor {
  return runOp('SegmentMin', [data, segmentIds], undefined, nameOption('segmentMin', options));
}

/** Like {@link segmentSum}, with the product. An empty segment gives ones. */
export function segmentProd(data: Operand, segmentIds: Operand, options?: NameOption): Tensor {
  return runOp('SegmentProd', [data, segmentIds], undefined, nameOption('segmentProd', options));
}

/**
 * Slice `i` of the result is the sum of the slices of `data` whose segment id is `i`. Those with a
 * negative id are left out.
 *
 * @example
 * tl.unsortedSegmentSum([1, 2, 3], [2, 0, 2], 3); // [2, 0, 4]
 */
export function unsortedSegmentSum(
  data: Operand,
  segmentIds: Operand,
  numSegments: Operand,
  options?: NameOption,
): Tensor {
  return runOp(
    'UnsortedSegmentSum',
    [data, segmentIds, numSegments],
    undefined,
    nameOption('unsortedSegmentSum', options),
  );
}

/** Like {@link unsortedSegmentSum}, with the product. An empty segment gives ones. */
export function unsortedSegmentProd(
  data: Operand,
  segmentIds: Operand,
  numSegments: Operand,
  options?: NameOption,
): Tensor {
  return runOp(
    'UnsortedSegmentProd',
    [data, segmentIds, numSegments],
    undefined,
    nameOption('unsortedSegmentProd', options),
  );
}

/** Like {@link unsortedSegmentSum}, with the greatest value, or the dtype's lowest if there is none. */
export function unsortedSegmentMax(
  data: Operand,
  segmentIds: Operand,
  numSegments: Operand,
  options?: NameOption,
): Tensor {
  return runOp(
    'UnsortedSegmentMax',
    [data, segmentIds, numSegments],
    undefined,
    nameOption('unsortedSegmentMax', options),
  );
}

/** Like {@link unsortedSegmentSum}, with the least value, or the dtype's highest if there is none. */
export function unsortedSegmentMin(
  data: Operand,
  segmentIds: Operand,
  numSegments: Operand,
  options?: NameOption,
): Tensor {
  return runOp(
    'UnsortedSegmentMin',
    [data, segmentIds, numSegments],
    undefined,
    nameOption('unsortedSegmentMin', options),
  );
}

function scaledSegmentSum(
  combiner: Combiner,
  data: Operand,
  segmentIds: Operand,
  numSegments: Operand,
  name: string | undefined,
): Tensor {
  return tidy(() => {
    const ids = indexOperand(segmentIds, 'segmentIds');
    const rows = floatOperand(data, 'data');
    const result = combineRows(rows, ids, undefined, combiner, bySegment(ids, numSegments));
    return name === undefined ? result : identity(result, { name });
  });
}

/** Like {@link unsortedSegmentSum}, with the mean. An empty segment gives zeros. */
export function unsortedSegmentMean(
  data: Operand,
  segmentIds: Operand,
  numSegments: Operand,
  options?: NameOption,
): Tensor {
  const name = nameOption('unsortedSegmentMean', options);
  return scaledSegmentSum('mean', data, segmentIds, numSegments, name);
}

/** Like {@link unsortedSegmentSum}, divided by the square root of the number of slices. */
export function unsortedSegmentSqrtN(
  data: Operand,
  segmentIds: Operand,
  numSegments: Operand,
  options?: NameOption,
): Tensor {
  const name = nameOption('unsortedSegmentSqrtN', options);
  return scaledSegmentSum('sqrtn', data, segmentIds, numSegments, name);
}

/** Options of {@link sparseSegmentSum}, {@link sparseSegmentMean} and {@link sparseSegmentSqrtN}. */
export interface SparseSegmentOptions extends NameOption {
  /** The number of rows in the result. The default is one more than the last segment id. */
  numSegments?: Operand;
  /** Whether the gradient for `data` is an `IndexedSlices`. By default it is dense. */
  sparseGradient?: boolean;
}

function sparseSegment(
  reduction: string,
  inputs: Operand[],
  options: SparseSegmentOptions,
): Tensor {
  checkOptions(`sparseSegment${reduction}`, options, 'numSegments', 'sparseGradient');
  const { numSegments, sparseGradient, name } = options;
  const attrs = { sparse_gradient: sparseGradient };
  if (numSegments === undefined) return runOp(`SparseSegment${reduction}`, inputs, attrs, name);
  return runOp(`SparseSegment${reduction}WithNumSegments`, [...inputs, numSegments], attrs, name);
}

/**
 * `segmentSum(gather(data, indices), segmentIds)`, without making the gathered rows.
 *
 * @example
 * tl.sparseSegmentSum([[1], [2], [3]], [0, 2, 2], [0, 0, 1]); // [[4], [3]]
 */
export function sparseSegmentSum(
  data: Operand,
  indices: Operand,
  segmentIds: Operand,
  options: SparseSegmentOptions = {},
): Tensor {
  return sparseSegment('Sum', [data, indices, segmentIds], options);
}

/** Like {@link sparseSegmentSum}, with the mean. */
export function sparseSegmentMean(
  data: Operand,
  indices: Operand,
  segmentIds: Operand,
  options: SparseSegmentOptions = {},
): Tensor {
  return sparseSegment('Mean', [data, indices, segmentIds], options);
}

/** Like {@link sparseSegmentSum}, divided by the square root of the number of rows. */
export function sparseSegmentSqrtN(
  data: Operand,
  indices: Operand,
  segmentIds: Operand,
  options: SparseSegmentOptions = {},
): Tensor {
  return sparseSegment('SqrtN', [data, indices, segmentIds], options);
}
