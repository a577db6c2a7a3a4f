import { einsum } from '../../../ops/einsum.js';
import { add } from '../../../ops/math-arithmetic.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import { factory } from '../../engine/factory.js';
import type { Dims } from '../../engine/nested.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import { withFanAxes } from '../../parts/initializers.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { alignScales, einsumProduct, quantizedProduct, summedAxes } from '../quantized/levels.js';
import { Quantizable } from '../quantized/quantizable.js';
import { einsumShapes, type EinsumLabels } from './einsum-shapes.js';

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
export class EinsumDense extends Quantizable<EinsumDenseConfig> {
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
  /** Once it is quantized, what the kernel's levels are divided by. */
  kernelScale: Variable | undefined;
  #labels!: EinsumLabels;
  readonly #activation = getActivation(this.config.activation, this);

  override build(shape: Dims): void {
    const { equation, outputShape, biasAxes, kernelInitializer } = this.config;
    const labels = biasAxes && [biasAxes].flat().join('');
    const shapes = einsumShapes(equation, shape, [outputShape].flat(), labels);
    this.#labels = shapes.labels;
    if (this.quantization) {
      const { kernel, output } = shapes.labels;
      const scales = output.map((label) => shapes.kernel[kernel.indexOf(label)] ?? 1);
      [this.kernel, this.kernelScale] = this.addLevels('kernel', shapes.kernel, scales);
    } else {
      this.kernel = this.addWeight('kernel', shapes.kernel, {
        initializer: withFanAxes(kernelInitializer, shapes.inputAxes, shapes.outputAxes),
        regularizer: this.config.kernelRegularizer,
        constraint: this.config.kernelConstraint,
      });
    }
    if (shapes.bias) this.bias = addWeightBySettings(this, 'bias', shapes.bias);
  }

  call(x: Tensor): Tensor {
    const { kernel, kernelScale, quantization } = this;
    const { equation } = this.config;
    const input = asDType(x, this.computeDType);
    const product = quantization
      ? quantizedProduct(
          einsumProduct(equation, this.#labels),
          input,
          kernel,
          kernelScale!,
          quantization,
        )
      : einsum(equation, input, this.valueOfWeight(kernel));
    return this.#activation(this.bias ? add(product, this.valueOfWeight(this.bias)) : product);
  }

  /** @internal */
  override get archivedWeights(): Variable[] {
    return [this.kernel, this.bias, this.kernelScale].filter((each) => each !== undefined);
  }

  /** @internal */
  protected quantizeWeights(): void {
    const { kernel, output } = this.#labels;
    const axes = summedAxes(kernel, output);
    const align = (scales: Tensor) => alignScales(scales, kernel, output);
    [this.kernel, this.kernelScale] = this.quantizeWeight('kernel', this.kernel, axes, align);
  }
}

/** An {@link EinsumDense} layer. */
export const einsumDense = factory(EinsumDense, 'equation', 'outputShape');
