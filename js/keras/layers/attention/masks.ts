// Which keys each query may attend to.

import type { DType } from '../../../base/dtype.js';
import { range } from '../../../ops/fill.js';
import { sub } from '../../../ops/math-arithmetic.js';
import { cast } from '../../../ops/math-functions.js';
import { logicalAnd } from '../../../ops/math-logic.js';
import { expandDims } from '../../../ops/shape.js';
import { toTensor, type Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import { sizeAlong } from '../shapes.js';

/** `undefined` if none is given. Numbers other than 0 are true. */
export function asMask(given: unknown): Tensor | undefined {
  if (given === undefined || given === null) return undefined;
  const mask = toTensor(given as Operand, undefined, 'A mask');
  return mask.dtype === 'bool' ? mask : cast(mask, 'bool');
}

/** True where all of those that are given are. */
export function allOf(...masks: (Tensor | undefined | false)[]): Tensor | undefined {
  const given = masks.filter(Boolean) as Tensor[];
  return given.length > 0 ? given.reduce((all, mask) => logicalAnd(all, mask)) : undefined;
}

/** How far each key is behind each query, as `[1, queries, keys]`. */
export function distances(query: Tensor, key: Tensor, axis: number): Tensor {
  const [rows, columns] = [query, key].map((x) => range(sizeAlong(x, axis), { dtype: 'int32' }));
  return expandDims(sub(expandDims(rows, 1), columns), 0);
}

/** A score that a softmax turns into 0. */
export const hiddenScore = (dtype: DType) => (dtype === 'float16' ? -3e4 : -1e9);
