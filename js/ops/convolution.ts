// Functions that slide a window over a batch of images: convolutions and pooling.

import { runOp, type NameOption, type OpAttrs, type Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { floatOperand } from './arguments.js';
import type { DataFormatOption } from './layout.js';
import { expandDims, squeeze } from './shape.js';

/** One number for height and width, `[height, width]`, or one for each of the four axes. */
export type WindowSize = number | readonly number[];

/** Options of {@link maxPool} and {@link avgPool}, which convolutions have too. */
export interface WindowOptions extends DataFormatOption {
  /** How far the window moves. The default is 1 for a convolution, and its own size for pooling. */
  strides?: WindowSize;
  /**
   * `'VALID'`, the default, keeps the window inside the image. `'SAME'` pads so that the output has
   * `ceil(size / stride)` pixels each way. All but `avgPool` also take a `[before, after]` pair for
   * each of the four axes.
   */
  padding?: 'VALID' | 'SAME' | readonly (readonly [number, number])[];
}

/** Options of {@link conv2d} and {@link depthwiseConv2d}. */
export interface ConvolutionOptions extends WindowOptions {
  /** The distance between the pixels that the filter reads. The default is 1. */
  dilations?: WindowSize;
}

/** Options of {@link conv1d}. */
export interface Conv1dOptions extends NameOption {
  /** How far the window moves. The default is 1. */
  stride?: number;
  /** As for images. `'VALID'` by default; a pair is the padding before and after the sequence. */
  padding?: 'VALID' | 'SAME' | readonly [number, number];
  /** The distance between the steps that the filter reads. The default is 1. */
  dilation?: number;
  /** `'NWC'`, the default, is `[batch, width, channels]`; `'NCW'` has channels second. */
  dataFormat?: 'NWC' | 'NCW';
}

/** Options of {@link maxPool3d} and {@link avgPool3d}. Sizes are one number, three or five. */
export interface VolumeWindowOptions extends NameOption {
  /** How far the window moves. The default is 1 for a convolution, and its own size for pooling. */
  strides?: WindowSize;
  /** As for images. By default, `'VALID'`. */
  padding?: 'VALID' | 'SAME';
  /** `'NDHWC'`, the default, is `[batch, depth, height, width, channels]`. */
  dataFormat?: 'NDHWC' | 'NCDHW';
}

/** Options of {@link conv3d}. */
export interface Conv3dOptions extends VolumeWindowOptions {
  /** The distance between the voxels that the filter reads. The default is 1. */
  dilations?: WindowSize;
}

type AnyOptions = ConvolutionOptions | Conv3dOptions;

function forAllAxes(size: WindowSize, { dataFormat }: AnyOptions, rank: number): readonly number[] {
  const given = typeof size === 'number' ? [size] : size;
  const sizes = given.length === 1 ? Array<number>(rank).fill(given[0]) : given;
  if (sizes.length !== rank) return sizes;
  return dataFormat === 'NCHW' || dataFormat === 'NCDHW' ? [1, 1, ...sizes] : [1, ...sizes, 1];
}

function windowAttrs(options: AnyOptions, defaultStrides: WindowSize, rank: number): OpAttrs {
  const { strides = defaultStrides, padding = 'VALID', dataFormat } = options;
  return {
    strides: forAllAxes(strides, options, rank),
    data_format: dataFormat,
    ...(Array.isArray(padding)
      ? { padding: 'EXPLICIT', explicit_paddings: padding.flat() }
      : { padding }),
  };
}

function convolutionAttrs(caller: string, options: AnyOptions, rank = 2): OpAttrs {
  checkOptions(caller, options, 'strides', 'padding', 'dataFormat', 'dilations');
  const dilations = forAllAxes(options.dilations ?? 1, options, rank);
  return { ...windowAttrs(options, 1, rank), dilations };
}

function poolAttrs(caller: string, ksize: WindowSize, options: AnyOptions, rank = 2): OpAttrs {
  checkOptions(caller, options, 'strides', 'padding', 'dataFormat');
  return { ...windowAttrs(options, ksize, rank), ksize: forAllAxes(ksize, options, rank) };
}

/** Convolves sequences with a `filter` of shape `[width, inChannels, outChannels]`. */
export function conv1d(x: Operand, filter: Operand, options: Conv1dOptions = {}): Tensor {
  checkOptions('conv1d', options, 'stride', 'padding', 'dilation', 'dataFormat');
  const { stride = 1, padding, dilation = 1, dataFormat = 'NWC', name } = options;
  if (dataFormat !== 'NWC' && dataFormat !== 'NCW') {
    throw invalidArgument(`conv1d takes 'NWC' or 'NCW', but got ${describeValue(dataFormat)}`);
  }
  // A sequence is an image of height 1, whose new axis is just before the width.
  const axis = dataFormat === 'NCW' ? 2 : 1;
  const padAxes = (pair: readonly [number, number]) =>
    [0, 1, 2, 3].map((i) => (i === axis + 1 ? pair : ([0, 0] as const)));
  return tidy(() => {
    const input = floatOperand(x, 'x', filter);
    const weights = floatOperand(filter, 'filter', input);
    const result = conv2d(expandDims(input, axis), expandDims(weights, 0), {
      strides: [1, stride],
      dilations: [1, dilation],
      padding: typeof padding === 'object' ? padAxes(padding) : padding,
      dataFormat: dataFormat === 'NCW' ? 'NCHW' : 'NHWC',
    });
    return squeeze(result, { axis: [axis], name });
  });
}

/**
 * Convolves images with a `filter` of shape `[height, width, inChannels, outChannels]`.
 *
 * @example
 * tl.conv2d(images, filter, { strides: 2, padding: 'SAME' });
 */
export function conv2d(x: Operand, filter: Operand, options: ConvolutionOptions = {}): Tensor {
  return runOp('Conv2D', [x, filter], convolutionAttrs('conv2d', options), options.name);
}

/**
 * The transpose of `conv2d`, which enlarges images by its strides. `filter` has the shape
 * `[height, width, outChannels, inChannels]`. `outputShape` is the result's whole shape, or just its
 * `[height, width]`; `conv2d` with the same options would take it back to the shape of `x`.
 *
 * @example
 * tl.conv2dTranspose(images, filter, [28, 28], { strides: 2, padding: 'SAME' }); // from 14 by 14
 */
export function conv2dTranspose(
  x: Operand,
  filter: Operand,
  outputShape: Operand,
  options: ConvolutionOptions = {},
): Tensor {
  const attrs = convolutionAttrs('conv2dTranspose', options);
  const name = options.name ?? 'conv2d_transpose';
  return runOp('Conv2DBackpropInput', [outputShape, filter, x], attrs, name);
}

/** Convolves volumes with a `filter` of shape `[depth, height, width, inChannels, outChannels]`. */
export function conv3d(x: Operand, filter: Operand, options: Conv3dOptions = {}): Tensor {
  return runOp('Conv3D', [x, filter], convolutionAttrs('conv3d', options, 3), options.name);
}

/**
 * Convolves each channel apart, with a `filter` of shape `[height, width, inChannels, multiplier]`.
 * The result has `inChannels * multiplier` channels.
 */
export function depthwiseConv2d(
  x: Operand,
  filter: Operand,
  options: ConvolutionOptions = {},
): Tensor {
  const attrs = convolutionAttrs('depthwiseConv2d', options);
  return runOp('DepthwiseConv2dNative', [x, filter], attrs, options.name ?? 'depthwise');
}

/**
 * The greatest value in each window of size `ksize`.
 *
 * @example
 * tl.maxPool(images, 2); // half the height and half the width
 * tl.maxPool(images, 3, { strides: 2, padding: 'SAME' });
 */
export function maxPool(x: Operand, ksize: WindowSize, options: WindowOptions = {}): Tensor {
  return runOp('MaxPool', [x], poolAttrs('maxPool', ksize, options), options.name);
}

/** The mean of each window of size `ksize`. Padding does not count towards it. */
export function avgPool(x: Operand, ksize: WindowSize, options: WindowOptions = {}): Tensor {
  return runOp('AvgPool', [x], poolAttrs('avgPool', ksize, options), options.name);
}

/** {@link maxPool} for volumes. */
export function maxPool3d(
  x: Operand,
  ksize: WindowSize,
  options: VolumeWindowOptions = {},
): Tensor {
  return runOp('MaxPool3D', [x], poolAttrs('maxPool3d', ksize, options, 3), options.name);
}

/** {@link avgPool} for volumes. */
export function avgPool3d(
  x: Operand,
  ksize: WindowSize,
  options: VolumeWindowOptions = {},
): Tensor {
  return runOp('AvgPool3D', [x], poolAttrs('avgPool3d', ksize, options, 3), options.name);
}
