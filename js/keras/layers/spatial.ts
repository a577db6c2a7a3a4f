// What layers over sequences, images and volumes share: which axes are those of space.

import { transpose } from '../../ops/layout.js';
import { expandDims, squeeze } from '../../ops/shape.js';
import type { Tensor } from '../../values/tensor.js';
import { Layer } from '../engine/layer.js';
import type { Dims } from '../engine/nested.js';
import { choiceOf, requireRank } from './checks.js';
import { indicesTo } from './shapes.js';

export interface SpatialConfig {
  /** Where the axis of channels is: last, or just after the batch. */
  dataFormat: 'channels_last' | 'channels_first' | null;
}

export const CHANNELS_LAST: SpatialConfig = { dataFormat: 'channels_last' };

export const hasChannelsFirst = ({ dataFormat }: Partial<SpatialConfig>) =>
  choiceOf('dataFormat', dataFormat ?? 'channels_last', ['channels_last', 'channels_first']) ===
  'channels_first';

/** The axes of a tensor of `rank`, with the second moved to the end. */
export const channelsToLast = (rank: number) => [0, ...indicesTo(rank).slice(2), 1];

export abstract class Spatial<Config extends object> extends Layer<Config> {
  /**
   * The number of axes of space.
   * @internal
   */
  static readonly rank: number;
  /** @internal */
  protected readonly rank = (this.constructor as typeof Spatial).rank;
  /** @internal */
  protected readonly isChannelsFirst = hasChannelsFirst(this.config);
  /** @internal */
  protected readonly spatialAxes = indicesTo(this.rank).map(
    (i) => i + (this.isChannelsFirst ? 2 : 1),
  );

  override build(shape: Dims): void {
    requireRank(shape, this.rank + 2);
  }

  /**
   * An item for each axis of an input.
   * @internal
   */
  protected arrange<T>(batch: T, space: readonly T[], channels: T): T[] {
    return this.isChannelsFirst ? [batch, channels, ...space] : [batch, ...space, channels];
  }

  /**
   * Applies a function of tensors that have their channels last.
   * @internal
   */
  protected withChannelsLast(x: Tensor, fn: (x: Tensor) => Tensor): Tensor {
    if (!this.isChannelsFirst) return fn(x);
    const y = fn(transpose(x, { perm: channelsToLast(this.rank + 2) }));
    return transpose(y, { perm: [0, this.rank + 1, ...indicesTo(this.rank).map((i) => i + 1)] });
  }

  /**
   * Applies a function of images or volumes. A sequence is an image of height 1.
   * @internal
   */
  protected asImages(x: Tensor, fn: (images: Tensor) => Tensor): Tensor {
    const [axis] = this.spatialAxes;
    return this.rank > 1 ? fn(x) : squeeze(fn(expandDims(x, axis)), { axis });
  }

  /**
   * A window's sizes as an attribute of an op within `asImages`.
   * @internal
   */
  protected windowOf(sizes: readonly number[]): number[] {
    return this.arrange(1, this.rank > 1 ? sizes : [1, ...sizes], 1);
  }

  /**
   * The attribute `data_format` of such an op.
   * @internal
   */
  protected get opFormat(): string {
    const space = this.rank === 3 ? 'DHW' : 'HW';
    return this.isChannelsFirst ? `NC${space}` : `N${space}C`;
  }
}
