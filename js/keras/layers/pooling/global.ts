// The greatest or the mean of each channel.

import { div } from '../../../ops/math-arithmetic.js';
import { cast } from '../../../ops/math-functions.js';
import { where } from '../../../ops/math-logic.js';
import { reduceMax, reduceMean, reduceSum, type ReduceOptions } from '../../../ops/reductions.js';
import { expandDims } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import type { Call } from '../../engine/layer.js';
import type { Mask } from '../../engine/masks.js';
import { asDType } from '../precision.js';
import { CHANNELS_LAST, Spatial, type SpatialConfig } from '../spatial.js';

/** The settings of a layer such as {@link GlobalAveragePooling2D}. */
export interface GlobalPoolingConfig extends SpatialConfig {
  /** Whether the pooled axes stay, with a size of 1. */
  keepdims: boolean;
}

abstract class GlobalPooling extends Spatial<GlobalPoolingConfig> {
  static override readonly defaults = { ...CHANNELS_LAST, keepdims: false };

  /** @internal */
  protected get overSpace(): ReduceOptions {
    return { axis: this.spatialAxes, keepDims: this.config.keepdims };
  }
}

abstract class GlobalMaxPooling extends GlobalPooling {
  call(x: Tensor): Tensor {
    return reduceMax(x, this.overSpace);
  }
}

abstract class GlobalAveragePooling extends GlobalPooling {
  override supportsMasking = this.rank === 1;

  call(x: Tensor, { mask }: Call): Tensor {
    const floats = asDType(x, this.computeDType);
    if (mask && this.rank === 1 && this.dialect === 'tfjs')
      this.departure = 'takes no notice of a mask';
    if (!mask || this.rank > 1 || this.dialect === 'tfjs')
      return reduceMean(floats, this.overSpace);
    const isKept = expandDims(asDType(mask as Tensor, 'bool'), this.isChannelsFirst ? 1 : 2);
    const count = reduceSum(cast(isKept, floats.dtype), this.overSpace);
    return div(reduceSum(where(isKept, floats, 0), this.overSpace), count);
  }

  override computeMask(): Mask {
    return undefined;
  }
}

/** The greatest value of each channel of sequences. */
export class GlobalMaxPooling1D extends GlobalMaxPooling {
  static override readonly className = 'GlobalMaxPooling1D';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link GlobalMaxPooling1D} layer. */
export const globalMaxPooling1d = factory(GlobalMaxPooling1D);

/** The greatest value of each channel of images. */
export class GlobalMaxPooling2D extends GlobalMaxPooling {
  static override readonly className = 'GlobalMaxPooling2D';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link GlobalMaxPooling2D} layer. */
export const globalMaxPooling2d = factory(GlobalMaxPooling2D);

/** The greatest value of each channel of volumes. */
export class GlobalMaxPooling3D extends GlobalMaxPooling {
  static override readonly className = 'GlobalMaxPooling3D';
  /** @internal */
  static override readonly rank = 3;
}

/** A {@link GlobalMaxPooling3D} layer. */
export const globalMaxPooling3d = factory(GlobalMaxPooling3D);

export {
  GlobalMaxPooling1D as GlobalMaxPool1D,
  globalMaxPooling1d as globalMaxPool1d,
  GlobalMaxPooling2D as GlobalMaxPool2D,
  globalMaxPooling2d as globalMaxPool2d,
  GlobalMaxPooling3D as GlobalMaxPool3D,
  globalMaxPooling3d as globalMaxPool3d,
};

/** The mean of each channel of sequences. */
export class GlobalAveragePooling1D extends GlobalAveragePooling {
  static override readonly className = 'GlobalAveragePooling1D';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link GlobalAveragePooling1D} layer. */
export const globalAveragePooling1d = factory(GlobalAveragePooling1D);

/** The mean of each channel of images. */
export class GlobalAveragePooling2D extends GlobalAveragePooling {
  static override readonly className = 'GlobalAveragePooling2D';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link GlobalAveragePooling2D} layer. */
export const globalAveragePooling2d = factory(GlobalAveragePooling2D);

/** The mean of each channel of volumes. */
export class GlobalAveragePooling3D extends GlobalAveragePooling {
  static override readonly className = 'GlobalAveragePooling3D';
  /** @internal */
  static override readonly rank = 3;
}

/** A {@link GlobalAveragePooling3D} layer. */
export const globalAveragePooling3d = factory(GlobalAveragePooling3D);

export {
  GlobalAveragePooling1D as GlobalAvgPool1D,
  globalAveragePooling1d as globalAvgPool1d,
  GlobalAveragePooling2D as GlobalAvgPool2D,
  globalAveragePooling2d as globalAvgPool2d,
  GlobalAveragePooling3D as GlobalAvgPool3D,
  globalAveragePooling3d as globalAvgPool3d,
};
