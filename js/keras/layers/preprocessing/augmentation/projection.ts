// Resamples images by a projective map from the output's points to the input's.

import { requireChoice } from '../../../../base/settings.js';
import { zerosLike } from '../../../../ops/fill.js';
import { concat } from '../../../../ops/join-split.js';
import { add, mul, sub } from '../../../../ops/math-arithmetic.js';
import { cast } from '../../../../ops/math-functions.js';
import { reshape } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { extentOf } from '../image/geometry.js';
import { dimsOf, sizeOf, withDims } from '../tensors.js';
import { AUGMENTATION_DEFAULTS, type AugmentationConfig } from './augmentation.js';

/** How a warp reads between pixels and beyond the edges. */
export interface SamplingConfig extends AugmentationConfig {
  interpolation: 'bilinear' | 'nearest';
  /** What lies beyond the edges, for the `fillMode` `'constant'`. */
  fillValue: number;
}

/** The settings that all warps have. */
export interface WarpConfig extends SamplingConfig {
  /** How points beyond the edges are filled. */
  fillMode: 'reflect' | 'wrap' | 'constant' | 'nearest';
}

export const SAMPLING_DEFAULTS = {
  interpolation: 'bilinear',
  fillValue: 0,
  ...AUGMENTATION_DEFAULTS,
};
export const WARP_DEFAULTS = { fillMode: 'reflect', ...SAMPLING_DEFAULTS };

/** A number for each image, of shape `[batch, 1, 1, 1]`, or one for all. */
type Entry = Tensor | number;

/** A row for each image. One of `entries` must be a tensor. */
export function rowsOf(entries: readonly Entry[]): Tensor {
  const zero = zerosLike(entries.find((entry) => typeof entry !== 'number')!);
  const columns = entries.map((entry) => (typeof entry === 'number' ? add(zero, entry) : entry));
  return reshape(concat(columns, -1), [-1, entries.length]);
}

/** `maps` has eight numbers for each image. */
export function project(
  images: Tensor,
  maps: Tensor,
  config: Omit<WarpConfig, keyof AugmentationConfig>,
): Tensor {
  const { interpolation, fillMode, fillValue } = config;
  requireChoice('interpolation', interpolation, ['bilinear', 'nearest']);
  requireChoice('fillMode', fillMode, ['reflect', 'wrap', 'constant', 'nearest']);
  const attrs = { interpolation: interpolation.toUpperCase(), fill_mode: fillMode.toUpperCase() };
  const inputs = [images, maps, extentOf(images), fillValue];
  return withDims(runOp('ImageProjectiveTransformV3', inputs, attrs), dimsOf(images));
}

/** The width and the height, as floats. */
export const spansOf = (images: Tensor) =>
  [2, 1].map((axis) => cast(sizeOf(images, axis), 'float32'));

/** Maps `(x, y)` to `(a·x + b·y, c·x + d·y)`, counting from the middle. */
export function projectAboutCenter(
  images: Tensor,
  [a, b, c, d]: Entry[],
  config: WarpConfig,
): Tensor {
  const [x, y] = spansOf(images).map((span) => mul(sub(span, 1), 0.5));
  const shift = (own: Tensor, p: Entry, q: Entry) => sub(own, add(mul(x, p), mul(y, q)));
  return project(images, rowsOf([a, b, shift(x, a, b), c, d, shift(y, c, d), 0, 0]), config);
}
