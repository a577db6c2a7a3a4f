// Normalization, encoding, attention and cross-entropies as ops.

import type { DType } from '../../../../base/dtype.js';
import { logSoftmax, softmax } from '../../../../ops/activations.js';
import {
  sigmoidCrossEntropyWithLogits,
  sparseSoftmaxCrossEntropyWithLogits,
} from '../../../../ops/cross-entropy.js';
import { einsum } from '../../../../ops/einsum.js';
import { oneHot, range } from '../../../../ops/fill.js';
import {
  add,
  clipByValue,
  div,
  maximum,
  minimum,
  mul,
  squaredDifference,
  sub,
} from '../../../../ops/math-arithmetic.js';
import { complex } from '../../../../ops/math-complex.js';
import { log, negative, rsqrt, square } from '../../../../ops/math-functions.js';
import { lessEqual, where } from '../../../../ops/math-logic.js';
import { cos, sin } from '../../../../ops/math-trigonometry.js';
import { batchNormalization, moments } from '../../../../ops/normalization.js';
import { reduceMax, reduceMean, reduceSum, reduceVariance } from '../../../../ops/reductions.js';
import { expandDims, squeeze } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import { knownSize } from '../../checks.js';
import { asDType } from '../../precision.js';
import { axesOf, moveAxes, otherAxes, rankOf, sizeOf, type Axes } from '../axes.js';
import { op, refuseSettings } from '../definition.js';
import { inFullPrecision, promote, resultType } from '../promotion.js';
import { dtypeNamed, asTensor, type Value } from '../values.js';
import { norm } from './matrices.js';
import { expand, repeat } from './shapes.js';

/** Keras's `epsilon()`. */
const EPSILON = 1e-7;

/** A parameter that has a value for each position along `axes`, ready to broadcast against `x`. */
function parameter(value: Value | null, x: Tensor, axes: Axes): Tensor | undefined {
  if (value === null) return undefined;
  const [tensor, own] = [asTensor(value, x.dtype), axesOf(x, axes)];
  const first = Math.min(...own);
  const gaps = otherAxes(x, own).filter((axis) => axis > first);
  return rankOf(tensor) === own.length
    ? expand(
        tensor,
        gaps.map((axis) => axis - first),
      )
    : tensor;
}

function batchNorm(
  x: Tensor,
  mean: Value,
  variance: Value,
  offset: Value | null,
  scale: Value | null,
  axis: number,
  epsilon: number,
) {
  const fit = (value: Value | null) => parameter(value, x, axis);
  return batchNormalization(x, fit(mean)!, fit(variance)!, {
    offset: fit(offset),
    scale: fit(scale),
    epsilon,
  });
}

function layerNorm(
  given: Tensor,
  gamma: Value | null,
  beta: Value | null,
  axis: Axes,
  givenEpsilon: number | null,
  rmsScaling: boolean,
) {
  return inFullPrecision(given, (x) => {
    const [scale, offset] = [gamma, beta].map((each) => parameter(each, x, axis));
    const [over, epsilon] = [{ axis, keepDims: true }, givenEpsilon ?? EPSILON];
    if (rmsScaling) return mul(mul(x, rsqrt(add(reduceVariance(x, over), epsilon))), scale ?? 1);
    const { mean, variance } = moments(x, over);
    return batchNormalization(x, mean, variance, { scale, offset, epsilon });
  });
}

function rmsNorm(given: Tensor, scale: Value | null, axis: Axes, epsilon: number | null): Tensor {
  return inFullPrecision(given, (x) => {
    const meanSquare = reduceMean(square(x), { axis, keepDims: true });
    const normalized = mul(x, rsqrt(add(meanSquare, epsilon ?? EPSILON)));
    return scale === null ? normalized : mul(normalized, asTensor(scale, x.dtype));
  });
}

function normalize(x: Tensor, axis: Axes, order: number, given: number | null): Tensor {
  const epsilon = given ?? EPSILON;
  if (order !== 2) return div(x, maximum(norm(x, order, axis, true), epsilon));
  return mul(
    x,
    minimum(rsqrt(reduceSum(square(x), { axis, keepDims: true })), asTensor(1 / epsilon, x.dtype)),
  );
}

function meanAndVariance(x: Tensor, axis: Axes, keepDims: boolean): Tensor[] {
  const { mean, variance } = moments(asDType(x, resultType(x.dtype, 'float32')), {
    axis,
    keepDims,
  });
  return [asDType(mean, x.dtype), asDType(variance, x.dtype)];
}

const ENCODING = { numClasses: undefined, axis: -1, dtype: null, sparse: false };

