// Pooling to a given size, with windows that follow from the input's.

import { tensor } from '../../../ops/creation.js';
import { gather } from '../../../ops/gather.js';
import { multiplyNoNan } from '../../../ops/math-arithmetic.js';
import { reduceMax, reduceSum } from '../../../ops/reductions.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import { knownSize, sizesFor, type Sizes } from '../checks.js';
import { asDType } from '../precision.js';
import { indicesTo } from '../shapes.js';
import { CHANNELS_LAST, Spatial, type SpatialConfig } from '../spatial.js';

/** The settings of a layer such as {@link AdaptiveAveragePooling2D}. */
export interface AdaptivePoolingConfig extends SpatialConfig {
  outputSize: Sizes;
}

/** The windows of one axis. One that is shorter than the rest repeats its last place. */
function windowsOf(size: number, count: number) {
  const starts = indicesTo(count).map((i) => Math.floor((i * size) / count));
  const lengths = starts.map((start, i) => Math.ceil(((i + 1) * size) / count) - start);
  const taps = indicesTo(Math.max(...new Set(lengths)));
  return {
    places: starts.map((start, i) => taps.map((tap) => start + Math.min(tap, lengths[i] - 1))),
    shares: lengths.map((length) => taps.map((tap) => (tap < length ? 1 / length : 0))),
  };
}

abstract class AdaptivePooling extends Spatial<AdaptivePoolingConfig> {
  static override readonly defaults = { outputSize: undefined, ...CHANNELS_LAST };
  readonly #outputSize = sizesFor('outputSize', this.config.outputSize, this.rank);

  /** @internal */
  protected pool(kind: 'max' | 'mean', x: Tensor): Tensor {
    return this.spatialAxes.reduce((y, axis, i) => {
      const { places, shares } = windowsOf(knownSize(y.shape, axis), this.#outputSize[i]);
      const windows = gather(y, places, { axis });
      if (kind === 'max') return reduceMax(windows, { axis: axis + 1 });
      const shape = [shares.length, shares[0].length, ...Array<number>(x.rank! - axis - 1).fill(1)];
      const weights = tensor(shares.flat(), { shape, dtype: x.dtype });
      return reduceSum(multiplyNoNan(windows, weights), { axis: axis + 1 });
    }, x);
  }
}

abstract class AdaptiveMaxPooling extends AdaptivePooling {
  call(x: Tensor): Tensor {
    return this.pool('max', x);
  }
}

abstract class AdaptiveAveragePooling extends AdaptivePooling {
  call(x: Tensor): Tensor {
    return this.pool('mean', asDType(x, this.computeDType));
  }
}

/** Brings sequences to `outputSize` by the greatest value in each window. */
export class AdaptiveMaxPooling1D extends AdaptiveMaxPooling {
  static override readonly className = 'AdaptiveMaxPooling1D';
  /** @internal */
  static override readonly rank = 1;
}

/** An {@link AdaptiveMaxPooling1D} layer. */
export const adaptiveMaxPooling1d = factory(AdaptiveMaxPooling1D, 'outputSize');

/** Brings images to `outputSize` by the greatest value in each window. */
export class AdaptiveMaxPooling2D extends AdaptiveMaxPooling {
  static override readonly className = 'AdaptiveMaxPooling2D';
  /** @internal */
  static override readonly rank = 2;
}

/** An {@link AdaptiveMaxPooling2D} layer. */
export const adaptiveMaxPooling2d = factory(AdaptiveMaxPooling2D, 'outputSize');

/** Brings volumes to `outputSize` by the greatest value in each window. */
export class AdaptiveMaxPooling3D extends AdaptiveMaxPooling {
  static override readonly className = 'AdaptiveMaxPooling3D';
  /** @internal */
  static override readonly rank = 3;
}

/** An {@link AdaptiveMaxPooling3D} layer. */
export const adaptiveMaxPooling3d = factory(AdaptiveMaxPooling3D, 'outputSize');

/** Brings sequences to `outputSize` by the mean of each window. */
export class AdaptiveAveragePooling1D extends AdaptiveAveragePooling {
  static override readonly className = 'AdaptiveAveragePooling1D';
  /** @internal */
  static override readonly rank = 1;
}

/** An {@link AdaptiveAveragePooling1D} layer. */
export const adaptiveAveragePooling1d = factory(AdaptiveAveragePooling1D, 'outputSize');

/** Brings images to `outputSize` by the mean of each window. */
export class AdaptiveAveragePooling2D extends AdaptiveAveragePooling {
  static override readonly className = 'AdaptiveAveragePooling2D';
  /** @internal */
  static override readonly rank = 2;
}

/** An {@link AdaptiveAveragePooling2D} layer. */
export const adaptiveAveragePooling2d = factory(AdaptiveAveragePooling2D, 'outputSize');

/** Brings volumes to `outputSize` by the mean of each window. */
export class AdaptiveAveragePooling3D extends AdaptiveAveragePooling {
  static override readonly className = 'AdaptiveAveragePooling3D';
  /** @internal */
  static override readonly rank = 3;
}

/** An {@link AdaptiveAveragePooling3D} layer. */
export const adaptiveAveragePooling3d = factory(AdaptiveAveragePooling3D, 'outputSize');
