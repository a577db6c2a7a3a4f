import { add, div, mul, sub } from '../../../../ops/math-arithmetic.js';
import { equal, where } from '../../../../ops/math-logic.js';
import { reduceMax, reduceMin } from '../../../../ops/reductions.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { IMAGE_DEFAULTS, ImageLayer, type ImageConfig } from './image-layer.js';
import { BYTE_RANGE, clipTo, rangeOf, type ValueRangeConfig } from './pixels.js';

/** The settings of `AutoContrast`. */
export interface AutoContrastConfig extends ImageConfig, ValueRangeConfig {}

/** Stretches each channel of each image over the whole of `valueRange`, at inference too. */
export class AutoContrast extends ImageLayer<AutoContrastConfig> {
  static override readonly className = 'AutoContrast';
  static override readonly defaults = { valueRange: BYTE_RANGE, ...IMAGE_DEFAULTS };

  /** @internal */
  transform(images: Tensor): Tensor {
    const range = rangeOf(this.config);
    // Keras takes the two axes after the batch, even where the first is the channels.
    const options = {
      axis: this.config.dataFormat === 'channels_first' ? [1, 3] : [1, 2],
      keepDims: true,
    };
    const [low, high] = [reduceMin(images, options), reduceMax(images, options)];
    const isFlat = equal(low, high);
    const scale = div(range[1] - range[0], where(isFlat, 1, sub(high, low)));
    return where(isFlat, images, clipTo(add(mul(sub(images, low), scale), range[0]), range));
  }
}

/** An {@link AutoContrast} layer. */
export const autoContrast = factory(AutoContrast);
