// Augmentation that blurs or sharpens.

import { invalidArgument } from '../../../../base/errors.js';
import { depthwiseConv2d } from '../../../../ops/convolution.js';
import { tensor } from '../../../../ops/creation.js';
import { tile } from '../../../../ops/layout.js';
import { softmax } from '../../../../ops/activations.js';
import { add, div, mul } from '../../../../ops/math-arithmetic.js';
import { square } from '../../../../ops/math-functions.js';
import { reduceSum } from '../../../../ops/reductions.js';
import { expandDims } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { requireCounts } from '../../checks.js';
import { asDType } from '../../precision.js';
import { blend, clipTo, rangeOf } from '../image/pixels.js';
import { sizeOf } from '../tensors.js';
import {
  Augmentation,
  COLOR_DEFAULTS,
  factorOf,
  UNIT,
  type ColorConfig,
  type Factor,
} from './augmentation.js';

/** Applies the matrix `kernel` to each channel. */
function filter(images: Tensor, kernel: Tensor): Tensor {
  const filters = tile(asDType(kernel, images.dtype).slice(':, :, None, None'), [
    1,
    1,
    sizeOf(images, -1),
    1,
  ]);
  return depthwiseConv2d(images, filters, { padding: 'SAME' });
}

/** Sharpens each image: a `factor` of 0 blurs it, and 0.5 leaves it. */
export class RandomSharpness extends Augmentation<ColorConfig> {
  static override readonly className = 'RandomSharpness';
  static override readonly defaults = COLOR_DEFAULTS;
  readonly #levels = factorOf(this.config, 'factor', UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    const smooth = filter(images, div(tensor([1, 1, 1, 1, 5, 1, 1, 1, 1], { shape: [3, 3] }), 13));
    return clipTo(
      blend(smooth, images, mul(this.drawAmount(images, this.#levels), 2)),
      rangeOf(this.config),
    );
  }
}

export interface RandomGaussianBlurConfig extends ColorConfig {
  /** One odd number, or two. */
  kernelSize: number | readonly [number, number];
  /** In pixels, at most 1. */
  sigma: Factor;
}

/** Blurs each image, by the chance `factor`. */
export class RandomGaussianBlur extends Augmentation<RandomGaussianBlurConfig> {
  static override readonly className = 'RandomGaussianBlur';
  static override readonly defaults = { ...COLOR_DEFAULTS, factor: 1, kernelSize: 3, sigma: 1 };
  readonly #chances = factorOf(this.config, 'factor', UNIT);
  readonly #sigmas = factorOf(this.config, 'sigma', UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    const [height, width = height] = [this.config.kernelSize].flat();
    const bell = (kernelSize: number, sigmas: Tensor) => {
      requireCounts({ kernelSize });
      if (kernelSize % 2 === 0)
        throw invalidArgument(`kernelSize must be odd, but is ${kernelSize}`);
      const offsets = Array.from(
        { length: kernelSize },
        (_, index) => index - (kernelSize - 1) / 2,
      );
      // One kernel serves the whole batch.
      const sigma = add(reduceSum(sigmas.slice(':1')), 1e-6);
      return softmax(mul(square(div(tensor(offsets), sigma)), -0.5));
    };
    const blurred = this.sometimes(
      images,
      this.#chances,
      [this.#sigmas, this.#sigmas],
      (down, across) => filter(images, mul(expandDims(bell(height, down), 1), bell(width, across))),
    );
    return clipTo(blurred, rangeOf(this.config));
  }
}

/** A {@link RandomSharpness} layer. */
export const randomSharpness = factory(RandomSharpness, 'factor');
/** A {@link RandomGaussianBlur} layer. */
export const randomGaussianBlur = factory(RandomGaussianBlur);
