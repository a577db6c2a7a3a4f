// What all convolutions share: a window, a bias and an activation.

import { invalidArgument } from '../../../base/errors.js';
import { biasAdd } from '../../../ops/activations.js';
import { expandDims, reshape } from '../../../ops/shape.js';
import type { OpAttrs } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { Dims } from '../../engine/nested.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import { choiceOf, knownSize, requireRank, sizesFor, type Sizes } from '../checks.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { reshapeTo, sizesOf } from '../shapes.js';
import { CHANNELS_LAST, Spatial, type SpatialConfig } from '../spatial.js';

export interface WindowConfig extends SpatialConfig, WeightSettings<'bias'> {
  kernelSize: Sizes;
  strides: Sizes;
  /** `'causal'` is for `Conv1D`, whose outputs then depend on no later step. */
  padding: 'valid' | 'same' | 'causal';
  dilationRate: Sizes;
  activation: ActivationOption;
  useBias: boolean;
}

export const WINDOW = {
  kernelSize: undefined,
  strides: 1,
  padding: 'valid',
  ...CHANNELS_LAST,
  dilationRate: 1,
  activation: 'linear',
  useBias: true,
  ...weightDefaults('bias', 'zeros'),
};

export abstract class Convolution<Config extends WindowConfig> extends Spatial<Config> {
  bias: Variable | undefined;
  /** @internal */
  protected readonly kernelSize = sizesFor('kernelSize', this.config.kernelSize, this.rank);
  /** @internal */
  protected readonly strides = sizesFor('strides', this.config.strides, this.rank);
  /** @internal */
  protected readonly dilations = sizesFor('dilationRate', this.config.dilationRate, this.rank);
  /** @internal */
  protected readonly padding = choiceOf('padding', this.config.padding, this.paddings);
  readonly #activation = getActivation(this.config.activation, this);
  #numChannels = 0;

  /** Makes the weights for inputs of that shape. */
  override build(shape: Dims): void {
    requireRank(shape, this.rank + 2, Infinity);
    this.#numChannels = knownSize(shape, this.#channelAxis);
    const numOutputs = this.addKernels(this.#numChannels);
    const layer = this as Convolution<WindowConfig>;
    if (this.config.useBias) this.bias = addWeightBySettings(layer, 'bias', [numOutputs]);
  }

  call(x: Tensor): Tensor {
    requireRank(x.shape, this.rank + 2, Infinity);
    // The ops would take a multiple of the channels for groups.
    if ((x.shape!.at(this.#channelAxis) ?? this.#numChannels) !== this.#numChannels) {
      throw invalidArgument(`It was built for inputs with ${this.#numChannels} channels`);
    }
    const convolve = (batch: Tensor) =>
      this.asImages(batch, (images) => this.#addBias(this.convolve(images)));
    return this.#activation(this.#overBatches(asDType(x, this.computeDType), convolve));
  }

  /** @internal */
  protected get paddings(): WindowConfig['padding'][] {
    return ['valid', 'same'];
  }

  /**
   * Returns the number of channels of the output.
   * @internal
   */
  protected abstract addKernels(numChannels: number): number;

  /** @internal */
  protected abstract convolve(images: Tensor): Tensor;

  /**
   * A kernel as an op within `asImages` takes it.
   * @internal
   */
  protected filterOf(kernel: Variable): Tensor {
    const value = this.valueOfWeight(kernel);
    return this.rank > 1 ? value : expandDims(value, 0);
  }

  /** @internal */
  protected get windowAttrs(): OpAttrs {
    return {
      strides: this.windowOf(this.strides),
      dilations: this.windowOf(this.dilations),
      padding: this.padding.toUpperCase(),
      data_format: this.opFormat,
    };
  }

  /** @internal */
  protected refuseStridesWithDilation(): void {
    if (Math.max(...this.strides) === 1 || Math.max(...this.dilations) === 1) return;
    throw invalidArgument('strides and dilationRate cannot both be above 1');
  }

  get #channelAxis(): number {
    return this.isChannelsFirst ? -1 - this.rank : -1;
  }

  #addBias(y: Tensor): Tensor {
    if (!this.bias) return y;
    const dataFormat = this.isChannelsFirst ? 'NCHW' : 'NHWC';
    return biasAdd(y, this.valueOfWeight(this.bias), { dataFormat });
  }

  /** Further leading axes are part of the batch. */
  #overBatches(x: Tensor, fn: (batch: Tensor) => Tensor): Tensor {
    const numLeading = x.rank! - this.rank - 1;
    if (numLeading === 1) return fn(x);
    this.departure = 'has several batch axes';
    const sizes = sizesOf(x);
    const y = fn(reshape(x, [-1, ...sizes.slice(numLeading)]));
    return reshapeTo(y, [...sizes.slice(0, numLeading), ...sizesOf(y).slice(1)]);
  }
}
