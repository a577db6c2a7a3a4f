// Augmentation that flips, crops or stretches images, or hides a part of them.

import { requireChoice } from '../../../../base/settings.js';
import { range } from '../../../../ops/fill.js';
import { stack } from '../../../../ops/join-split.js';
import { reverse } from '../../../../ops/layout.js';
import { add, minimum, mul, sub } from '../../../../ops/math-arithmetic.js';
import { cast, sqrt } from '../../../../ops/math-functions.js';
import { greaterEqual, less, logicalAnd, where } from '../../../../ops/math-logic.js';
import { normal, uniform } from '../../../../ops/random.js';
import { tensor } from '../../../../ops/creation.js';
import { reshape, shape } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { StoredConfig } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import { currentScope } from '../../../engine/scopes.js';
import { notInKeras3 } from '../../not-in-keras3.js';
import { asDType } from '../../precision.js';
import {
  cropOrEnlarge,
  cropToProportions,
  likeBatch,
  resizeImages,
  targetOf,
  type ImageSize,
  type ResizeMethod,
} from '../image/geometry.js';
import { clipTo, rangeOf } from '../image/pixels.js';
import { dimsOf, sizeOf } from '../tensors.js';
import {
  Augmentation,
  AUGMENTATION_DEFAULTS,
  COLOR_DEFAULTS,
  factorOf,
  UNIT,
  type AugmentationConfig,
  type ColorConfig,
  type Factor,
} from './augmentation.js';

/** The settings of `RandomFlip`. */
export interface RandomFlipConfig extends AugmentationConfig {
  mode: 'horizontal' | 'vertical' | 'horizontal_and_vertical';
}

/** Mirrors about half of the images. */
export class RandomFlip extends Augmentation<RandomFlipConfig> {
  static override readonly className = 'RandomFlip';
  static override readonly defaults = { mode: 'horizontal_and_vertical', ...AUGMENTATION_DEFAULTS };

  override build(): void {
    requireChoice('mode', this.config.mode, ['horizontal', 'vertical', 'horizontal_and_vertical']);
  }

  /** @internal */
  transform(images: Tensor): Tensor {
    const axes = { horizontal: [2], vertical: [1], horizontal_and_vertical: [1, 2] }[
      this.config.mode
    ];
    // Keras 3 flips along both axes or neither, and Keras 2 tosses a coin for each.
    const groups = this.dialect === 'keras3' ? [axes] : axes.map((axis) => [axis]);
    const coins = this.draw(images, ...groups.map(() => UNIT));
    return groups.reduce((x, group, i) => where(less(coins[i], 0.5), reverse(x, group), x), images);
  }
}

/** The settings of `RandomCrop`. */
export interface RandomCropConfig extends AugmentationConfig, ImageSize {}

/**
 * Keeps the same random part of each image in a batch. At inference, as in Keras 3, it keeps the
 * whole image, so the layers that follow must take any size.
 */
export class RandomCrop extends Augmentation<RandomCropConfig> {
  static override readonly className = 'RandomCrop';
  static override readonly defaults = {
    height: undefined,
    width: undefined,
    ...AUGMENTATION_DEFAULTS,
  };

  /** @internal */
  transform(images: Tensor, training: boolean): Tensor {
    const target = targetOf(this.config);
    if (!training) return resizeImages(cropToProportions(images, target), target);
    const shares = uniform([2], { seed: this.config.seed ?? undefined });
    return cropOrEnlarge(images, target, (slack) =>
      minimum(cast(mul(shares, cast(add(slack, 1), 'float32')), 'int32'), slack),
    );
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    if (this.dialect !== 'keras3') throw notInKeras3(this, 'resizes at inference, as in Keras 2');
    return super.getConfig();
  }

  /** @internal */
  protected override isActive(training: boolean): boolean {
    // The next layer's weights are made for the cropped size.
    return training || this.dialect !== 'keras3' || Boolean(currentScope().isWiring);
  }
}

