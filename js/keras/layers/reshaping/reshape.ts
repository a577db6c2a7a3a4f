// Layers that give each example another shape.

import { countElements } from '../../../base/shape.js';
import { reshape as view } from '../../../ops/shape.js';
import { invalidArgument } from '../../../base/errors.js';
import { tile, transpose } from '../../../ops/layout.js';
import { reduceProd } from '../../../ops/reductions.js';
import { expandDims } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { requireCounts, requireRank } from '../checks.js';
import { reshapeTo, sizesOf } from '../shapes.js';
import { CHANNELS_LAST, channelsToLast, hasChannelsFirst, type SpatialConfig } from '../spatial.js';

/** The number of elements of an example, if it is known. */
function exampleSize({ shape }: Tensor): number | undefined {
  const sizes = shape?.slice(1);
  return sizes?.every((size) => size !== null) ? countElements(sizes) : undefined;
}

/** Makes a vector of each example, with its channels last. */
export class Flatten extends Layer<SpatialConfig> {
  static override readonly className = 'Flatten';
  static override readonly defaults = CHANNELS_LAST;
  readonly #isChannelsFirst = hasChannelsFirst(this.config);

  call(x: Tensor): Tensor {
    requireRank(x.shape, 1, Infinity);
    const perm = this.#isChannelsFirst && x.rank! > 2 && channelsToLast(x.rank!);
    const ordered = perm ? transpose(x, { perm }) : x;
    const [batch, ...rest] = sizesOf(x);
    return reshapeTo(ordered, [batch, exampleSize(x) ?? reduceProd(rest)]);
  }
}

/** A {@link Flatten} layer. */
export const flatten = factory(Flatten);

/** Gives each example the shape `targetShape`, in which one size may be -1 or `null`. */
export class Reshape extends Layer<{ targetShape: Readonly<Dims> }> {
  static override readonly className = 'Reshape';
  static override readonly defaults = { targetShape: undefined };

  call(x: Tensor): Tensor {
    requireRank(x.shape, 1, Infinity);
    const [[batch], size, target] = [sizesOf(x), exampleSize(x), this.#target];
    if (size === undefined) return view(x, [batch, ...target]);
    const share = size / countElements(target.filter((each) => each !== -1));
    if (target.includes(-1) ? !Number.isInteger(share) : countElements(target) !== size) {
      throw invalidArgument(
        `An example's ${size} elements cannot have the shape [${target.join(', ')}]`,
      );
    }
    return reshapeTo(x, [batch, ...target.map((each) => (each === -1 ? share : each))]);
  }

  override getConfig(): StoredConfig {
    return { ...super.getConfig(), target_shape: this.#target };
  }

  get #target(): number[] {
    const { targetShape } = this.config;
    const target = Array.isArray(targetShape) ? targetShape.map((size) => size ?? -1) : [NaN];
    const isValid = target.every((size) => Number.isInteger(size) && size >= -1);
    if (isValid && target.indexOf(-1) === target.lastIndexOf(-1)) return target;
    throw invalidArgument(
      `targetShape must be an array of sizes with at most one -1, but is ${JSON.stringify(targetShape)}`,
    );
  }
}

/** A {@link Reshape} layer. */
export const reshape = factory(Reshape, 'targetShape');

/** Reorders the axes after the batch, which `dims` counts from 1. */
export class Permute extends Layer<{ dims: readonly number[] }> {
  static override readonly className = 'Permute';
  static override readonly defaults = { dims: undefined };

  override build(shape: Dims): void {
    const { dims } = this.config;
    if (!Array.isArray(dims) || !dims.every((_, index) => dims.includes(index + 1))) {
      throw invalidArgument(
        `dims must have each axis from 1 on once, but is ${JSON.stringify(dims)}`,
      );
    }
    requireRank(shape, dims.length + 1);
  }

  call(x: Tensor): Tensor {
    return transpose(x, { perm: [0, ...this.config.dims] });
  }
}

/** A {@link Permute} layer. */
export const permute = factory(Permute, 'dims');

/** Makes of each vector a sequence of `n` copies. */
export class RepeatVector extends Layer<{ n: number }> {
  static override readonly className = 'RepeatVector';
  static override readonly defaults = { n: undefined };

  override build(shape: Dims): void {
    requireCounts({ n: this.config.n });
    requireRank(shape, 2);
  }

  call(x: Tensor): Tensor {
    return tile(expandDims(x, 1), [1, this.config.n, 1]);
  }
}

/** A {@link RepeatVector} layer. */
export const repeatVector = factory(RepeatVector, 'n');
