// Functions that write slices into a tensor at given indices.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';

/**
 * Zeros of `shape`, with `updates` added at `indices`. The last axis of `indices` holds index
 * vectors, each of which names an element or, if it is shorter than the rank, a slice.
 *
 * @example
 * tl.scatterNd([[3], [1], [3]], [5, 6, 7], [4]); // [0, 6, 0, 12]
 */
export function scatterNd(
  indices: Operand,
  updates: Operand,
  shape: Operand,
  options: NameOption = {},
): Tensor {
  const { name } = checkOptions('scatterNd', options);
  return runOp('ScatterNd', [indices, updates, shape], undefined, name);
}

/**
 * A copy of `x` with `updates` at `indices`, which are as for {@link scatterNd}. The last of a
 * repeated index wins.
 *
 * @example
 * tl.tensorScatterNdUpdate([[1, 2], [3, 4]], [[0, 1]], [9]); // [[1, 9], [3, 4]]
 */
export function tensorScatterNdUpdate(
  x: Operand,
  indices: Operand,
  updates: Operand,
  options: NameOption = {},
): Tensor {
  const { name } = checkOptions('tensorScatterNdUpdate', options);
  return runOp('TensorScatterUpdate', [x, indices, updates], undefined, name);
}

/** Like {@link tensorScatterNdUpdate}, but adds every update. */
export function tensorScatterNdAdd(
  x: Operand,
  indices: Operand,
  updates: Operand,
  options: NameOption = {},
): Tensor {
  const { name } = checkOptions('tensorScatterNdAdd', options);
  return runOp('TensorScatterAdd', [x, indices, updates], undefined, name);
}

/** Like {@link tensorScatterNdUpdate}, but subtracts every update. */
export function tensorScatterNdSub(
  x: Operand,
  indices: Operand,
  updates: Operand,
  options: NameOption = {},
): Tensor {
  const { name } = checkOptions('tensorScatterNdSub', options);
  return runOp('TensorScatterSub', [x, indices, updates], undefined, name);
}

/** Like {@link tensorScatterNdUpdate}, but keeps the least value at each index. */
export function tensorScatterNdMin(
  x: Operand,
  indices: Operand,
  updates: Operand,
  options: NameOption = {},
): Tensor {
  const { name } = checkOptions('tensorScatterNdMin', options);
  return runOp('TensorScatterMin', [x, indices, updates], undefined, name);
}

/** Like {@link tensorScatterNdUpdate}, but keeps the greatest value at each index. */
export function tensorScatterNdMax(
  x: Operand,
  indices: Operand,
  updates: Operand,
  options: NameOption = {},
): Tensor {
  const { name } = checkOptions('tensorScatterNdMax', options);
  return runOp('TensorScatterMax', [x, indices, updates], undefined, name);
}
