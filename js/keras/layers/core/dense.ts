import { biasAdd } from '../../../ops/activations.js';
import { matmul } from '../../../ops/matmul.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import { knownSize, requireCounts, requireRank } from '../checks.js';
import { addWeightBySettings, KERNEL_AND_BIAS, type KernelAndBias } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { withPlainKernel } from '../stored-settings.js';

/** The settings of a {@link Dense} layer. */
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

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    return withPlainKernel(settings);
  }

  override build(shape: Dims): void {
    const { units, useBias } = this.config;
    requireCounts({ units });
    requireRank(shape, 2, Infinity);
    this.kernel = addWeightBySettings(this, 'kernel', [knownSize(shape, -1), units]);
    if (useBias) this.bias = addWeightBySettings(this, 'bias', [units]);
  }

  call(x: Tensor): Tensor {
    const product = matmul(asDType(x, this.computeDType), this.valueOfWeight(this.kernel));
    return this.#activation(this.bias ? biasAdd(product, this.valueOfWeight(this.bias)) : product);
  }
}

/** A {@link Dense} layer. */
export const dense = factory(Dense, 'units');