function encode(x: Tensor, count: number, axis: number, dtype: DType | null, sparse: boolean) {
  refuseSettings({ sparse });
  const indices = x.dtype === 'int64' ? x : asDType(x, 'int32');
  return asDType(oneHot(indices, count, { axis }), dtypeNamed(dtype ?? 'float32'));
}

function encodeAll(x: Tensor, count: number, axis: number, dtype: DType | null, sparse: boolean) {
  const hits = reduceMax(encode(x, count, axis, null, sparse), { axis: rankOf(x) > 1 ? 1 : 0 });
  return asDType(hits, dtypeNamed(dtype ?? 'float32'));
}

function attend(
  q: Tensor,
  k: Tensor,
  v: Tensor,
  bias: Value | null,
  mask: Value | null,
  scale: Value | null,
  isCausal: boolean,
  flashAttention: boolean,
  attnLogitsSoftCap: number | null,
) {
  refuseSettings({ flashAttention, attnLogitsSoftCap });
  const [query, ...shared] = promote([q, k, v]);
  const groups = knownSize(q.shape, 2) / knownSize(k.shape, 2);
  const [key, value] = shared.map((x) => (groups > 1 ? repeat(x, groups, 2) : x));
  const weights = inFullPrecision(einsum('btnh,bsnh->bnts', query, key), (products) => {
    const { dtype } = products;
    const hidden = -0.7 * 3.38953e38;
    let logits = mul(products, asTensor(scale ?? knownSize(k.shape, -1) ** -0.5, dtype));
    if (bias !== null) logits = add(logits, asTensor(bias, dtype));
    if (mask !== null) logits = where(asTensor(mask, 'bool'), logits, hidden);
    if (!isCausal) return softmax(logits);
    const [rows, columns] = [q, k].map((x) => range(sizeOf(x, 1), { dtype: 'int32' }));
    return softmax(where(lessEqual(columns, expandDims(rows, 1)), logits, hidden));
  });
  return einsum('bnts,bsnh->btnh', weights, value);
}

const logOf = (probabilities: Tensor) => log(clipByValue(probabilities, EPSILON, 1 - EPSILON));

function binaryEntropy(given: Tensor, output: Tensor, fromLogits: boolean): Tensor {
  const target = asDType(given, output.dtype);
  if (fromLogits) return sigmoidCrossEntropyWithLogits(target, output);
  return negative(add(mul(target, logOf(output)), mul(sub(1, target), logOf(sub(1, output)))));
}

function entropy(target: Tensor, output: Tensor, fromLogits: boolean, axis: number): Tensor {
  const logs = fromLogits
    ? logSoftmax(output, { axis })
    : logOf(div(output, reduceSum(output, { axis, keepDims: true })));
  return negative(reduceSum(mul(asDType(target, output.dtype), logs), { axis }));
}

function sparseEntropy(target: Tensor, output: Tensor, fromLogits: boolean, axis: number): Tensor {
  const labels = rankOf(target) === rankOf(output) ? squeeze(target, { axis }) : target;
  const logits = moveAxes(fromLogits ? output : logOf(output), axis, -1);
  return sparseSoftmaxCrossEntropyWithLogits(asDType(labels, 'int32'), logits);
}

const psnr = (x: Tensor, y: Tensor, peak: number) =>
  mul(log(div(peak ** 2, reduceMean(squaredDifference(x, y)))), 10 / Math.LN10);

const LAST_AXIS = { axis: -1, epsilon: null };

export const NN = {
  BatchNorm: op('x mean! variance! offset? scale?', { axis: undefined, epsilon: 1e-3 }, batchNorm),
  LayerNorm: op('x gamma? beta?', { ...LAST_AXIS, rmsScaling: false }, layerNorm),
  RMSNorm: op('x scale?', LAST_AXIS, rmsNorm),
  Normalize: op('x', { axis: -1, order: 2, epsilon: null }, normalize),
  // On one device, there is nothing to synchronize.
  Moments: op('x', { axes: undefined, keepdims: false, synchronized: false }, meanAndVariance),
  OneHot: op('x', ENCODING, encode),
  MultiHot: op('inputs', ENCODING, encodeAll),
  DotProductAttention: op(
    'query key value bias? mask? scale?',
    { isCausal: false, flashAttention: false, attnLogitsSoftCap: null },
    attend,
  ),
  BinaryCrossentropy: op('target output', { fromLogits: false }, binaryEntropy),
  CategoricalCrossentropy: op('target output', { fromLogits: false, axis: -1 }, entropy),
  SparseCategoricalCrossentropy: op(
    'target output',
    { fromLogits: false, axis: -1 },
    sparseEntropy,
  ),
  PSNR: op('x1 x2', { maxVal: undefined }, psnr),
  Polar: op('abs_ angle', {}, (r: Tensor, angle: Tensor) =>
    complex(mul(r, cos(angle)), mul(r, sin(angle))),
  ),
};
