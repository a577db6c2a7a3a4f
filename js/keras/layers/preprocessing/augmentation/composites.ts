// Augmentation that is made of other layers.

import { equal, where } from '../../../../ops/math-logic.js';
import { uniform } from '../../../../ops/random.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { requireAtLeast } from '../../checks.js';
import { asDType } from '../../precision.js';
import { AutoContrast } from '../image/auto-contrast.js';
import type { ImageConfig, ImageLayer } from '../image/image-layer.js';
import { BYTE_RANGE, type ValueRangeConfig } from '../image/pixels.js';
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
import {
  RandomBrightness,
  RandomColorDegeneration,
  RandomContrast,
  RandomHue,
  RandomSaturation,
} from './colors.js';
import { RandomSharpness } from './filters.js';
import { Equalization, RandomPosterization, Solarization } from './levels.js';
import { RandomRotation, RandomShear, RandomTranslation } from './warps.js';

/** Gives the options of each part in turn: the owner's name, and a seed of its own. */
function partOptions({ name, config: { seed } }: Augmentation<AugmentationConfig>) {
  let count = 0;
  return () => ({ name, seed: seed === null ? null : seed + ++count });
}

const applyPart = (images: Tensor, part: ImageLayer<ImageConfig>) =>
  asDType(part.transform(images, true), images.dtype);

/** The settings of `RandomColorJitter`. */
export interface RandomColorJitterConfig extends AugmentationConfig, ValueRangeConfig {
  brightnessFactor: Factor | null;
  contrastFactor: Factor | null;
  saturationFactor: Factor | null;
  hueFactor: Factor | null;
}

/** Changes the brightness, contrast, saturation and hue, in that order, where each has a factor. */
export class RandomColorJitter extends Augmentation<RandomColorJitterConfig> {
  static override readonly className = 'RandomColorJitter';
  static override readonly defaults = {
    valueRange: BYTE_RANGE,
    brightnessFactor: null,
    contrastFactor: null,
    saturationFactor: null,
    hueFactor: null,
    ...AUGMENTATION_DEFAULTS,
  };

  /** @internal */
  transform(images: Tensor): Tensor {
    const { valueRange, brightnessFactor, contrastFactor, saturationFactor, hueFactor } =
      this.config;
    const factors = [brightnessFactor, contrastFactor, saturationFactor, hueFactor];
    const next = partOptions(this);
    return [RandomBrightness, RandomContrast, RandomSaturation, RandomHue]
      .flatMap((type, i) =>
        factors[i] === null ? [] : new type({ factor: factors[i], valueRange, ...next() }),
      )
      .reduce(applyPart, images);
  }
}

export interface RandAugmentConfig extends ColorConfig {
  /** How many changes a batch gets. */
  numOps: number;
  interpolation: 'bilinear' | 'nearest';
}

/** Gives each batch a few of eleven kinds of change, of the strength `factor`. */
export class RandAugment extends Augmentation<RandAugmentConfig> {
  static override readonly className = 'RandAugment';
  static override readonly defaults = {
    ...COLOR_DEFAULTS,
    factor: 0.5,
    numOps: 2,
    interpolation: 'bilinear',
  };
  readonly #strengths = factorOf(this.config, 'factor', UNIT);

  /** @internal */
  transform(images: Tensor): Tensor {
    const { numOps, seed } = this.config;
    requireAtLeast(0, { numOps });
    const next = partOptions(this);
    const rounds = Array.from({ length: numOps }, () => this.#parts(next));
    const options = {
      maxval: rounds[0]?.length ?? 1,
      dtype: 'int32',
      seed: seed ?? undefined,
    } as const;
    const choices = uniform([numOps], options);
    return rounds.reduce((before, parts, round) => {
      const choice = choices.slice(`${round}`);
      const pick = (others: Tensor, part: ImageLayer<ImageConfig>, index: number) =>
        where(equal(choice, index), applyPart(before, part), others);
      return parts.reduce(pick, before);
    }, images);
  }

  #parts(next: ReturnType<typeof partOptions>): ImageLayer<ImageConfig>[] {
    const { name } = this;
    const { valueRange, interpolation } = this.config;
    const factor = this.#strengths;
    const colors = [RandomBrightness, RandomColorDegeneration, RandomContrast, RandomSharpness];
    return [
      new RandomShear({ xFactor: factor, yFactor: factor, interpolation, ...next() }),
      new RandomTranslation({
        heightFactor: factor,
        widthFactor: factor,
        interpolation,
        ...next(),
      }),
      new RandomRotation({ factor, interpolation, ...next() }),
      ...colors.map((type) => new type({ factor, valueRange, ...next() })),
      new RandomPosterization({
        factor: Math.max(1, Math.trunc(8 * factor[1])),
        valueRange,
        ...next(),
      }),
      new Solarization({ additionFactor: factor, thresholdFactor: factor, valueRange, ...next() }),
      new AutoContrast({ valueRange, name }),
      new Equalization({ valueRange, name }),
    ];
  }
}

/** A {@link RandomColorJitter} layer. */
export const randomColorJitter = factory(RandomColorJitter);
/** A {@link RandAugment} layer. */
export const randAugment = factory(RandAugment);
