import { invalidArgument } from '../../../base/errors.js';
import { runOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { requireCounts } from '../checks.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { without, withPlainKernel } from '../stored-settings.js';
import { Convolution, WINDOW, type WindowConfig } from './convolution.js';

/** The settings of a layer such as {@link Conv2D}. */
export interface ConvConfig extends WindowConfig, WeightSettings<'kernel'> {
  /** The number of channels of the output. */
  filters: number;
  /** The channels are split into so many groups, each with filters of its own. */
  groups: number;
}

abstract class Conv extends Convolution<ConvConfig> {
  static override readonly defaults = {
    filters: undefined,
    ...WINDOW,
    groups: 1,
    ...weightDefaults('kernel', 'glorot_uniform'),
  };
  kernel!: Variable;

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    return without(withPlainKernel(settings), 'rank');
  }

  /** @internal */
  protected override get paddings(): WindowConfig['padding'][] {
    return this.rank === 1 ? [...super.paddings, 'causal'] : super.paddings;
  }

  /** @internal */
  protected addKernels(numChannels: number): number {
    const { filters, groups } = this.config;
    requireCounts({ filters, groups });
    this.refuseStridesWithDilation();
    if (filters % groups !== 0 || numChannels % groups !== 0) {
      throw invalidArgument(
        `groups, ${groups}, must divide both the ${numChannels} channels and the ${filters} filters`,
      );
    }
    const shape = [...this.kernelSize, numChannels / groups, filters];
    this.kernel = addWeightBySettings(this, 'kernel', shape);
    return filters;
  }

  /** @internal */
  protected convolve(images: Tensor): Tensor {
    let attrs = this.windowAttrs;
    if (this.padding === 'causal') {
      const none = [0, 0];
      const before = [this.dilations[0] * (this.kernelSize[0] - 1), 0];
      const explicit_paddings = this.arrange(none, [none, before], none).flat();
      attrs = { ...attrs, padding: 'EXPLICIT', explicit_paddings };
    }
    return runOp(
      this.rank === 3 ? 'Conv3D' : 'Conv2D',
      [images, this.filterOf(this.kernel)],
      attrs,
    );
  }
}

/** A convolution of sequences. */
export class Conv1D extends Conv {
  static override readonly className = 'Conv1D';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link Conv1D} layer. */
export const conv1d = factory(Conv1D, 'filters', 'kernelSize');

/** A convolution of images. */
export class Conv2D extends Conv {
  static override readonly className = 'Conv2D';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link Conv2D} layer. */
export const conv2d = factory(Conv2D, 'filters', 'kernelSize');

/** A convolution of volumes. */
export class Conv3D extends Conv {
  static override readonly className = 'Conv3D';
  /** @internal */
  static override readonly rank = 3;
}

/** A {@link Conv3D} layer. */
export const conv3d = factory(Conv3D, 'filters', 'kernelSize');

export { Conv1D as Convolution1D, Conv2D as Convolution2D, Conv3D as Convolution3D };
