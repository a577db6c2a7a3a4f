// Conversions, and reading or replacing parts of a tensor.

import { stopGradient } from '../../../../autodiff/custom-gradient.js';
import type { DType } from '../../../../base/dtype.js';
import { unstack } from '../../../../ops/join-split.js';
import { slice } from '../../../../ops/layout.js';
import { maximum, minimum } from '../../../../ops/math-arithmetic.js';
import {
  scatterNd,
  tensorScatterNdAdd,
  tensorScatterNdMax,
  tensorScatterNdMin,
  tensorScatterNdUpdate,
} from '../../../../ops/scatter.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Operand } from '../../../../values/operand.js';
import type { Tensor } from '../../../../values/tensor.js';
import { asDType } from '../../precision.js';
import { choose, op, refuseSettings } from '../definition.js';
import { isExact } from '../promotion.js';
import { dtypeNamed, asTensor, type Value } from '../values.js';
import { LARGEST_FLOATS } from './functions.js';

/** The least value, and the largest float or the first integer that is too large. */
export function limitsOf(dtype: DType): [number, number] {
  const largest = LARGEST_FLOATS[dtype];
  if (largest) return [-largest, largest];
  const bits = Number(/\d+/.exec(dtype) ?? 1);
  return dtype.startsWith('int') ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
}

const FRACTION_BITS: Partial<Record<DType, number>> = { bfloat16: 8, float16: 11, float32: 24 };

export function saturate(x: Tensor, name: string): Tensor {
  const dtype = dtypeNamed(name);
  const [[ownLow, ownHigh], [low, high]] = [limitsOf(x.dtype), limitsOf(dtype)];
  // The largest value below the limit that the input's dtype holds.
  const step = Math.max(1, high * 2 ** -(FRACTION_BITS[x.dtype] ?? 53));
  const top = LARGEST_FLOATS[dtype] ?? high - step;
  const raised = low > ownLow ? maximum(x, low) : x;
  const needsCap = high < ownHigh || (!isExact(x) && !LARGEST_FLOATS[dtype]);
  return asDType(needsCap ? minimum(raised, Math.min(top, ownHigh)) : raised, dtype);
}

function scatterUpdate(x: Tensor, indices: Tensor, updates: Value, reduction: string | null) {
  const ways = { add: tensorScatterNdAdd, max: tensorScatterNdMax, min: tensorScatterNdMin };
  const scatter = reduction === null ? tensorScatterNdUpdate : choose('reduction', reduction, ways);
  return scatter(x, indices, asTensor(updates, x.dtype));
}

export const CORE = {
  Cast: op('x!', { dtype: undefined }, asTensor),
  SaturateCast: op('x', { dtype: undefined }, saturate),
  ConvertToTensor: op(
    'x!',
    { dtype: null, sparse: false, ragged: false },
    (x: Value, dtype: DType | null, sparse: boolean, ragged: boolean) => {
      refuseSettings({ sparse, ragged });
      return asTensor(x, dtype);
    },
  ),
  StopGradient: op('variable', {}, (x: Tensor) => stopGradient(x)),
  Unstack: op('x', { num: null, axis: 0 }, (x: Tensor, num: number | null, axis: number) =>
    unstack(x, { num: num ?? undefined, axis }),
  ),
  Slice: op(
    'inputs startIndices',
    { shape: undefined },
    (x: Tensor, start: Tensor, sizes: Operand) => slice(x, asDType(start, 'int32'), sizes),
  ),
  SliceUpdate: op('inputs startIndices updates!', {}, (x: Tensor, start: Tensor, updates: Value) =>
    runOp('XlaDynamicUpdateSlice', [x, asTensor(updates, x.dtype), start]),
  ),
  Scatter: op('indices values', { shape: undefined }, scatterNd),
  ScatterUpdate: op('inputs indices updates!', { reduction: null }, scatterUpdate),
};
