// Layers that drop elements, or whole channels, in training.

import type { DType } from '../../../base/dtype.js';
import { requireSettings } from '../../../base/settings.js';
import { mul, sub } from '../../../ops/math-arithmetic.js';
import { greaterEqual, where } from '../../../ops/math-logic.js';
import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import type { Dims } from '../../engine/nested.js';
import { requireRank } from '../checks.js';
import { CHANNELS_LAST, hasChannelsFirst, type SpatialConfig } from '../spatial.js';
import { without } from '../stored-settings.js';
import { NoiseLayer, noiseShapeFor, type NoiseConfig } from './noise-layer.js';

/** The settings of a {@link Dropout} or an {@link AlphaDropout} layer. */
export interface DropoutConfig extends NoiseConfig {
  /** The fraction to drop. */
  rate: number;
  /** A size of 1 shares each choice along that axis, and `null` is the input's size. */
  noiseShape: Readonly<Dims> | null;
}

/** The settings of a layer such as {@link SpatialDropout2D}. */
export interface SpatialDropoutConfig extends NoiseConfig, Partial<SpatialConfig> {
  /** The fraction of channels to drop. */
  rate: number;
}

abstract class Dropping<Config extends SpatialDropoutConfig> extends NoiseLayer<Config> {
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
  protected get noiseShape(): Readonly<Dims> | null {
    return (this.config as Partial<DropoutConfig>).noiseShape ?? null;
  }

  /** @internal */
  protected chooseKept(x: Tensor, dtype: DType): Tensor {
    const noise = this.draw('uniform', noiseShapeFor(x, this.noiseShape), { dtype });
    return greaterEqual(noise, this.config.rate);
  }

  /** @internal */
  protected disturb(x: Tensor): Tensor {
    const { rate } = this.config;
    return where(this.chooseKept(x, x.dtype), rate === 1 ? x : mul(x, 1 / (1 - rate)), 0);
  }
}

/** In training, sets a fraction of the elements to zero, and scales up the rest. */
export class Dropout extends Dropping<DropoutConfig> {
  static override readonly className = 'Dropout';
  static override readonly defaults = { rate: undefined, noiseShape: null, seed: null };
}

/** A {@link Dropout} layer. */
export const dropout = factory(Dropout, 'rate');

// What SELU tends to for very negative inputs.
const SELU_FLOOR = -1.7580993408473766;

/** Dropout that keeps the mean and variance of what SELU gives. */
export class AlphaDropout extends Dropping<DropoutConfig> {
  static override readonly className = 'AlphaDropout';
  static override readonly defaults = Dropout.defaults;

  /** @internal */
  protected override disturb(x: Tensor): Tensor {
    const { rate } = this.config;
    requireSettings('in [0, 1)', { rate });
    const scale = ((1 - rate) * (1 + rate * SELU_FLOOR ** 2)) ** -0.5;
    const dropped = where(this.chooseKept(x, 'float32'), x, SELU_FLOOR);
    return sub(mul(dropped, scale), scale * SELU_FLOOR * rate);
  }
}

/** An {@link AlphaDropout} layer. */
export const alphaDropout = factory(AlphaDropout, 'rate');

abstract class SpatialDropout extends Dropping<SpatialDropoutConfig> {
  /** @internal */
  static readonly rank: number;
  readonly #space = Array<number>((this.constructor as typeof SpatialDropout).rank).fill(1);
  readonly #isChannelsFirst = hasChannelsFirst(this.config);

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    return without(settings, 'noiseShape');
  }

  /** Makes the weights for inputs of that shape. */
  override build(shape: Dims): void {
    requireRank(shape, this.#space.length + 2);
    super.build(shape);
  }

  override getConfig(): StoredConfig {
    // Keras's constructors of these layers take neither.
    return without(super.getConfig(), 'trainable', 'activity_regularizer');
  }

  /** @internal */
  protected override get noiseShape(): Readonly<Dims> {
    return this.#isChannelsFirst ? [null, null, ...this.#space] : [null, ...this.#space, null];
  }
}

/** Dropout of whole channels of sequences. */
export class SpatialDropout1D extends SpatialDropout {
  static override readonly className = 'SpatialDropout1D';
  /** @internal */
  static override readonly rank = 1;
  static override readonly defaults = { rate: undefined, seed: null };
}

/** A {@link SpatialDropout1D} layer. */
export const spatialDropout1d = factory(SpatialDropout1D, 'rate');

/** Dropout of whole channels of images. */
export class SpatialDropout2D extends SpatialDropout {
  static override readonly className = 'SpatialDropout2D';
  /** @internal */
  static override readonly rank = 2;
  static override readonly defaults = { rate: undefined, seed: null, ...CHANNELS_LAST };
}

/** A {@link SpatialDropout2D} layer. */
export const spatialDropout2d = factory(SpatialDropout2D, 'rate');

/** Dropout of whole channels of volumes. */
export class SpatialDropout3D extends SpatialDropout {
  static override readonly className = 'SpatialDropout3D';
  /** @internal */
  static override readonly rank = 3;
  static override readonly defaults = { rate: undefined, seed: null, ...CHANNELS_LAST };
}

/** A {@link SpatialDropout3D} layer. */
export const spatialDropout3d = factory(SpatialDropout3D, 'rate');
