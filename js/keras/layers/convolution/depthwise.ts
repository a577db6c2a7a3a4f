// Convolutions of each channel by itself, alone or followed by a mixing of the channels.

import { runOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { requireCounts } from '../checks.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { without } from '../stored-settings.js';
import { Convolution, WINDOW, type WindowConfig } from './convolution.js';

/** The settings of a layer such as {@link DepthwiseConv2D}. */
export interface DepthwiseConvConfig extends WindowConfig, WeightSettings<'depthwise'> {
  /** The number of filters for each channel. */
  depthMultiplier: number;
}

/** The settings of a layer such as {@link SeparableConv2D}. */
export interface SeparableConvConfig extends DepthwiseConvConfig, WeightSettings<'pointwise'> {
  /** The number of channels of the output. */
  filters: number;
}

abstract class ByChannel<Config extends DepthwiseConvConfig> extends Convolution<Config> {
  static override readonly defaults = {
    ...WINDOW,
    depthMultiplier: 1,
    ...weightDefaults('depthwise', 'glorot_uniform'),
  };

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    // Keras 2 stores these of `Conv2D`, and makes no use of them.
    return without(settings, 'groups', 'rank', ...Object.keys(weightDefaults('kernel', '')));
  }

  /** @internal */
  protected addDepthwise(name: string, numChannels: number): Variable {
    const { depthMultiplier } = this.config;
    requireCounts({ depthMultiplier });
    const shape = [...this.kernelSize, numChannels, depthMultiplier];
    return addWeightBySettings(this as ByChannel<DepthwiseConvConfig>, 'depthwise', shape, name);
  }

  /** @internal */
  protected convolveEach(images: Tensor, kernel: Variable): Tensor {
    return runOp('DepthwiseConv2dNative', [images, this.filterOf(kernel)], this.windowAttrs);
  }
}

abstract class DepthwiseConv extends ByChannel<DepthwiseConvConfig> {
  kernel!: Variable;

  /** @internal */
  protected addKernels(numChannels: number): number {
    const name = this.dialect === 'keras3' ? 'kernel' : 'depthwise_kernel';
    this.kernel = this.addDepthwise(name, numChannels);
    return numChannels * this.config.depthMultiplier;
  }

  /** @internal */
  protected convolve(images: Tensor): Tensor {
    return this.convolveEach(images, this.kernel);
  }
}

abstract class SeparableConv extends ByChannel<SeparableConvConfig> {
  static override readonly defaults = {
    filters: undefined,
    ...ByChannel.defaults,
    ...weightDefaults('pointwise', 'glorot_uniform'),
  };
  depthwiseKernel!: Variable;
  pointwiseKernel!: Variable;

  /** @internal */
  protected addKernels(numChannels: number): number {
    const { filters, depthMultiplier } = this.config;
    requireCounts({ filters });
    this.depthwiseKernel = this.addDepthwise('depthwise_kernel', numChannels);
    const shape = [...this.kernelSize.map(() => 1), numChannels * depthMultiplier, filters];
    this.pointwiseKernel = addWeightBySettings(this, 'pointwise', shape, 'pointwise_kernel');
    return filters;
  }

  /** @internal */
  protected convolve(images: Tensor): Tensor {
    const inputs = [
      this.convolveEach(images, this.depthwiseKernel),
      this.filterOf(this.pointwiseKernel),
    ];
    return runOp('Conv2D', inputs, {
      strides: [1, 1, 1, 1],
      padding: 'VALID',
      data_format: this.opFormat,
    });
  }
}

/** Convolves each channel of sequences by itself. */
export class DepthwiseConv1D extends DepthwiseConv {
  static override readonly className = 'DepthwiseConv1D';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link DepthwiseConv1D} layer. */
export const depthwiseConv1d = factory(DepthwiseConv1D, 'kernelSize');

/** Convolves each channel of images by itself. */
export class DepthwiseConv2D extends DepthwiseConv {
  static override readonly className = 'DepthwiseConv2D';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link DepthwiseConv2D} layer. */
export const depthwiseConv2d = factory(DepthwiseConv2D, 'kernelSize');

/** Convolves each channel of sequences by itself, and then mixes the channels. */
export class SeparableConv1D extends SeparableConv {
  static override readonly className = 'SeparableConv1D';
  /** @internal */
  static override readonly rank = 1;
}

/** A {@link SeparableConv1D} layer. */
export const separableConv1d = factory(SeparableConv1D, 'filters', 'kernelSize');

/** Convolves each channel of images by itself, and then mixes the channels. */
export class SeparableConv2D extends SeparableConv {
  static override readonly className = 'SeparableConv2D';
  /** @internal */
  static override readonly rank = 2;
}

/** A {@link SeparableConv2D} layer. */
export const separableConv2d = factory(SeparableConv2D, 'filters', 'kernelSize');

export { SeparableConv1D as SeparableConvolution1D, SeparableConv2D as SeparableConvolution2D };
