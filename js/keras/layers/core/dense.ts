import { biasAdd } from '../../../ops/activations.js';
import { matmul } from '../../../ops/matmul.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import { factory } from '../../engine/factory.js';
import type { Dims } from '../../engine/nested.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import { knownSize, requireCounts, requireRank } from '../checks.js';
import { addWeightBySettings, KERNEL_AND_BIAS, type KernelAndBias } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { matrixProduct, quantizedProduct } from '../quantized/levels.js';
import { Quantizable } from '../quantized/quantizable.js';

/** The settings of a {@link Dense} layer. */
export interface DenseConfig extends KernelAndBias {
  units: number;
  activation: ActivationOption;
}

/** `activation(x · kernel + bias)`, along the last axis. */
export class Dense extends Quantizable<DenseConfig> {
  static override readonly className = 'Dense';
  static override readonly defaults = {
    units: undefined,
    activation: 'linear',
    ...KERNEL_AND_BIAS,
  };
  override supportsMasking = true;
  kernel!: Variable;
  bias: Variable | undefined;
  /** Once it is quantized, what the kernel's levels are divided by. */
  kernelScale: Variable | undefined;
  readonly #activation = getActivation(this.config.activation, this);

  override build(shape: Dims): void {
    const { units, useBias } = this.config;
    requireCounts({ units });
    requireRank(shape, 2, Infinity);
    const dims = [knownSize(shape, -1), units];
    if (this.quantization)
      [this.kernel, this.kernelScale] = this.addLevels('kernel', dims, [units]);
    else this.kernel = addWeightBySettings(this, 'kernel', dims);
    if (useBias) this.bias = addWeightBySettings(this, 'bias', [units]);
  }

  call(x: Tensor): Tensor {
    const input = asDType(x, this.computeDType);
    const product = this.quantization
      ? quantizedProduct(matrixProduct(), input, this.kernel, this.kernelScale!, this.quantization)
      : matmul(input, this.valueOfWeight(this.kernel));
    return this.#activation(this.bias ? biasAdd(product, this.valueOfWeight(this.bias)) : product);
  }

  /** @internal */
  override get archivedWeights(): Variable[] {
    return [this.kernel, this.bias, this.kernelScale].filter((each) => each !== undefined);
  }

  /** @internal */
  protected quantizeWeights(): void {
    [this.kernel, this.kernelScale] = this.quantizeWeight('kernel', this.kernel, [0]);
  }
}

/** A {@link Dense} layer. */
export const dense = factory(Dense, 'units');
