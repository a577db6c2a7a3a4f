// `tl.image`: pictures in, resizing, cropping, colours and boxes. Images have their channels last.

import { applyOp, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, nameOption } from './arguments.js';
import { expandDims, squeeze } from './shape.js';

export { loadDecoder } from '../wasm/load-image-decoder.js';
export { decode, type DecodeOptions } from './image-decode.js';
export { fromPixels, type FromPixelsOptions, type PixelSource } from './image-pixels.js';

/** The options of `resize`. */
export interface ResizeOptions extends NameOption {
  /** By default, `'bilinear'`. `'area'` averages, which suits large reductions. */
  method?: 'bilinear' | 'nearest' | 'bicubic' | 'area';
  /** Whether the corner pixels of the input and the output have the same centres. */
  alignCorners?: boolean;
  /**
   * Whether a pixel's centre is half a pixel from its corner. True unless `alignCorners` is, as in
   * TensorFlow 2. Models from TensorFlow 1 and TensorFlow.js usually expect false.
   */
  halfPixelCenters?: boolean;
}

/** The options of `cropAndResize`. */
export interface CropAndResizeOptions extends NameOption {
  /** By default, `'bilinear'`. */
  method?: 'bilinear' | 'nearest';
  /** The value outside the image. By default, 0. */
  extrapolationValue?: number;
}

/** The options of `extractPatches`. Each size is one number or `[height, width]`. */
export interface ExtractPatchesOptions extends NameOption {
  /** How far apart the patches are. By default, their own size. */
  strides?: number | readonly [number, number];
  /** The distance between the pixels of a patch. By default, 1. */
  rates?: number | readonly [number, number];
  /** As for `conv2d`. By default, `'VALID'`. */
  padding?: 'VALID' | 'SAME';
}

/** The options of `nonMaxSuppression`. */
export interface NonMaxSuppressionOptions extends NameOption {
  /** A box is dropped if its intersection over union with a better one is more. By default, 0.5. */
  iouThreshold?: Operand;
  /** Only boxes with a greater score are kept. By default, all. */
  scoreThreshold?: Operand;
}

/** The options of `nonMaxSuppressionWithScores`. */
export interface SoftNonMaxSuppressionOptions extends NonMaxSuppressionOptions {
  /** If positive, an overlap multiplies a score by `exp(-iou² / (2 sigma))`, and drops nothing. */
  softNmsSigma?: Operand;
}

const RESIZE_OPS = new Map([
  ['bilinear', 'ResizeBilinear'],
  ['nearest', 'ResizeNearestNeighbor'],
  ['bicubic', 'ResizeBicubic'],
  ['area', 'ResizeArea'],
]);

/**
 * Resizes one image, or a batch, to `size`, which is `[height, width]`. The result is float32,
 * except that `'nearest'` keeps the dtype.
 *
 * @example
 * tl.image.resize(pixels, [224, 224]);
 */
export function resize(images: Operand, size: Operand, options: ResizeOptions = {}): Tensor {
  checkOptions('resize', options, 'method', 'alignCorners', 'halfPixelCenters');
  const { method = 'bilinear', alignCorners, halfPixelCenters = !alignCorners, name } = options;
  const op = RESIZE_OPS.get(method);
  if (op === undefined) {
    const methods = [...RESIZE_OPS.keys()].join(', ');
    throw invalidArgument(`resize has no method ${describeValue(method)}; it has ${methods}`);
  }
  const attrs = {
    align_corners: alignCorners,
    ...(method !== 'area' && { half_pixel_centers: halfPixelCenters }),
  };
  return tidy(() => {
    const input = toTensor(images, dtypeOf(images), 'images');
    if (input.rank !== 3) return runOp(op, [input, size], attrs, name);
    return squeeze(runOp(op, [expandDims(input, 0), size], attrs), { axis: [0], name });
  });
}

/**
 * Cuts a box out of `images[boxIndices[i]]` for each row `[y1, x1, y2, x2]` of `boxes`, and resizes
 * it to `cropSize`. Coordinates run from 0 to 1 across the image.
 */
