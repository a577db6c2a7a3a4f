// Augmentation that maps each level of brightness to another.

import { zeros } from '../../../../ops/creation.js';
import { gather } from '../../../../ops/gather.js';
import { transpose } from '../../../../ops/layout.js';
import { add, div, maximum, mul, pow, sub } from '../../../../ops/math-arithmetic.js';
import { cast, floor, round } from '../../../../ops/math-functions.js';
import { equal, greater, less, where } from '../../../../ops/math-logic.js';
import { cumsum } from '../../../../ops/math-scans.js';
import { reduceMin } from '../../../../ops/reductions.js';
import { reshape, shape } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { requireCounts } from '../../checks.js';
import { asDType } from '../../precision.js';
import { IMAGE_DEFAULTS, ImageLayer, type ImageConfig } from '../image/image-layer.js';
import { asBytes, BYTE_RANGE, clipTo, rangeOf, type ValueRangeConfig } from '../image/pixels.js';
import { dimsOf, sizeOf, withDims } from '../tensors.js';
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

/** Keeps `factor` of the 8 bits of each value. */
export class RandomPosterization extends Augmentation<ColorConfig> {
  static override readonly className = 'RandomPosterization';
  static override readonly defaults = COLOR_DEFAULTS;
  readonly #bits = factorOf(this.config, 'factor', [1, 8]);

  /** @internal */
  transform(images: Tensor): Tensor {
    const step = round(pow(2, sub(8, floor(this.draw(images, this.#bits)[0]))));
    const coarsen = (bytes: Tensor) => mul(floor(div(clipTo(bytes, BYTE_RANGE), step)), step);
    return asBytes(asDType(images, 'float32'), rangeOf(this.config), coarsen);
  }
}

/** The settings of `Solarization`. */
export interface SolarizationConfig extends AugmentationConfig, ValueRangeConfig {
  /** What is added first, as a share of the range. */
  additionFactor: Factor;
  thresholdFactor: Factor;
}

/** Inverts the values from a random threshold up. */
export class Solarization extends Augmentation<SolarizationConfig> {
  static override readonly className = 'Solarization';
  static override readonly defaults = {
    additionFactor: 0,
    thresholdFactor: 0,
    valueRange: BYTE_RANGE,
    ...AUGMENTATION_DEFAULTS,
  };
  // Keras scales only the upper bounds to bytes.
  readonly #levels = (['additionFactor', 'thresholdFactor'] as const)
    .map((name) => factorOf(this.config, name, UNIT))
    .map(([low, high]) => [low, high * 255] as const);

  /** @internal */
  transform(images: Tensor): Tensor {
    const [addition, threshold] = this.draw(images, ...this.#levels);
    return asBytes(asDType(images, 'float32'), rangeOf(this.config), (bytes) => {
      const raised = clipTo(add(bytes, addition), BYTE_RANGE);
      return where(less(raised, threshold), raised, sub(255, raised));
    });
  }
}

/** The settings of `Equalization`. */
export interface EqualizationConfig extends ImageConfig, ValueRangeConfig {
  bins: number;
}

/** Flattens the histogram of each channel over the batch. As in Keras, it does so only in training. */
export class Equalization extends ImageLayer<EqualizationConfig> {
  static override readonly className = 'Equalization';
  static override readonly defaults = { valueRange: BYTE_RANGE, bins: 256, ...IMAGE_DEFAULTS };

  /** @internal */
  transform(images: Tensor): Tensor {
    const { bins } = this.config;
    requireCounts({ bins });
    return asBytes(asDType(images, 'float32'), rangeOf(this.config), (bytes) => {
      const channels = transpose(reshape(bytes, [-1, sizeOf(bytes, -1)]));
      const binOf = (scaled: Tensor) => cast(clipTo(scaled, [0, bins - 1]), 'int32');
      const counts = runOp('DenseBincount', [
        binOf(div(mul(channels, bins - 1), 255)),
        bins,
        zeros([0], { dtype: 'float64' }),
      ]);
      const totals = cumsum(counts, { axis: -1 });
      const all = totals.slice(':, -1:');
      const darkest = reduceMin(where(greater(totals, 0), totals, all), {
        axis: -1,
        keepDims: true,
      });
      const shares = div(mul(sub(totals, darkest), 255), maximum(sub(all, darkest), 1));
      const levels = cast(clipTo(round(shares), BYTE_RANGE), 'float32');
      const mapped = gather(levels, binOf(mul(div(channels, 255), bins - 1)), { batchDims: 1 });
      const result = transpose(where(equal(all, darkest), channels, mapped));
      return withDims(reshape(result, shape(bytes)), dimsOf(bytes));
    });
  }

  /** @internal */
  protected override isActive(training: boolean): boolean {
    return training;
  }
}

/** A {@link RandomPosterization} layer. */
export const randomPosterization = factory(RandomPosterization, 'factor');
/** A {@link Solarization} layer. */
export const solarization = factory(Solarization);
/** An {@link Equalization} layer. */
export const equalization = factory(Equalization);
