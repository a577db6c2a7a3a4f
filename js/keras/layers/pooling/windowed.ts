// The greatest or the mean of each window.

import { runOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import { choiceOf, sizesFor, type Sizes } from '../checks.js';
import { asDType } from '../precision.js';
import { CHANNELS_LAST, Spatial, type SpatialConfig } from '../spatial.js';

/** The settings of a layer such as {@link MaxPooling2D}. */
export interface PoolingConfig extends SpatialConfig {
  poolSize: Sizes;
  /** By default, the same as `poolSize`. */
  strides: Sizes | null;
  padding: 'valid' | 'same';
}

abstract class Pooling extends Spatial<PoolingConfig> {
  static override readonly defaults = {
    poolSize: 2,
    strides: null,
    padding: 'valid',
    ...CHANNELS_LAST,
  };
  readonly #poolSize = sizesFor('poolSize', this.config.poolSize, this.rank);
  readonly #strides = sizesFor('strides', this.config.strides ?? this.#poolSize, this.rank);
  readonly #padding = choiceOf('padding', this.config.padding, ['valid', 'same']);

  /** @internal */
  protected pool(op: 'MaxPool' | 'AvgPool', x: Tensor): Tensor {
    const attrs = {
      ksize: this.windowOf(this.#poolSize),
      strides: this.windowOf(this.#strides),
      padding: this.#padding.toUpperCase(),
      data_format: this.opFormat,
    };
    return this.asImages(x, (images) => runOp(this.rank === 3 ? `${op}3D` : op, [images], attrs));
  }
}

abstract class MaxPooling extends Pooling {
  call(x: Tensor): Tensor {
    return this.pool('MaxPool', x);
  }
}

abstract class AveragePooling extends Pooling {
  call(x: Tensor): Tensor {
    return this.pool('AvgPool', asDType(x, this.computeDType));
  }
}

/** The greatest value in each window of sequences. */
export class MaxPooling1D extends MaxPooling {
  static override readonly className = 'MaxPooling1D';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link MaxPooling1D} layer. */
export const maxPooling1d = factory(MaxPooling1D, 'poolSize');

/** The greatest value in each window of images. */
export class MaxPooling2D extends MaxPooling {
  static override readonly className = 'MaxPooling2D';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link MaxPooling2D} layer. */
export const maxPooling2d = factory(MaxPooling2D, 'poolSize');

/** The greatest value in each window of volumes. */
export class MaxPooling3D extends MaxPooling {
  static override readonly className = 'MaxPooling3D';
  /** @internal */
  static override readonly rank = 3;
}

/** A {@link MaxPooling3D} layer. */
export const maxPooling3d = factory(MaxPooling3D, 'poolSize');

export {
  MaxPooling1D as MaxPool1D,
  maxPooling1d as maxPool1d,
  MaxPooling2D as MaxPool2D,
  maxPooling2d as maxPool2d,
  MaxPooling3D as MaxPool3D,
  maxPooling3d as maxPool3d,
};

/** The mean of each window of sequences. */
export class AveragePooling1D extends AveragePooling {
  static override readonly className = 'AveragePooling1D';
  /** @internal */
  static override readonly rank = 1;
}

/** An {@link AveragePooling1D} layer. */
export const averagePooling1d = factory(AveragePooling1D, 'poolSize');

/** The mean of each window of images. */
export class AveragePooling2D extends AveragePooling {
  static override readonly className = 'AveragePooling2D';
  /** @internal */
  static override readonly rank = 2;
}

/** An {@link AveragePooling2D} layer. */
export const averagePooling2d = factory(AveragePooling2D, 'poolSize');

/** The mean of each window of volumes. */
export class AveragePooling3D extends AveragePooling {
  static override readonly className = 'AveragePooling3D';
  /** @internal */
  static override readonly rank = 3;
}

/** An {@link AveragePooling3D} layer. */
export const averagePooling3d = factory(AveragePooling3D, 'poolSize');

export {
  AveragePooling1D as AvgPool1D,
  averagePooling1d as avgPool1d,
  averagePooling1d as avgPooling1d,
  AveragePooling2D as AvgPool2D,
  averagePooling2d as avgPool2d,
  averagePooling2d as avgPooling2d,
  AveragePooling3D as AvgPool3D,
  averagePooling3d as avgPool3d,
  averagePooling3d as avgPooling3d,
};
