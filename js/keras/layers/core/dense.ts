import { requireSettings } from '../../../base/settings.js';
import { biasAdd } from '../../../ops/activations.js';
import { cast } from '../../../ops/math-functions.js';
import { matmul } from '../../../ops/matmul.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import { factory } from '../../engine/factory.js';
import { Layer } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import { knownSize, requireRank } from '../checks.js';
import { addWeightBySettings, KERNEL_AND_BIAS, type KernelAndBias } from '../kernel-and-bias.js';

export interface DenseConfig extends KernelAndBias {
  units: number;
  activation: ActivationOption;
}

/** `activation(x · kernel + bias)`, along the last axis. */
export class Dense extends Layer<DenseConfig> {
  static override readonly className = 'Dense';
  static override readonly defaults = {
    units: undefined,
    activation: 'linear',
    ...KERNEL_AND_BIAS,
  };
  override supportsMasking = true;
  kernel!: Variable;
  bias: Variable | undefined;
  readonly #activation = getActivation(this.config.activation, this);

  override build(shape: Dims): void {
    const { units, useBias } = this.config;
    requireSettings('a positive number', { units });
    requireRank(shape, 2, Infinity);
    this.kernel = addWeightBySettings(this, 'kernel', [knownSize(shape, -1), units]);
    if (useBias) this.bias = addWeightBySettings(this, 'bias', [units]);
  }

  call(x: Tensor): Tensor {
    const floats = x.dtype === this.computeDType ? x : cast(x, this.computeDType);
    const product = matmul(floats, this.valueOfWeight(this.kernel));
    return this.#activation(this.bias ? biasAdd(product, this.valueOfWeight(this.bias)) : product);
  }
}

/** A {@link Dense} layer. */
export const dense = factory(Dense, 'units');
