// Activations as ops.

import {
  gelu,
  leakyRelu,
  logSigmoid,
  logSoftmax,
  relu,
  relu6,
  selu,
  silu,
  softmax,
  softplus,
  softsign,
} from '../../../../ops/activations.js';
import { sigmoid } from '../../../../ops/math-functions.js';
import { greater, where } from '../../../../ops/math-logic.js';
import { reshape } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import {
  celu,
  glu,
  hardShrink,
  hardSigmoid,
  hardSilu,
  hardTanh,
  mish,
  rectify,
  scaledElu,
  softShrink,
  sparsemax,
  sparsePlus,
  sparseSigmoid,
  squareplus,
  tanhShrink,
} from '../../../parts/activation-functions.js';
import { indicesTo } from '../../shapes.js';
import { axesOf, moveAxes, productOf, sizesOf, type Axes } from '../axes.js';
import { op } from '../definition.js';
import { asTensor } from '../values.js';
import { unary } from './functions.js';

/** Lets a function of the last axis work on any, or on several as if they were one. */
const alongAxes = (compute: (x: Tensor) => Tensor) =>
  op('x', { axis: -1 }, (x: Tensor, given: Axes) => {
    const axes = axesOf(x, given);
    const last = indicesTo(axes.length).map((index) => index - axes.length);
    const moved = moveAxes(x, axes, last);
    if (axes.length === 1) return moveAxes(compute(moved), last, axes);
    const sizes = sizesOf(moved);
    const rows = reshape(moved, [
      ...sizes.slice(0, -axes.length),
      productOf(sizes.slice(-axes.length)),
    ]);
    return moveAxes(reshape(compute(rows), sizes), last, axes);
  });

export const ACTIVATIONS = {
  Relu: unary(relu),
  Relu6: unary(relu6),
  LeakyRelu: op('x', { negativeSlope: 0.2 }, (x: Tensor, alpha: number) => leakyRelu(x, { alpha })),
  Elu: op('x', { alpha: 1 }, scaledElu),
  Celu: op('x', { alpha: 1 }, celu),
  Selu: unary(selu),
  Gelu: op('x', { approximate: true }, (x: Tensor, approximate: boolean) =>
    gelu(x, { approximate }),
  ),
  Glu: op('x', { axis: -1 }, glu),
  Silu: unary(silu),
  Sigmoid: unary(sigmoid),
  LogSigmoid: unary(logSigmoid),
  SparseSigmoid: unary(sparseSigmoid),
  HardSigmoid: unary(hardSigmoid),
  HardSilu: unary(hardSilu),
  HardTanh: unary(hardTanh),
  Softplus: unary(softplus),
  Softsign: unary(softsign),
  SparsePlus: unary(sparsePlus),
  Squareplus: op('x', { b: 4 }, squareplus),
  TanhShrink: unary(tanhShrink),
  SoftShrink: op('x', { threshold: 0.5 }, softShrink),
  HardShrink: op('x', { threshold: 0.5 }, hardShrink),
  Threshold: op(
    'x',
    { threshold: undefined, defaultValue: undefined },
    (x: Tensor, threshold: number, value: number) =>
      where(greater(x, threshold), x, asTensor(value, x.dtype)),
  ),
  Softmax: alongAxes(softmax),
  LogSoftmax: alongAxes(logSoftmax),
  Sparsemax: alongAxes(sparsemax),
};

/** Those that `keras.activations` defines for itself. */
export const OWN_ACTIVATIONS = {
  ReLU: op(
    'x',
    { negativeSlope: 0, maxValue: null, threshold: 0 },
    (x: Tensor, negativeSlope: number, maxValue: number | null, threshold: number) =>
      rectify(x, { negativeSlope, maxValue, threshold }),
  ),
  Mish: unary(mish),
};
