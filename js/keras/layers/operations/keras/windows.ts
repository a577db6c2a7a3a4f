// Convolutions and pooling as ops.

import { countElements } from '../../../../base/shape.js';
import { conv2d, conv3d, depthwiseConv2d } from '../../../../ops/convolution.js';
import { extractPatches } from '../../../../ops/image.js';
import { depthToSpace, pad, spaceToDepth } from '../../../../ops/layout.js';
import { add, mul } from '../../../../ops/math-arithmetic.js';
import { expandDims, reshape, squeeze } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Layer } from '../../../engine/layer.js';
import { choiceOf, knownSize, requireRank, sizesFor, type Sizes } from '../../checks.js';
import {
  AdaptiveAveragePooling1D,
  AdaptiveAveragePooling2D,
  AdaptiveAveragePooling3D,
  AdaptiveMaxPooling1D,
  AdaptiveMaxPooling2D,
  AdaptiveMaxPooling3D,
} from '../../pooling/adaptive.js';
import {
  AveragePooling1D,
  AveragePooling2D,
  AveragePooling3D,
  MaxPooling1D,
  MaxPooling2D,
  MaxPooling3D,
} from '../../pooling/windowed.js';
import { hasChannelsFirst, type SpatialConfig } from '../../spatial.js';
import { moveAxes, permute, productOf, rankOf, sizeOf, sizesOf } from '../axes.js';
import { op, type Arguments } from '../definition.js';
import { asTensor, type Value } from '../values.js';

export type Format = SpatialConfig['dataFormat'];

/** `axis` is where the channels are if they come first. */
export function withChannelsLast(
  x: Tensor,
  dataFormat: Format,
  compute: (x: Tensor) => Tensor,
  axis = 1,
): Tensor {
  return hasChannelsFirst({ dataFormat })
    ? moveAxes(compute(moveAxes(x, axis, -1)), -1, axis)
    : compute(x);
}

/** The pooling layers have no weights, so one serves as the op. They are given by rank. */
const pooling = (settings: Arguments, ...layers: (new (options: never) => Layer)[]) =>
  op('inputs', settings, (x: Tensor, ...values: unknown[]) => {
    requireRank(x.shape, 3, 5);
    const config = Object.fromEntries(Object.keys(settings).map((key, i) => [key, values[i]]));
    const layer = new layers[rankOf(x) - 3]({ ...config, name: 'pool', dtype: x.dtype } as never);
    return layer.call(x, { training: false }) as Tensor;
  });

const POOL = { poolSize: undefined, strides: null, padding: 'valid', dataFormat: null };
const ADAPTIVE = { outputSize: undefined, dataFormat: null };

interface Window {
  strides: number[];
  dilations: number[];
  padding: 'VALID' | 'SAME';
}

type Settings = [strides: Sizes, padding: string, dataFormat: Format, dilationRate: Sizes];

/** Gives `compute` images or volumes with their channels last. A sequence is an image of height 1. */
function convolve(
  x: Tensor,
  givenKernels: Value[],
  [strides, padding, dataFormat, dilationRate]: Settings,
  compute: (images: Tensor, kernels: Tensor[], window: Window) => Tensor,
): Tensor {
  requireRank(x.shape, 3, 5);
  const rank = rankOf(x) - 2;
  const height = rank === 1 ? [1] : [];
  const window: Window = {
    strides: [...height, ...sizesFor('strides', strides, rank)],
    dilations: [...height, ...sizesFor('dilationRate', dilationRate, rank)],
    padding: choiceOf('padding', padding, ['valid', 'same']) === 'same' ? 'SAME' : 'VALID',
  };
  const kernels = givenKernels.map((kernel) => asTensor(kernel, x.dtype));
  return withChannelsLast(x, dataFormat, (y) => {
    if (rank > 1) return compute(y, kernels, window);
    const lifted = kernels.map((kernel) => expandDims(kernel, 0));
    return squeeze(compute(expandDims(y, 1), lifted, window), { axis: 1 });
  });
}