export function cropAndResize(
  images: Operand,
  boxes: Operand,
  boxIndices: Operand,
  cropSize: Operand,
  options: CropAndResizeOptions = {},
): Tensor {
  checkOptions('cropAndResize', options, 'method', 'extrapolationValue');
  const attrs = { method: options.method, extrapolation_value: options.extrapolationValue };
  return runOp('CropAndResize', [images, boxes, boxIndices, cropSize], attrs, options.name);
}

/** The patches of a batch of images, each flattened along the last axis. */
export function extractPatches(
  images: Operand,
  size: number | readonly [number, number],
  options: ExtractPatchesOptions = {},
): Tensor {
  checkOptions('extractPatches', options, 'strides', 'rates', 'padding');
  const { strides = size, rates = 1, padding = 'VALID', name } = options;
  const all = (sizes: typeof size) =>
    typeof sizes === 'number' ? [1, sizes, sizes, 1] : [1, ...sizes, 1];
  const attrs = { ksizes: all(size), strides: all(strides), rates: all(rates), padding };
  return runOp('ExtractImagePatches', [images], attrs, name);
}

/**
 * The indices of at most `maxOutputSize` of `boxes`, each `[y1, x1, y2, x2]`, from the best score
 * down, without those that overlap a better one.
 */
export function nonMaxSuppression(
  boxes: Operand,
  scores: Operand,
  maxOutputSize: Operand,
  options: NonMaxSuppressionOptions = {},
): Tensor {
  checkOptions('nonMaxSuppression', options, 'iouThreshold', 'scoreThreshold');
  const { iouThreshold = 0.5, scoreThreshold = -Infinity, name } = options;
  const inputs = [boxes, scores, maxOutputSize, iouThreshold, scoreThreshold];
  return runOp('NonMaxSuppressionV3', inputs, undefined, name);
}

/** `nonMaxSuppression` that also gives the scores, and can lower them instead of dropping boxes. */
export function nonMaxSuppressionWithScores(
  boxes: Operand,
  scores: Operand,
  maxOutputSize: Operand,
  options: SoftNonMaxSuppressionOptions = {},
): { indices: Tensor; scores: Tensor } {
  const caller = 'nonMaxSuppressionWithScores';
  checkOptions(caller, options, 'iouThreshold', 'scoreThreshold', 'softNmsSigma');
  const { iouThreshold = 0.5, scoreThreshold = -Infinity, softNmsSigma = 0, name } = options;
  const inputs = [boxes, scores, maxOutputSize, iouThreshold, scoreThreshold, softNmsSigma];
  return tidy(() => {
    const [indices, kept] = applyOp('NonMaxSuppressionV5', inputs, undefined, name);
    return { indices, scores: kept };
  });
}

/** Red, green and blue as hue, saturation and value. All are floats from 0 to 1. */
export function rgbToHsv(images: Operand, options?: NameOption): Tensor {
  return runOp('RGBToHSV', [images], undefined, nameOption('rgbToHsv', options));
}

/** The inverse of `rgbToHsv`. */
export function hsvToRgb(images: Operand, options?: NameOption): Tensor {
  return runOp('HSVToRGB', [images], undefined, nameOption('hsvToRgb', options));
}

/** Multiplies each value's distance from the mean of its channel, in float images, by `factor`. */
export function adjustContrast(images: Operand, factor: Operand, options?: NameOption): Tensor {
  const name = nameOption('adjustContrast', options);
  return runOp('AdjustContrastv2', [images, factor], undefined, name);
}

/** Turns the hue of float RGB images by `delta`, a fraction of the colour wheel. */
export function adjustHue(images: Operand, delta: Operand, options?: NameOption): Tensor {
  return runOp('AdjustHue', [images, delta], undefined, nameOption('adjustHue', options));
}

/** Multiplies the saturation of float RGB images by `factor`. */
export function adjustSaturation(images: Operand, factor: Operand, options?: NameOption): Tensor {
  const name = nameOption('adjustSaturation', options);
  return runOp('AdjustSaturation', [images, factor], undefined, name);
}