/** The settings of `RandomHeight` and `RandomWidth`. */
export interface StretchConfig extends AugmentationConfig {
  /** As a share of the size. */
  factor: Factor;
  interpolation: ResizeMethod;
}

/** A layer of Keras 2 that resizes one axis of a whole batch. */
export abstract class Stretch extends Augmentation<StretchConfig> {
  static override readonly defaults = {
    factor: undefined,
    interpolation: 'bilinear',
    ...AUGMENTATION_DEFAULTS,
  };
  /** @internal */
  protected abstract readonly axis: 1 | 2;
  readonly #shares = factorOf(this.config, 'factor', [-1, Infinity]);

  /** @internal */
  transform(images: Tensor): Tensor {
    const [minval, maxval] = this.#shares.map((share) => 1 + share);
    const scale = uniform([], { minval, maxval, seed: this.config.seed ?? undefined });
    const stretched = cast(mul(scale, cast(sizeOf(images, this.axis), 'float32')), 'int32');
    const size = [1, 2].map((axis) => (axis === this.axis ? stretched : sizeOf(images, axis)));
    const dims = dimsOf(images).with(this.axis, null).slice(1, 3);
    return likeBatch(resizeImages(images, stack(size), this.config.interpolation), images, dims);
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    throw notInKeras3(this, 'resizes a batch at random');
  }
}

/** Makes the images of a batch taller or shorter. */
export class RandomHeight extends Stretch {
  static override readonly className = 'RandomHeight';
  /** @internal */
  protected readonly axis = 1;
}

/** Makes the images of a batch wider or narrower. */
export class RandomWidth extends Stretch {
  static override readonly className = 'RandomWidth';
  /** @internal */
  protected readonly axis = 2;
}

export interface RandomErasingConfig extends ColorConfig {
  /** The share of the area that is covered. */
  scale: Factor;
  /** A number, or one for each channel. By default, noise. */
  fillValue: number | readonly number[] | null;
}

/** Covers a rectangle of each image, by the chance `factor`. */
export class RandomErasing extends Augmentation<RandomErasingConfig> {
  static override readonly className = 'RandomErasing';
  static override readonly defaults = {
    ...COLOR_DEFAULTS,
    factor: 1,
    scale: [0.02, 0.33],
    fillValue: null,
  };
  readonly #chances = factorOf(this.config, 'factor', UNIT);
  readonly #areas = factorOf(this.config, 'scale', UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    const { fillValue, seed } = this.config;
    const bounds = rangeOf(this.config);
    const covered = (axis: number, area: Tensor, place: Tensor) => {
      const size = cast(sizeOf(images, axis), 'float32');
      const length = mul(sqrt(area), size);
      const pixels = reshape(range(size), axis === 1 ? [-1, 1, 1] : [-1, 1]);
      const within = sub(pixels, mul(place, sub(size, length)));
      return logicalAnd(greaterEqual(within, 0), less(within, length));
    };
    const fill =
      fillValue === null
        ? normal(shape(images), { stddev: bounds[1], seed: seed === null ? undefined : seed + 1 })
        : tensor(fillValue);
    return this.sometimes(
      images,
      this.#chances,
      [this.#areas, UNIT, this.#areas, UNIT],
      (tall, top, wide, left) => {
        const isCovered = logicalAnd(covered(1, tall, top), covered(2, wide, left));
        return where(isCovered, asDType(clipTo(fill, bounds), images.dtype), images);
      },
    );
  }
}

/** A {@link RandomFlip} layer. */
export const randomFlip = factory(RandomFlip, 'mode');
/** A {@link RandomCrop} layer. */
export const randomCrop = factory(RandomCrop, 'height', 'width');
/** A {@link RandomHeight} layer. */
export const randomHeight = factory(RandomHeight, 'factor');
/** A {@link RandomWidth} layer. */
export const randomWidth = factory(RandomWidth, 'factor');
/** A {@link RandomErasing} layer. */
export const randomErasing = factory(RandomErasing);
