// Layers that add normal noise in training, or multiply by it.

import { requireSettings } from '../../../base/settings.js';
import { add, mul } from '../../../ops/math-arithmetic.js';
import { shape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import type { Dims } from '../../engine/nested.js';
import { notInKeras3 } from '../not-in-keras3.js';
import { NoiseLayer, type NoiseConfig } from './noise-layer.js';

/** In training, adds normal noise. */
export class GaussianNoise extends NoiseLayer<NoiseConfig & { stddev: number }> {
  static override readonly className = 'GaussianNoise';
  static override readonly defaults = { stddev: undefined, seed: null };

  /** Makes the weights for inputs of that shape. */
  override build(shape: Dims): void {
    requireSettings('at least 0', { stddev: this.config.stddev });
    super.build(shape);
  }

  override getConfig(): StoredConfig {
    if (this.config.stddev > 1) throw notInKeras3(this, 'has a stddev above 1');
    return super.getConfig();
  }

  /** @internal */
  protected get strength(): number {
    return this.config.stddev;
  }

  /** @internal */
  protected disturb(x: Tensor): Tensor {
    return add(x, this.draw('normal', shape(x), { stddev: this.strength, dtype: x.dtype }));
  }
}

/** A {@link GaussianNoise} layer. */
export const gaussianNoise = factory(GaussianNoise, 'stddev');

/** In training, multiplies by normal noise with the mean and variance of dropout's. */
export class GaussianDropout extends NoiseLayer<NoiseConfig & { rate: number }> {
  static override readonly className = 'GaussianDropout';
  static override readonly defaults = { rate: undefined, seed: null };

  /** Makes the weights for inputs of that shape. */
  override build(shape: Dims): void {
    requireSettings('in [0, 1]', { rate: this.config.rate });
    super.build(shape);
  }

  /** @internal */
  protected get strength(): number {
    return this.config.rate;
  }

  /** @internal */
  protected disturb(x: Tensor): Tensor {
    const { rate } = this.config;
    requireSettings('in [0, 1)', { rate });
    const stddev = Math.sqrt(rate / (1 - rate));
    return mul(x, this.draw('normal', shape(x), { mean: 1, stddev, dtype: x.dtype }));
  }
}

/** A {@link GaussianDropout} layer. */
export const gaussianDropout = factory(GaussianDropout, 'rate');
