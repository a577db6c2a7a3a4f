import { invalidArgument } from '../../../base/errors.js';
import { add, mul } from '../../../ops/math-arithmetic.js';
import { runOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { requireCounts, sizesFor, type Sizes } from '../checks.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { sizesOf } from '../shapes.js';
import { without } from '../stored-settings.js';
import { Convolution, WINDOW, type WindowConfig } from './convolution.js';

/** The settings of a layer such as {@link Conv2DTranspose}. */
export interface ConvTransposeConfig extends WindowConfig, WeightSettings<'kernel'> {
  /** The number of channels of the output. */
  filters: number;
  /** Added to each size of the output, and less than the stride. */
  outputPadding: Sizes | null;
}

abstract class ConvTranspose extends Convolution<ConvTransposeConfig> {
  static override readonly defaults = {
    filters: undefined,
    ...WINDOW,
    outputPadding: null,
    ...weightDefaults('kernel', 'glorot_uniform'),
  };
  kernel!: Variable;

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    // Keras 2 stores the groups, and makes no use of them.
    return without(settings, 'groups');
  }

  /** @internal */
  protected addKernels(numChannels: number): number {
    const { filters } = this.config;
    requireCounts({ filters });
    this.refuseStridesWithDilation();
    this.kernel = addWeightBySettings(this, 'kernel', [...this.kernelSize, filters, numChannels]);
    return filters;
  }

  /** @internal */
  protected convolve(images: Tensor): Tensor {
    const sizes = sizesOf(images);
    const space = this.isChannelsFirst ? sizes.slice(2) : sizes.slice(1, -1);
    const grown = this.#excess().map((excess, i) => {
      const [size, stride] = [space.at(i - this.rank)!, this.strides[i]];
      return typeof size === 'number' ? size * stride + excess : add(mul(size, stride), excess);
    });
    const shape = this.arrange(
      sizes[0],
      this.rank > 1 ? grown : [1, ...grown],
      this.config.filters,
    );
    const type = this.rank === 3 ? 'Conv3DBackpropInputV2' : 'Conv2DBackpropInput';
    return runOp(type, [shape, this.filterOf(this.kernel), images], this.windowAttrs);
  }

  /** For each axis, by how much the output is longer than the input times the stride. */
  #excess(): number[] {
    const { outputPadding } = this.config;
    const extra =
      outputPadding === null ? null : sizesFor('outputPadding', outputPadding, this.rank, 0);
    return this.strides.map((stride, i) => {
      const span = (this.kernelSize[i] - 1) * this.dilations[i] + 1;
      if (!extra) return this.padding === 'valid' ? Math.max(span - stride, 0) : 0;
      if (extra[i] >= stride) throw invalidArgument('outputPadding must be less than the strides');
      return (this.padding === 'valid' ? span : span % 2) + extra[i] - stride;
    });
  }
}

/** A transposed convolution of sequences, which enlarges them by its strides. */
export class Conv1DTranspose extends ConvTranspose {
  static override readonly className = 'Conv1DTranspose';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link Conv1DTranspose} layer. */
export const conv1dTranspose = factory(Conv1DTranspose, 'filters', 'kernelSize');

/** A transposed convolution of images, which enlarges them by its strides. */
export class Conv2DTranspose extends ConvTranspose {
  static override readonly className = 'Conv2DTranspose';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link Conv2DTranspose} layer. */
export const conv2dTranspose = factory(Conv2DTranspose, 'filters', 'kernelSize');

/** A transposed convolution of volumes, which enlarges them by its strides. */
export class Conv3DTranspose extends ConvTranspose {
  static override readonly className = 'Conv3DTranspose';
  /** @internal */
  static override readonly rank = 3;
}

/** A {@link Conv3DTranspose} layer. */
export const conv3dTranspose = factory(Conv3DTranspose, 'filters', 'kernelSize');

export {
  Conv1DTranspose as Convolution1DTranspose,
  Conv2DTranspose as Convolution2DTranspose,
  Conv3DTranspose as Convolution3DTranspose,
};
