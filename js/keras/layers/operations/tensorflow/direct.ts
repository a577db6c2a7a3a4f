// TensorFlow's functions that Keras 3 has no ops for, by the names that Keras 2 stores.

import type { DType } from '../../../../base/dtype.js';
import { ones, zeros } from '../../../../ops/creation.js';
import { diag } from '../../../../ops/diagonal.js';
import { dropout } from '../../../../ops/dropout.js';
import { fill } from '../../../../ops/fill.js';
import { irfft, irfft2d, rfft, rfft2d } from '../../../../ops/fourier.js';
import { gatherNd } from '../../../../ops/gather.js';
import { cropAndResize, resize } from '../../../../ops/image.js';
import { reverseSequence } from '../../../../ops/layout.js';
import { booleanMask, sequenceMask } from '../../../../ops/mask.js';
import { mul } from '../../../../ops/math-arithmetic.js';
import { complex } from '../../../../ops/math-complex.js';
import { normal, truncatedNormal, uniform } from '../../../../ops/random.js';
import { hannWindow } from '../../../../ops/signal.js';
import type { Operand } from '../../../../values/operand.js';
import type { Tensor } from '../../../../values/tensor.js';
import { choose, op, refuseSettings, unsupported } from '../definition.js';
import { frames, realTransform } from '../keras/math.js';
import { arange } from '../keras/shapes.js';
import { dtypeNamed, asTensor, type Value } from '../values.js';
import { pairwise } from './portable.js';

const filled = (make: typeof zeros) =>
  op('sizes!', { dtype: 'float32' }, (sizes: Operand, dtype: DType) =>
    make(sizesOf(sizes), { dtype: dtypeNamed(dtype) }),
  );

/** A list of one size has lost its brackets in the file. */
const sizesOf = (given: Operand) => ((given as Tensor).shape?.length === 0 ? [given] : given);

const DRAW = { dtype: 'float32', seed: null };

const gaussian = (draw: typeof normal) =>
  op(
    'sizes!',
    { mean: 0, stddev: 1, ...DRAW },
    (sizes: Operand, mean: Operand, stddev: Operand, dtype: DType, seed: number | null) =>
      draw(sizesOf(sizes), { mean, stddev, dtype: dtypeNamed(dtype), seed: seed ?? undefined }),
  );

const transform = (compute: typeof rfft, rank: number) =>
  op('x', { fftLength: null }, (x: Tensor, length: Operand | null) =>
    realTransform(compute, x, length, rank),
  );

function stft(
  x: Tensor,
  length: number,
  step: number,
  padEnd: boolean,
  fftLength: number | null,
  window: string | null,
) {
  const framed = frames(x, length, step, padEnd);
  const isWeighted = choose('window_fn', window, { hann_window: true, null: false });
  const weighted = isWeighted ? mul(framed, hannWindow(length, { dtype: x.dtype })) : framed;
  return realTransform(rfft, weighted, fftLength ?? 2 ** Math.ceil(Math.log2(length)));
}

/** TensorFlow 1 numbers its methods, and has no half-pixel centres. */
function legacyResize(
  x: Tensor,
  size: Operand,
  given: number | string,
  alignCorners: boolean,
): Tensor {
  const methods = ['bilinear', 'nearest', 'bicubic', 'area'] as const;
  const method = methods.find((name, number) => given === name || given === number);
  if (!method) throw unsupported('method', given);
  return resize(x, size, { method, alignCorners, halfPixelCenters: false });
}

const FRAMES = { frameLength: undefined, frameStep: undefined, padEnd: false };

export const DIRECT = {
  zeros: filled(zeros),
  ones: filled(ones),
  fill: op('sizes! value', {}, (sizes: Operand, value: Tensor) => fill(sizesOf(sizes), value)),
  range: op('start! limit? delta?', { dtype: null }, arange),
  'dtypes.complex': pairwise(complex, 'real! imag!'),
  gather_nd: op('x indices', { batchDims: 0 }, (x: Tensor, indices: Tensor, batchDims: number) => {
    refuseSettings({ batchDims });
    return gatherNd(x, indices);
  }),
  boolean_mask: op('x mask', { axis: null }, (x: Tensor, mask: Tensor, axis: number | null) =>
    booleanMask(x, mask, { axis: axis ?? 0 }),
  ),
  sequence_mask: op(
    'x',
    { maxlen: null, dtype: 'bool' },
    (x: Tensor, maxlen: Operand | null, dtype: DType) =>
      sequenceMask(x, { maxlen: maxlen ?? undefined, dtype: dtypeNamed(dtype) }),
  ),
  reverse_sequence: op(
    'x seqLengths',
    { seqAxis: undefined, batchAxis: null },
    (x: Tensor, lengths: Tensor, seqAxis: number, batchAxis: number | null) =>
      reverseSequence(x, lengths, { seqAxis, batchAxis: batchAxis ?? 0 }),
  ),
  'linalg.diag': op(
    'x',
    { k: 0, numRows: -1, numCols: -1, paddingValue: 0, align: 'RIGHT_LEFT' },
    (
      x: Tensor,
      k: Operand,
      numRows: Operand,
      numCols: Operand,
      paddingValue: Operand,
      align: 'RIGHT_LEFT',
    ) => diag(x, { k, numRows, numCols, paddingValue, align }),
  ),
  'image.crop_and_resize': op(
    'x boxes! boxIndices',
    { cropSize: undefined, method: 'bilinear', extrapolationValue: 0 },
    (
      x: Tensor,
      boxes: Value,
      indices: Tensor,
      size: Operand,
      method: 'bilinear',
      extrapolationValue: number,
    ) =>
      cropAndResize(x, asTensor(boxes, 'float32'), indices, size, { method, extrapolationValue }),
  ),
  'compat.v1.image.resize_images': op(
    'x',
    { size: undefined, method: 0, alignCorners: false },
    legacyResize,
  ),
  'signal.rfft': transform(rfft, 1),
  'signal.rfft2d': transform(rfft2d, 2),
  'signal.irfft': transform(irfft, 1),
  'signal.irfft2d': transform(irfft2d, 2),
  'signal.frame': op(
    'x',
    { ...FRAMES, padValue: 0, axis: -1 },
    (x: Tensor, length: number, step: number, padEnd: boolean, padValue: number, axis: number) => {
      refuseSettings({ padValue });
      if (axis !== -1) throw unsupported('axis', axis);
      return frames(x, length, step, padEnd);
    },
  ),
  'signal.stft': op('x', { ...FRAMES, fftLength: null, windowFn: 'hann_window' }, stft),
  // Like TensorFlow's, these draw in inference too.
  'random.normal': gaussian(normal),
  'random.truncated_normal': gaussian(truncatedNormal),
  'random.uniform': op(
    'sizes!',
    { minval: 0, maxval: null, ...DRAW },
    (sizes: Operand, minval: Operand, maxval: Operand | null, dtype: DType, seed: number | null) =>
      uniform(sizesOf(sizes), {
        minval,
        maxval: maxval ?? undefined,
        dtype: dtypeNamed(dtype),
        seed: seed ?? undefined,
      }),
  ),
  'nn.dropout': op(
    'x',
    { rate: undefined, noiseShape: null, seed: null },
    (x: Tensor, rate: Operand, noiseShape: Operand | null, seed: number | null) =>
      dropout(x, rate, { noiseShape: noiseShape ?? undefined, seed: seed ?? undefined }),
  ),
};
