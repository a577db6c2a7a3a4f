// Keras's `math` module: segments, the largest values, and Fourier transforms.

import { fft, fft2d, ifft2d, irfft, rfft } from '../../../../ops/fourier.js';
import { stack } from '../../../../ops/join-split.js';
import { pad } from '../../../../ops/layout.js';
import { slogdet } from '../../../../ops/linalg.js';
import { add, mul, squaredDifference } from '../../../../ops/math-arithmetic.js';
import { complex, imag, real } from '../../../../ops/math-complex.js';
import { erf, erfc, rsqrt, sqrt } from '../../../../ops/math-functions.js';
import { erfinv } from '../../../../ops/math-special.js';
import { reduceLogSumExp, reduceMax, reduceSum } from '../../../../ops/reductions.js';
import { expandDims, size } from '../../../../ops/shape.js';
import { frame, hammingWindow, hannWindow } from '../../../../ops/signal.js';
import { inTopK, topK } from '../../../../ops/top-k.js';
import { unique } from '../../../../ops/unique.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Operand } from '../../../../values/operand.js';
import type { Tensor } from '../../../../values/tensor.js';
import { dimsOf, withDims } from '../../preprocessing/tensors.js';
import { asDType } from '../../precision.js';
import { rankOf } from '../axes.js';
import { choose, op } from '../definition.js';
import { asTensor, type Value } from '../values.js';
import { unary } from './functions.js';
import { reduction } from './reductions.js';

const segments = (kind: string, count = (ids: Tensor) => add(reduceMax(ids), 1)) =>
  op(
    'data segmentIds',
    { numSegments: null, sorted: false },
    (data: Tensor, ids: Tensor, known: number | null, sorted: boolean) =>
      sorted && known === null
        ? runOp(`Segment${kind}`, [data, ids])
        : runOp(`UnsortedSegment${kind}`, [data, ids, known ?? count(ids)]),
  );

// Keras's transforms take and give a complex tensor as its two parts.
const joinParts = ([re, im]: Value[]) => complex(asTensor(re), asTensor(im));
const partsOf = (x: Tensor) => [real(x), imag(x)];

const transform = (compute: typeof fft) =>
  op('x!', {}, (x: Value[]) => partsOf(compute(joinParts(x))));

/** A transform of the last `rank` axes. Padding them to `fftLength` would hide the other sizes. */
export function realTransform(
  compute: typeof rfft,
  x: Tensor,
  length: Operand | null,
  rank = 1,
): Tensor {
  const result = compute(x, { fftLength: length ?? undefined });
  return withDims(result, [...dimsOf(x).slice(0, -rank), ...Array(rank).fill(null)]);
}

export function frames(x: Tensor, length: number, stride: number, padEnd = false): Tensor {
  const samples = dimsOf(x).at(-1) ?? null;
  const count = samples && Math.max(0, Math.floor((samples - (padEnd ? 1 : length)) / stride) + 1);
  return withDims(frame(x, length, stride, { padEnd }), [...dimsOf(x).slice(0, -1), count, length]);
}

function stft(
  x: Tensor,
  length: number,
  stride: number,
  fftLength: number,
  window: Value | null,
  center: boolean,
) {
  const margin = center ? Math.floor(fftLength / 2) : 0;
  const margins = [...Array(rankOf(x) - 1).fill([0, 0]), [margin, margin]];
  const framed = frames(pad(x, margins, { mode: 'REFLECT' }), fftLength, stride);
  if (window === null) return partsOf(realTransform(rfft, framed, fftLength));
  const weights =
    typeof window === 'string'
      ? choose('window', window, { hann: hannWindow, hamming: hammingWindow })(length, {
          dtype: x.dtype,
        })
      : asTensor(window, x.dtype);
  const before = Math.floor((fftLength - length) / 2);
  const centred = pad(weights, [[before, fftLength - length - before]]);
  return partsOf(realTransform(rfft, mul(framed, centred), fftLength));
}

const FRAMES = { sequenceLength: undefined, sequenceStride: undefined };

export const MATH = {
  Rsqrt: unary(rsqrt),
  Erf: unary(erf),
  Erfc: unary(erfc),
  Erfinv: unary((x) =>
    asDType(erfinv(x.dtype.endsWith('16') ? asDType(x, 'float32') : x), x.dtype),
  ),
  Logsumexp: reduction(reduceLogSumExp),
  Logdet: unary((x) => Object.values<Tensor>(slogdet(x))[1]),
  CDist: op('x y', {}, (x: Tensor, y: Tensor) =>
    sqrt(reduceSum(squaredDifference(expandDims(x, -2), expandDims(y, -3)), { axis: -1 })),
  ),
  // Sorted values also serve where any order would do.
  TopK: op('x', { k: undefined, sorted: true }, (x: Tensor, k: number) => {
    const { values, indices } = topK(x, k);
    return [values, indices];
  }),
  InTopK: op('targets predictions', { k: undefined }, inTopK),
  SegmentSum: segments('Sum', (ids) => size(Object.values<Tensor>(unique(ids))[0])),
  SegmentProd: segments('Prod'),
  SegmentMax: segments('Max'),
  SegmentMin: segments('Min'),
  ExtractSequences: op('x', FRAMES, frames),
  FFT: transform(fft),
  FFT2: transform(fft2d),
  IFFT2: transform(ifft2d),
  RFFT: op('x', { fftLength: null }, (x: Tensor, length: number | null) =>
    partsOf(realTransform(rfft, x, length)),
  ),
  IRFFT: op('x!', { fftLength: null }, (x: Value[], length: number | null) =>
    realTransform(irfft, joinParts(x), length),
  ),
  STFT: op('x', { ...FRAMES, fftLength: undefined, window: 'hann', center: true }, stft),
  ViewAsComplex: unary((x) => complex(x.slice('..., 0'), x.slice('..., 1'))),
  ViewAsReal: unary((x) => stack(partsOf(x), { axis: -1 })),
};
