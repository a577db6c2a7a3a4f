import { einsum } from '../../../ops/einsum.js';
import { add } from '../../../ops/math-arithmetic.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import { withFanAxes } from '../../parts/initializers.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { withPlainKernel } from '../stored-settings.js';
import { einsumShapes } from './einsum-shapes.js';

/** The settings of an {@link EinsumDense} layer. */
export interface EinsumDenseConfig extends WeightSettings<'kernel'>, WeightSettings<'bias'> {
  /** Of the input and the kernel, such as `'abc,cd->abd'`. */
  equation: string;
  /** Without the batch, and any axes that the equation elides. */
  outputShape: number | Readonly<Dims>;
  activation: ActivationOption;
  /** The labels of the output along which the bias varies. With `null` there is no bias. */
  biasAxes: string | null;
}

/** `activation(einsum(equation, x, kernel) + bias)`. */
export class EinsumDense extends Layer<EinsumDenseConfig> {
  static override readonly className = 'EinsumDense';
  static override readonly defaults = {
    equation: undefined,
    outputShape: undefined,
    activation: 'linear',
    biasAxes: null,
    ...weightDefaults('kernel', 'glorot_uniform'),
    ...weightDefaults('bias', 'zeros'),
  };
  kernel!: Variable;
  bias: Variable | undefined;
  readonly #activation = getActivation(this.config.activation, this);

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    return withPlainKernel(settings);
  }

  override build(shape: Dims): void {
    const { equation, outputShape, biasAxes, kernelInitializer } = this.config;
    const labels = biasAxes && [biasAxes].flat().join('');
    const shapes = einsumShapes(equation, shape, [outputShape].flat(), labels);
    this.kernel = this.addWeight('kernel', shapes.kernel, {
      initializer: withFanAxes(kernelInitializer, shapes.inputAxes, shapes.outputAxes),
      regularizer: this.config.kernelRegularizer,
      constraint: this.config.kernelConstraint,
    });
    if (shapes.bias) this.bias = addWeightBySettings(this, 'bias', shapes.bias);
  }

  call(x: Tensor): Tensor {
    const kernel = this.valueOfWeight(this.kernel);
    const product = einsum(this.config.equation, asDType(x, this.computeDType), kernel);
    return this.#activation(this.bias ? add(product, this.valueOfWeight(this.bias)) : product);
  }
}

/** An {@link EinsumDense} layer. */
export const einsumDense = factory(EinsumDense, 'equation', 'outputShape');