function transposed(x: Tensor, kernel: Tensor, window: Window, extra: number[] | null): Tensor {
  const { strides, dilations, padding } = window;
  const space = strides.map((stride, axis) => {
    const span = (knownSize(kernel.shape, axis) - 1) * dilations[axis] + 1;
    const reach = padding === 'VALID' ? span : span % 2;
    const fallback = padding === 'VALID' ? Math.max(span - stride, 0) : 0;
    const excess = extra ? reach + extra[axis] - stride : fallback;
    const size = sizeOf(x, axis + 1);
    return typeof size === 'number' ? size * stride + excess : add(mul(size, stride), excess);
  });
  const type = space.length === 3 ? 'Conv3DBackpropInputV2' : 'Conv2DBackpropInput';
  const attrs = { strides: [1, ...strides, 1], dilations: [1, ...dilations, 1], padding };
  return runOp(type, [[sizeOf(x, 0), ...space, sizeOf(kernel, -2)], kernel, x], attrs);
}

/** A column for each window of images that have their channels first. */
function unfold(x: Tensor, size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes): Tensor {
  const [window, rates, strides] = Object.entries({ size, dilation, stride }).map(
    ([name, each]) => sizesFor(name, each, 2) as [number, number],
  );
  const margins = sizesFor('padding', padding, 2, 0).map((margin) => [margin, margin]);
  const padded = pad(moveAxes(x, 1, -1), [[0, 0], ...margins, [0, 0]]);
  const patches = extractPatches(padded, window, { rates, strides });
  const [batch, channels, taps] = [sizeOf(x, 0), sizeOf(x, 1), countElements(window)];
  const count = productOf(sizesOf(patches, [1, 2]));
  const columns = permute(reshape(patches, [batch, count, taps, channels]), [0, 3, 2, 1]);
  return reshape(columns, [batch, productOf([channels, taps]), count]);
}

const CONV = { strides: 1, padding: 'valid', dataFormat: null, dilationRate: 1 };

const blocks = (move: typeof depthToSpace) =>
  op(
    'x',
    { blockSize: undefined, dataFormat: 'channels_last' },
    (x: Tensor, size: number, format: Format) =>
      withChannelsLast(x, format, (images) => move(images, size)),
  );

export const WINDOWS = {
  MaxPool: pooling(POOL, MaxPooling1D, MaxPooling2D, MaxPooling3D),
  AveragePool: pooling(POOL, AveragePooling1D, AveragePooling2D, AveragePooling3D),
  AdaptiveMaxPool: pooling(
    ADAPTIVE,
    AdaptiveMaxPooling1D,
    AdaptiveMaxPooling2D,
    AdaptiveMaxPooling3D,
  ),
  AdaptiveAveragePool: pooling(
    ADAPTIVE,
    AdaptiveAveragePooling1D,
    AdaptiveAveragePooling2D,
    AdaptiveAveragePooling3D,
  ),
  Conv: op('inputs kernel!', CONV, (x: Tensor, kernel: Value, ...settings: Settings) =>
    convolve(x, [kernel], settings, (y, [filter], window) =>
      (rankOf(y) === 5 ? conv3d : conv2d)(y, filter, window),
    ),
  ),
  DepthwiseConv: op('inputs kernel!', CONV, (x: Tensor, kernel: Value, ...settings: Settings) =>
    convolve(x, [kernel], settings, (y, [filter], window) => depthwiseConv2d(y, filter, window)),
  ),
  SeparableConv: op(
    'inputs depthwiseKernel! pointwiseKernel!',
    CONV,
    (x: Tensor, depthwise: Value, pointwise: Value, ...settings: Settings) =>
      convolve(x, [depthwise, pointwise], settings, (y, [each, mixing], window) =>
        conv2d(depthwiseConv2d(y, each, window), mixing),
      ),
  ),
  ConvTranspose: op(
    'inputs kernel!',
    { outputPadding: null, ...CONV },
    (x: Tensor, kernel: Value, given: Sizes | null, ...settings: Settings) => {
      const rank = rankOf(x) - 2;
      // A sequence's height stays 1.
      const extra =
        given === null
          ? null
          : [...(rank === 1 ? [0] : []), ...sizesFor('outputPadding', given, rank, 0)];
      return convolve(x, [kernel], settings, (y, [filter], window) =>
        transposed(y, filter, window, extra),
      );
    },
  ),
  Unfold: op('x', { kernelSize: undefined, dilation: 1, padding: 0, stride: 1 }, unfold),
  DepthToSpace: blocks(depthToSpace),
  SpaceToDepth: blocks(spaceToDepth),
};
