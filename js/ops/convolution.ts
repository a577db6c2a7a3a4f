// Functions that slide a window over a batch of images: convolutions and pooling.

import { runOp, type OpAttrs, type Operand } from '../dispatch.js';
import type { Tensor } from '../tensor.js';
import { checkOptions } from './arguments.js';
import type { DataFormatOption } from './layout.js';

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

function forAllAxes(size: WindowSize, { dataFormat }: DataFormatOption): readonly number[] {
  const sizes = typeof size === 'number' ? [size] : size;
  if (sizes.length !== 1 && sizes.length !== 2) return sizes;
  const [height, width = height] = sizes;
  return dataFormat === 'NCHW' ? [1, 1, height, width] : [1, height, width, 1];
}

function windowAttrs(options: WindowOptions, defaultStrides: WindowSize): OpAttrs {
  const { strides = defaultStrides, padding = 'VALID', dataFormat } = options;
  return {
    strides: forAllAxes(strides, options),
    data_format: dataFormat,
    ...(Array.isArray(padding)
      ? { padding: 'EXPLICIT', explicit_paddings: padding.flat() }
      : { padding }),
  };
}

function convolutionAttrs(caller: string, options: ConvolutionOptions): OpAttrs {
  checkOptions(caller, options, 'strides', 'padding', 'dataFormat', 'dilations');
  return { ...windowAttrs(options, 1), dilations: forAllAxes(options.dilations ?? 1, options) };
}

function poolAttrs(caller: string, ksize: WindowSize, options: WindowOptions): OpAttrs {
  checkOptions(caller, options, 'strides', 'padding', 'dataFormat');
  return { ...windowAttrs(options, ksize), ksize: forAllAxes(ksize, options) };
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
