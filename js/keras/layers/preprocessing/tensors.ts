// What preprocessing layers ask of their tensors.

import { constant } from '../../../ops/creation.js';
import { rawOps } from '../../../ops/raw-ops.js';
import { ensureShape, identity } from '../../../ops/shape.js';
import type { Operand } from '../../../values/operand.js';
import type { Operation } from '../../../values/operation.js';
import { controlDependencies } from '../../../values/scopes.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Dims } from '../../engine/nested.js';
import { knownRank } from '../checks.js';
import { sizeAlong } from '../shapes.js';

export function dimsOf(x: Tensor): Dims {
  knownRank(x.shape);
  return [...x.shape!];
}

/** As an int32 scalar, which is a constant where the size is known. */
export function sizeOf(x: Tensor, axis: number): Tensor {
  const size = sizeAlong(x, axis);
  return typeof size === 'number' ? constant(size) : size;
}

/** `x`, known to have these sizes, which the ops that made it could not tell. */
export function withDims(x: Tensor, dims: Readonly<Dims>): Tensor {
  const isKnown = x.shape && dims.every((size, axis) => size === null || x.shape![axis] === size);
  return isKnown ? x : ensureShape(x, dims);
}

/** `x`, in a run where `condition` holds. Any other run fails with `data` as its message. */
export function provided(x: Tensor, condition: Operand, ...data: Operand[]): Tensor {
  const check = rawOps.Assert({ condition, data }) as Operation | null;
  return check ? controlDependencies([check], () => identity(x)) : x;
}
