// Picking slices by index.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { Convertible } from '../values/convertible.js';
import { checkOptions } from '../base/options.js';
import { nameOption } from './arguments.js';

/** The options of `gather`. */
export interface GatherOptions extends NameOption {
  /** The dimension of `params` that the indices pick from. By default, `batchDims`. */
  axis?: Operand;
  /** How many leading dimensions `params` and `indices` share. By default, 0. */
  batchDims?: number;
}

/** Whether `axis` is the first after the batch dimensions, the one that ResourceGather takes. */
function isLeadingAxis(axis: Operand, batchDims: number, params: Convertible): boolean {
  if (typeof axis !== 'number' || batchDims < 0) return false;
  return axis === batchDims || (axis < 0 && axis + (params.shape?.length ?? 0) === batchDims);
}

/**
 * The slices of `params` at `indices` along one axis. The result has the shape
 * `params.shape[:axis] + indices.shape[batchDims:] + params.shape[axis + 1:]`. An index that is
 * negative or too large is an error.
 *
 * @example
 * const x = tl.tensor([[1, 2], [3, 4]]);
 * tl.gather(x, [1, 1, 0]); // [[3, 4], [3, 4], [1, 2]]
 * tl.gather(x, 0, { axis: 1 }); // [1, 3]
 * tl.gather(x, [1, 0], { batchDims: 1 }); // [2, 3]
 */
export function gather(params: Operand, indices: Operand, options: GatherOptions = {}): Tensor {
  checkOptions('gather', options, 'axis', 'batchDims');
  const { batchDims, axis = batchDims ?? 0, name } = options;
  if (
    params instanceof Convertible &&
    params.resource &&
    isLeadingAxis(axis, batchDims ?? 0, params)
  ) {
    const attrs = { dtype: params.dtype, batch_dims: batchDims };
    return runOp('ResourceGather', [params.resource(), indices], attrs, name);
  }
  return runOp('GatherV2', [params, indices, axis], { batch_dims: batchDims }, name);
}

/**
 * The slices of `params` whose coordinates lie along the last dimension of `indices`. The result
 * has the shape `indices.shape[:-1] + params.shape[indices.shape[-1]:]`.
 *
 * @example
 * tl.gatherNd([[1, 2], [3, 4]], [[0, 1], [1, 0]]); // [2, 3]
 */
export function gatherNd(params: Operand, indices: Operand, options: NameOption = {}): Tensor {
  return runOp('GatherNd', [params, indices], undefined, nameOption('gatherNd', options));
}
