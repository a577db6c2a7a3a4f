// The layers that change images in training, and pass them through at inference.

import { describeValue, invalidArgument } from '../../../../base/errors.js';
import { add, mul } from '../../../../ops/math-arithmetic.js';
import { less, where } from '../../../../ops/math-logic.js';
import { uniform } from '../../../../ops/random.js';
import type { Tensor } from '../../../../values/tensor.js';
import { asDType } from '../../precision.js';
import { IMAGE_DEFAULTS, ImageLayer, type ImageConfig } from '../image/image-layer.js';
import { BYTE_RANGE, toBounds, type Bounds, type ValueRangeConfig } from '../image/pixels.js';
import { sizeOf, withDims } from '../tensors.js';

/** The bounds of a random amount, or a number that stands for them. */
export type Factor = number | Bounds;

/** The settings that all augmentation layers have. */
export interface AugmentationConfig extends ImageConfig {
  seed: number | null;
}

/** The settings of most layers that change colours. */
export interface ColorConfig extends AugmentationConfig, ValueRangeConfig {
  factor: Factor;
}

export const AUGMENTATION_DEFAULTS = { seed: null, ...IMAGE_DEFAULTS };
export const COLOR_DEFAULTS = {
  factor: undefined,
  valueRange: BYTE_RANGE,
  ...AUGMENTATION_DEFAULTS,
};

export const UNIT: Bounds = [0, 1];
export const SIGNED_UNIT: Bounds = [-1, 1];

/** The setting `name`. A number stands for `[-number, number]`, as far as `limits` allow. */
export function factorOf<Name extends string>(
  config: Record<Name, Factor | null>,
  name: Name,
  [least, greatest]: Bounds,
): Bounds {
  const factor = config[name];
  const isNumber = typeof factor === 'number';
  const [low, high] = isNumber ? [factor, factor] : toBounds(name, factor);
  if (!(low <= greatest && high >= least)) {
    throw invalidArgument(
      `${name} must be in [${least}, ${greatest}], but is ${describeValue(factor)}`,
    );
  }
  return isNumber ? [Math.max(-Math.abs(factor), least), Math.abs(factor)] : [low, high];
}

/** A layer that changes images at random in training. */
export abstract class Augmentation<Config extends AugmentationConfig> extends ImageLayer<Config> {
  /** @internal */
  protected override isActive(training: boolean): boolean {
    return training;
  }

  /**
   * For each of `bounds`, a float32 number for each image, of shape `[batch, 1, 1, 1]`. Draw once in
   * a call: in a graph, ops with one seed give the same numbers.
   * @internal
   */
  protected draw(images: Tensor, ...bounds: Bounds[]): Tensor[] {
    const seed = this.config.seed ?? undefined;
    const units = uniform([bounds.length, sizeOf(images, 0), 1, 1, 1], { seed });
    return bounds.map(([low, high], index) => {
      const unit = withDims(units.slice(`${index}`), [images.shape![0], 1, 1, 1]);
      return add(mul(unit, high - low), low);
    });
  }

  /**
   * An amount for each image, in the images' dtype.
   * @internal
   */
  protected drawAmount(images: Tensor, bounds: Bounds): Tensor {
    return asDType(this.draw(images, bounds)[0], images.dtype);
  }

  /**
   * Each image, or by a chance drawn from `chances`, what `change` makes of it with its own draws.
   * @internal
   */
  protected sometimes(
    images: Tensor,
    chances: Bounds,
    bounds: Bounds[],
    change: (...drawn: Tensor[]) => Tensor,
  ): Tensor {
    const [chance, threshold, ...drawn] = this.draw(images, chances, UNIT, ...bounds);
    return where(less(threshold, chance), asDType(change(...drawn), images.dtype), images);
  }
}
