// Layers that add margins of zeros, or cut margins off.

import { invalidArgument } from '../../../base/errors.js';
import { pad } from '../../../ops/layout.js';
import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { sizesFor, type Sizes } from '../checks.js';
import { CHANNELS_LAST, Spatial, type SpatialConfig } from '../spatial.js';

/** One amount for all, one for each axis, or a pair for each. For a sequence, a number or a pair. */
export type Margins = number | readonly Sizes[];

/** The amounts before and after, for each axis. */
function marginsFor(name: string, given: Margins, rank: number): number[][] {
  const isOne = !Array.isArray(given) || (rank === 1 && given.length === 2);
  const each = isOne ? Array<unknown>(rank).fill(given) : (given as unknown[]);
  if (each.length === rank) return each.map((pair) => sizesFor(name, pair, 2, 0));
  throw invalidArgument(
    `${name} must have an entry for each of ${rank} axes, but is ${JSON.stringify(given)}`,
  );
}

const asStored = (margins: number[][]) => (margins.length === 1 ? margins[0] : margins);

abstract class ZeroPadding extends Spatial<SpatialConfig & { padding: Margins }> {
  static override readonly defaults = { padding: 1, ...CHANNELS_LAST };
  readonly #margins = marginsFor('padding', this.config.padding, this.rank);

  call(x: Tensor): Tensor {
    return pad(x, this.arrange([0, 0], this.#margins, [0, 0]));
  }

  override getConfig(): StoredConfig {
    return { ...super.getConfig(), padding: asStored(this.#margins) };
  }
}

abstract class Cropping extends Spatial<Partial<SpatialConfig> & { cropping: Margins }> {
  readonly #margins = marginsFor('cropping', this.config.cropping, this.rank);

  call(x: Tensor): Tensor {
    const ranges = this.#margins.map(([before, after], i) => {
      const size = x.shape?.[this.spatialAxes[i]] ?? Infinity;
      if (before + after < size) return `${before}:${after > 0 ? -after : ''}`;
      throw invalidArgument(`Cropping ${before} and ${after} leaves nothing of a size of ${size}`);
    });
    return x.slice(this.arrange(':', ranges, ':').join(', '));
  }

  override getConfig(): StoredConfig {
    return { ...super.getConfig(), cropping: asStored(this.#margins) };
  }
}

/** Puts zeros around sequences. */
export class ZeroPadding1D extends ZeroPadding {
  static override readonly className = 'ZeroPadding1D';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link ZeroPadding1D} layer. */
export const zeroPadding1d = factory(ZeroPadding1D, 'padding');

/** Puts zeros around images. */
export class ZeroPadding2D extends ZeroPadding {
  static override readonly className = 'ZeroPadding2D';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link ZeroPadding2D} layer. */
export const zeroPadding2d = factory(ZeroPadding2D, 'padding');

/** Puts zeros around volumes. */
export class ZeroPadding3D extends ZeroPadding {
  static override readonly className = 'ZeroPadding3D';
  /** @internal */
  static override readonly rank = 3;
}

/** A {@link ZeroPadding3D} layer. */
export const zeroPadding3d = factory(ZeroPadding3D, 'padding');

/** Cuts the edges off sequences. */
export class Cropping1D extends Cropping {
  static override readonly className = 'Cropping1D';
  /** @internal */
  static override readonly rank = 1;
  static override readonly defaults = { cropping: 1 };
}

/** A {@link Cropping1D} layer. */
export const cropping1d = factory(Cropping1D, 'cropping');

/** Cuts the edges off images. */
export class Cropping2D extends Cropping {
  static override readonly className = 'Cropping2D';
  /** @internal */
  static override readonly rank = 2;
  static override readonly defaults = { cropping: 0, ...CHANNELS_LAST };
}

/** A {@link Cropping2D} layer. */
export const cropping2d = factory(Cropping2D, 'cropping');

/** Cuts the edges off volumes. */
export class Cropping3D extends Cropping {
  static override readonly className = 'Cropping3D';
  /** @internal */
  static override readonly rank = 3;
  static override readonly defaults = { cropping: 1, ...CHANNELS_LAST };
}

/** A {@link Cropping3D} layer. */
export const cropping3d = factory(Cropping3D, 'cropping');

export { cropping2d as cropping2D };
