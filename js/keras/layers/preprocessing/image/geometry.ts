// Cropping, padding and resizing batches of images, whose sizes may be known only in a run.

import { requireChoice } from '../../../../base/settings.js';
import { stack } from '../../../../ops/join-split.js';
import { resize } from '../../../../ops/image.js';
import { pad, slice } from '../../../../ops/layout.js';
import { clipByValue, div, floorDiv, maximum, mul, sub } from '../../../../ops/math-arithmetic.js';
import { cast } from '../../../../ops/math-functions.js';
import { greaterEqual, where } from '../../../../ops/math-logic.js';
import { reduceAll } from '../../../../ops/reductions.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Operand } from '../../../../values/operand.js';
import type { Tensor } from '../../../../values/tensor.js';
import { requireCounts } from '../../checks.js';
import { dimsOf, sizeOf, withDims } from '../tensors.js';

/** A size in pixels. */
export interface ImageSize {
  height: number;
  width: number;
}

// What ScaleAndTranslate calls each filter.
const KERNELS = {
  bilinear: 'triangle',
  bicubic: 'keyscubic',
  lanczos3: 'lanczos3',
  lanczos5: 'lanczos5',
  gaussian: 'gaussian',
  mitchellcubic: 'mitchellcubic',
};

/** Only Keras 2 has `'gaussian'` and `'mitchellcubic'`. */
export type ResizeMethod =
  | 'nearest'
  | 'area'
  | 'bilinear'
  | 'bicubic'
  | 'lanczos3'
  | 'lanczos5'
  | 'gaussian'
  | 'mitchellcubic';

export function targetOf({ height, width }: ImageSize): [number, number] {
  requireCounts({ height, width });
  return [height, width];
}

/** The height and the width. */
export const extentOf = (images: Tensor) => stack([sizeOf(images, 1), sizeOf(images, 2)]);

/** `result`, which has the batch and the channels of `images`. */
export function likeBatch(
  result: Tensor,
  images: Tensor,
  size: readonly (number | null)[],
): Tensor {
  const [batch, , , channels] = dimsOf(images);
  return withDims(result, [batch, ...size, channels]);
}

export function resizeImages(
  images: Tensor,
  size: Operand,
  method: ResizeMethod = 'bilinear',
  antialias = false,
): Tensor {
  requireChoice('interpolation', method, ['nearest', 'area', ...Object.keys(KERNELS)]);
  if (method === 'nearest' || method === 'area') return resize(images, size, { method });
  if (!antialias && (method === 'bilinear' || method === 'bicubic'))
    return resize(images, size, { method });
  const scale = div(cast(size, 'float32'), cast(extentOf(images), 'float32'));
  const attrs = { kernel_type: KERNELS[method], antialias };
  return runOp('ScaleAndTranslate', [images, size, scale, [0, 0]], attrs);
}

/** `start` and `size` each have a height and a width. */
export function crop(images: Tensor, start: Tensor, size: Operand): Tensor {
  const around = (pair: Operand, outer: number) => pad(pair, [[1, 1]], { constantValues: outer });
  const cropped = slice(images, around(start, 0), around(cast(size, 'int32'), -1));
  return likeBatch(cropped, images, Array.isArray(size) ? size : [null, null]);
}

export const cropCenter = (images: Tensor, size: Operand) =>
  crop(images, floorDiv(sub(extentOf(images), size), 2), size);

/** The height that goes with the images' width in the proportions of `target`, and the converse. */
function proportional(images: Tensor, [height, width]: readonly number[]): Tensor {
  const swapped = stack([sizeOf(images, 2), sizeOf(images, 1)]);
  return floorDiv(mul(swapped, [height, width]), [width, height]);
}

/** The size of the largest part of the images that has the proportions of `target`. */
const largestPart = (images: Tensor, target: readonly number[]) =>
  clipByValue(proportional(images, target), [1, 1], extentOf(images));

export const cropToProportions = (images: Tensor, target: readonly number[]) =>
  cropCenter(images, largestPart(images, target));

export function padToProportions(images: Tensor, target: readonly number[], value: number): Tensor {
  const margins = floorDiv(maximum(sub(proportional(images, target), extentOf(images)), 0), 2);
  const paddings = pad(stack([margins, margins], { axis: 1 }), [
    [1, 1],
    [0, 0],
  ]);
  return likeBatch(pad(images, paddings, { constantValues: value }), images, [null, null]);
}

/** Crops to `target` where `place` says. Smaller images are cropped to its proportions, and enlarged. */
export function cropOrEnlarge(
  images: Tensor,
  target: [number, number],
  place: (slack: Tensor) => Tensor,
): Tensor {
  const slack = sub(extentOf(images), target);
  const [, height, width] = dimsOf(images);
  if (height !== null && width !== null) {
    if (height >= target[0] && width >= target[1]) return crop(images, place(slack), target);
    return resizeImages(cropToProportions(images, target), target);
  }
  const fits = reduceAll(greaterEqual(slack, 0));
  const size = where(fits, target, largestPart(images, target));
  const start = where(fits, place(slack), floorDiv(sub(extentOf(images), size), 2));
  return resizeImages(crop(images, start, size), target);
}
