// Looking up embeddings. The gradient for the table is an IndexedSlices, and no table is copied.

import type { NameOption, Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { clipByNorm } from './clipping.js';
import { checkOptions } from '../base/options.js';
import { indexOperand } from './arguments.js';
import { bySegment, combineRows, type Combiner, type GroupSum } from './combine-rows.js';
import { range } from './fill.js';
import { gather } from './gather.js';
import { add, maximum, sub } from './math-arithmetic.js';
import { reduceMax, reduceSum } from './reductions.js';
import { ensureShape, identity, rank } from './shape.js';

export type { Combiner };

/** Options of {@link embeddingLookup}. */
export interface EmbeddingLookupOptions extends NameOption {
  /** An embedding whose L2 norm is greater is scaled down to this. The table does not change. */
  maxNorm?: Operand;
}

/**
 * The rows of the table `params` at `ids`, which may have any shape. The cost of this and of its
 * gradient, an `IndexedSlices`, does not depend on the size of the table.
 *
 * @example
 * const table = tl.variable([[1, 2], [3, 4], [5, 6]]);
 * tl.embeddingLookup(table, [2, 0]); // [[5, 6], [1, 2]]
 */
export function embeddingLookup(
  params: Operand,
  ids: Operand,
  options: EmbeddingLookupOptions = {},
): Tensor {
  const { maxNorm, name = 'embedding_lookup' } = checkOptions(
    'embeddingLookup',
    options,
    'maxNorm',
  );
  if (maxNorm === undefined) return gather(params, ids, { name });
  return tidy(() => {
    const indices = indexOperand(ids, 'ids');
    const rows = gather(params, indices);
    return clipByNorm(rows, maxNorm, { axes: range(rank(indices), rank(rows)), name });
  });
}

/** Options of {@link embeddingBag}. */
export interface EmbeddingBagOptions extends EmbeddingLookupOptions {
  /** How a bag's embeddings become one. The default is `'mean'`. */
  combiner?: Combiner;
  /** A weight for each id, by default 1. A weight of 0 makes its id padding. */
  weights?: Operand;
  /**
   * The bag of each id, in any order; an id with a negative one is left out. By default, each
   * vector along the last axis of `ids` is a bag.
   */
  bagIds?: Operand;
  /** With `bagIds`, the number of bags. The default is one more than the greatest. */
  numBags?: Operand;
}

/**
 * One embedding for each bag of `ids`: the sum of their rows of `params`, their mean, or their sum
 * divided by the square root of their number. An empty bag gives zeros. The gradient for `params`
 * is an `IndexedSlices`.
 *
 * @example
 * const table = tl.variable([[1, 2], [3, 4], [5, 6]]);
 * tl.embeddingBag(table, [[0, 1], [2, 2]]); // [[2, 3], [5, 6]]
 * tl.embeddingBag(table, [0, 1, 2], { bagIds: [0, 0, 2], combiner: 'sum' });
 * // [[4, 6], [0, 0], [5, 6]]
 */
export function embeddingBag(
  params: Operand,
  ids: Operand,
  options: EmbeddingBagOptions = {},
): Tensor {
  checkOptions('embeddingBag', options, 'combiner', 'weights', 'bagIds', 'numBags', 'maxNorm');
  const { combiner = 'mean', weights, bagIds, numBags, maxNorm, name } = options;
  return tidy(() => {
    const indices = indexOperand(ids, 'ids');
    const sum =
      bagIds === undefined ? alongLastAxis(indices, numBags) : byBag(indices, bagIds, numBags);
    const rows = embeddingLookup(params, indices, { maxNorm });
    const result = combineRows(rows, indices, weights, combiner, sum);
    return name === undefined ? result : identity(result, { name });
  });
}

function alongLastAxis(ids: Tensor, numBags: Operand | undefined): GroupSum {
  if (numBags !== undefined) throw invalidArgument('embeddingBag takes numBags only with bagIds');
  if (ids.shape?.length === 0) {
    throw invalidArgument('Without bagIds, the ids of embeddingBag must have an axis for the bags');
  }
  const axis = ids.shape ? ids.shape.length - 1 : sub(rank(ids), 1);
  return (values) => reduceSum(values, { axis });
}

function byBag(ids: Tensor, bagIds: Operand, numBags: Operand | undefined): GroupSum {
  const bags = ensureShape(indexOperand(bagIds, 'bagIds'), ids.shape);
  return bySegment(bags, numBags ?? add(maximum(reduceMax(bags), -1), 1));
}
