// Augmentation that changes the brightness, contrast or colour of whole images.

import { hsvToRgb, rgbToHsv } from '../../../../ops/image.js';
import { concat, split } from '../../../../ops/join-split.js';
import { add, div, floorMod, mul, sub } from '../../../../ops/math-arithmetic.js';
import { negative } from '../../../../ops/math-functions.js';
import { greater, less, where } from '../../../../ops/math-logic.js';
import { reduceMean } from '../../../../ops/reductions.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Dialect, StoredConfig } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import { asDType } from '../../precision.js';
import { blend, clipTo, grayOf, mapRange, rangeOf } from '../image/pixels.js';
import {
  Augmentation,
  AUGMENTATION_DEFAULTS,
  COLOR_DEFAULTS,
  factorOf,
  SIGNED_UNIT,
  UNIT,
  type AugmentationConfig,
  type ColorConfig,
} from './augmentation.js';

/** Applies `change` to the hue (0) or the saturation (1), in float32. */
function changeHsv(images: Tensor, channel: 0 | 1, change: (values: Tensor) => Tensor): Tensor {
  const channels = split(rgbToHsv(asDType(images, 'float32')), 3, { axis: -1 });
  return hsvToRgb(concat(channels.with(channel, change(channels[channel])), -1));
}

/** Adds up to `factor` times the width of `valueRange` to each image, or takes it away. */
export class RandomBrightness extends Augmentation<ColorConfig> {
  static override readonly className = 'RandomBrightness';
  static override readonly defaults = COLOR_DEFAULTS;
  readonly #shares = factorOf(this.config, 'factor', SIGNED_UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    const range = rangeOf(this.config);
    return clipTo(
      add(images, mul(this.drawAmount(images, this.#shares), range[1] - range[0])),
      range,
    );
  }
}

/** Multiplies contrast by between `1 - factor[0]` and `1 + factor[1]`. A number means `[0, factor]`. */
export class RandomContrast extends Augmentation<ColorConfig> {
  static override readonly className = 'RandomContrast';
  static override readonly defaults = COLOR_DEFAULTS;
  readonly #shares = factorOf(this.config, 'factor', UNIT);

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    const { factor, ...rest } = super.upgrade(settings, dialect);
    const isEitherWay = dialect !== 'keras3' && typeof factor === 'number';
    return { ...rest, factor: isEitherWay ? [factor, factor] : factor };
  }

  /** @internal */
  transform(images: Tensor): Tensor {
    // Only Keras 3 sorts the pair.
    const [down, up] =
      this.dialect === 'keras3' ? this.#shares : (this.config.factor as readonly number[]);
    const mean = reduceMean(images, { axis: [1, 2], keepDims: true });
    return clipTo(
      blend(mean, images, this.drawAmount(images, [1 - down, 1 + up])),
      rangeOf(this.config),
    );
  }
}

/** Turns the hues of each image either way, by up to `factor` of half the circle. */
export class RandomHue extends Augmentation<ColorConfig> {
  static override readonly className = 'RandomHue';
  static override readonly defaults = COLOR_DEFAULTS;
  readonly #shares = factorOf(this.config, 'factor', UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    const range = rangeOf(this.config);
    const [coin, share] = this.draw(images, UNIT, this.#shares);
    const turn = mul(where(greater(coin, 0.5), negative(share), share), 0.5);
    const turned = changeHsv(mapRange(images, range, UNIT), 0, (hue) =>
      floorMod(add(hue, turn), 1),
    );
    return mapRange(clipTo(turned, UNIT), UNIT, range);
  }
}

/** Scales the saturation of each image: a `factor` of 0 makes it grey, and 0.5 leaves it. */
export class RandomSaturation extends Augmentation<ColorConfig> {
  static override readonly className = 'RandomSaturation';
  static override readonly defaults = COLOR_DEFAULTS;
  readonly #levels = factorOf(this.config, 'factor', SIGNED_UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    const [level] = this.draw(images, this.#levels);
    const scale = div(level, add(sub(1, level), 1e-7));
    return changeHsv(images, 1, (saturation) =>
      clipTo(mul(saturation, scale), rangeOf(this.config)),
    );
  }
}

/** Blends each image with its grey version, by `factor`. */
export class RandomColorDegeneration extends Augmentation<ColorConfig> {
  static override readonly className = 'RandomColorDegeneration';
  static override readonly defaults = COLOR_DEFAULTS;
  readonly #shares = factorOf(this.config, 'factor', SIGNED_UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    return clipTo(
      blend(images, grayOf(images), this.drawAmount(images, this.#shares)),
      rangeOf(this.config),
    );
  }
}

/** The settings of `RandomGrayscale`. */
export interface RandomGrayscaleConfig extends AugmentationConfig {
  /** The chance that an image is changed. */
  factor: number;
}

/** Makes some images grey, keeping their channels. */
export class RandomGrayscale extends Augmentation<RandomGrayscaleConfig> {
  static override readonly className = 'RandomGrayscale';
  static override readonly defaults = { factor: 0.5, ...AUGMENTATION_DEFAULTS };
  readonly #chance = factorOf(this.config, 'factor', UNIT)[1];

  /** @internal */
  transform(images: Tensor): Tensor {
    return where(less(this.draw(images, UNIT)[0], this.#chance), grayOf(images), images);
  }
}

/** Inverts the colours of each image, by the chance `factor`. */
export class RandomInvert extends Augmentation<ColorConfig> {
  static override readonly className = 'RandomInvert';
  static override readonly defaults = { ...COLOR_DEFAULTS, factor: 1 };
  readonly #chances = factorOf(this.config, 'factor', UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    return this.sometimes(images, this.#chances, [], () => sub(rangeOf(this.config)[1], images));
  }
}

/** A {@link RandomBrightness} layer. */
export const randomBrightness = factory(RandomBrightness, 'factor');
/** A {@link RandomContrast} layer. */
export const randomContrast = factory(RandomContrast, 'factor');
/** A {@link RandomHue} layer. */
export const randomHue = factory(RandomHue, 'factor');
/** A {@link RandomSaturation} layer. */
export const randomSaturation = factory(RandomSaturation, 'factor');
/** A {@link RandomColorDegeneration} layer. */
export const randomColorDegeneration = factory(RandomColorDegeneration, 'factor');
/** A {@link RandomGrayscale} layer. */
export const randomGrayscale = factory(RandomGrayscale, 'factor');
/** A {@link RandomInvert} layer. */
export const randomInvert = factory(RandomInvert, 'factor');
