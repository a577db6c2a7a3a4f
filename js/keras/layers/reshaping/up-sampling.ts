import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import type { Call } from '../../engine/layer.js';
import { isFloat } from '../../engine/policy.js';
import { choiceOf, sizesFor, type Sizes } from '../checks.js';
import { asDType } from '../precision.js';
import { CHANNELS_LAST, Spatial, type SpatialConfig } from '../spatial.js';
import { notInKeras3 } from '../not-in-keras3.js';
import { enlarge, INTERPOLATIONS, repeat, type Interpolation } from './enlarge.js';

abstract class UpSampling<Config extends { size: Sizes }> extends Spatial<Config> {
  /** @internal */
  protected readonly factors = sizesFor('size', this.config.size, this.rank);

  /** Computes the outputs. */
  call(x: Tensor, _call: Call): Tensor {
    return this.spatialAxes.reduce((y, axis, i) => repeat(y, axis, this.factors[i]), x);
  }
}

/** Repeats each step of a sequence `size` times. */
export class UpSampling1D extends UpSampling<{ size: number }> {
  static override readonly className = 'UpSampling1D';
  /** @internal */
  static override readonly rank = 1;
  static override readonly defaults = { size: 2 };

  override getConfig(): StoredConfig {
    return { ...super.getConfig(), size: this.factors[0] };
  }
}

/** An {@link UpSampling1D} layer. */
export const upSampling1d = factory(UpSampling1D, 'size');

/** The settings of an {@link UpSampling2D} layer. */
export interface UpSampling2DConfig extends SpatialConfig {
  /** The factor for the height and the width. */
  size: Sizes;
  interpolation: Interpolation;
}

/** Enlarges images by whole factors. */
export class UpSampling2D extends UpSampling<UpSampling2DConfig> {
  static override readonly className = 'UpSampling2D';
  /** @internal */
  static override readonly rank = 2;
  static override readonly defaults = { size: 2, ...CHANNELS_LAST, interpolation: 'nearest' };
  readonly #interpolation = choiceOf('interpolation', this.config.interpolation, INTERPOLATIONS);

  /** Computes the outputs. */
  override call(x: Tensor, call: Call): Tensor {
    if (this.#interpolation === 'nearest' && !isFloat(x.dtype)) return super.call(x, call);
    const options = { halfPixelCenters: this.dialect !== 'tfjs', needsGradient: call.training };
    const larger = this.withChannelsLast(x, (images) =>
      enlarge(images, this.factors, this.#interpolation, options),
    );
    return asDType(larger, this.computeDType);
  }

  override getConfig(): StoredConfig {
    const interpolation = this.#interpolation;
    if (interpolation === 'bilinear' && this.dialect === 'tfjs') {
      throw notInKeras3(this, 'interpolates as TensorFlow.js does, without half-pixel centres');
    }
    if (interpolation === 'gaussian' || interpolation === 'mitchellcubic') {
      throw notInKeras3(this, `has the interpolation '${interpolation}'`);
    }
    return super.getConfig();
  }
}

/** An {@link UpSampling2D} layer. */
export const upSampling2d = factory(UpSampling2D, 'size');

/** Repeats each element of a volume along its three axes. */
export class UpSampling3D extends UpSampling<SpatialConfig & { size: Sizes }> {
  static override readonly className = 'UpSampling3D';
  /** @internal */
  static override readonly rank = 3;
  static override readonly defaults = { size: 2, ...CHANNELS_LAST };
}

/** An {@link UpSampling3D} layer. */
export const upSampling3d = factory(UpSampling3D, 'size');
