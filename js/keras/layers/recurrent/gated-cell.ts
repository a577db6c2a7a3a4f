// What the simple, GRU and LSTM cells share: a kernel for the input and one for the state, each with
// a block of columns for every gate.

import { requireSettings } from '../../../base/settings.js';
import { biasAdd } from '../../../ops/activations.js';
import { concat } from '../../../ops/join-split.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { cast } from '../../../ops/math-functions.js';
import { greaterEqual } from '../../../ops/math-logic.js';
import { matmul } from '../../../ops/matmul.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { Dialect, StoredConfig } from '../../engine/config.js';
import type { Layer } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';
import type { InitializerOption } from '../../parts/initializers.js';
import { knownSize, requireCounts, requireRank } from '../checks.js';
import {
  addWeightBySettings,
  KERNEL_AND_BIAS,
  weightDefaults,
  type KernelAndBias,
  type WeightSettings,
} from '../kernel-and-bias.js';
import { noiseSource, type Draw } from '../regularization/noise-source.js';
import type { Size } from '../shapes.js';
import { without } from '../stored-settings.js';
import { Cell, type StepOptions } from './cell.js';

/** The settings of every built-in cell. */
export interface CellSettings extends KernelAndBias, WeightSettings<'recurrent'> {
  activation: ActivationOption;
  /** The share of the inputs to drop in training. The same ones are dropped at every step. */
  dropout: number;
  /** Likewise, of the state. */
  recurrentDropout: number;
  seed: number | null;
}

export const CELL_SETTINGS: CellSettings = {
  activation: 'tanh',
  ...KERNEL_AND_BIAS,
  ...weightDefaults('recurrent', 'orthogonal'),
  dropout: 0,
  recurrentDropout: 0,
  seed: null,
};

/** @internal */
export interface CellValues {
  kernel: Tensor;
  recurrentKernel: Tensor;
  bias: Tensor | undefined;
}

/** Gives the product for the gates from `start` up to `end`, with any bias for all the gates. */
type Gates = (start: number, end: number, bias?: Tensor) => (x: Tensor) => Tensor;

type Product = (x: Tensor, kernel: Tensor) => Tensor;

export abstract class GatedCell<Config extends CellSettings> extends Cell<Config> {
  /** @internal */
  static override upgrade(settings: StoredConfig, _dialect: Dialect): StoredConfig {
    // They choose among ways to compute the same thing.
    return without(settings, 'implementation', 'useCudnn');
  }

  kernel!: Variable;
  recurrentKernel!: Variable;
  bias: Variable | undefined;
  #draw!: Draw;
  /** @internal */
  protected readonly activation = getActivation(this.config.activation, this);
  /** @internal */
  protected abstract readonly numGates: number;
  /** @internal */
  protected readonly channelAxis: number = -1;

  /**
   * The number of columns of a gate.
   * @internal
   */
  protected get width(): number {
    return (this.config as CellSettings & { units?: number }).units!;
  }

  override build(shape: Dims): void {
    requireRank(shape, 2);
    this.addKernels([], knownSize(shape, -1));
  }

  /** @internal */
  protected addKernels(window: number[], depth: number): void {
    const { width, config, holder } = this;
    requireCounts({ ['filters' in config ? 'filters' : 'units']: width });
    const { dropout, recurrentDropout } = config;
    requireSettings('in [0, 1]', { dropout, recurrentDropout });
    const seed = dropout + recurrentDropout > 0 ? config.seed : null;
    this.#draw = noiseSource(this, seed);
    const columns = this.numGates * width;
    this.kernel = addWeightBySettings(holder, 'kernel', [...window, depth, columns]);
    const recurrentShape = [...window, width, columns];
    this.recurrentKernel = addWeightBySettings(
      holder,
      'recurrent',
      recurrentShape,
      'recurrent_kernel',
    );
    if (!config.useBias) return;
    this.bias = holder.addWeight('bias', this.biasShape, {
      initializer: this.biasInitializer,
      regularizer: config.biasRegularizer,
      constraint: config.biasConstraint,
    });
  }

  /**
   * The layer that the weights belong to.
   * @internal
   */
  holder: Layer<WeightSettings<'kernel'> & WeightSettings<'recurrent'>> = this;

  /** @internal */
  protected get biasShape(): number[] {
    return [this.numGates * this.width];
  }

  /** @internal */
  protected get biasInitializer(): InitializerOption {
    return this.config.biasInitializer;
  }

  /**
   * As in Keras, each gate drops inputs of its own only if the state has dropout too.
   * @internal
   */
  protected get numDropoutMasks(): number {
    return this.config.recurrentDropout > 0 ? this.numGates : 1;
  }

  /** @internal */
  protected readWeights(): CellValues {
    return {
      kernel: this.valueOfWeight(this.kernel),
      recurrentKernel: this.valueOfWeight(this.recurrentKernel),
      bias: this.bias && this.valueOfWeight(this.bias),
    };
  }

  /**
   * Reads the weights and draws the dropout, for a batch of sequences.
   * @internal
   */
  protected prepare(options: StepOptions, ofInput: Product = matmul, ofState: Product = matmul) {
    const { kernel, recurrentKernel, bias } = this.readWeights();
    const { dropout, recurrentDropout } = this.config;
    // In a stack, only the first cell takes the layer's own input.
    const depth = kernel.shape!.at(-2)!;
    const inputShape = options.stepShape.slice(0, kernel.rank!).with(this.channelAxis, depth);
    const [stateShape] = this.stateShapesFor(inputShape);
    const inputMasks = this.#masks(dropout, inputShape, options);
    const stateMasks = this.#masks(recurrentDropout, stateShape, options);
    return {
      fromInput: this.#gates(kernel, inputMasks, ofInput),
      fromState: this.#gates(recurrentKernel, stateMasks, ofState),
      bias,
    };
  }

  #masks(rate: number, shape: Size[], options: StepOptions): Tensor[] {
    // Keras takes a rate of 1 for none.
    if (!options.training || rate === 0 || rate === 1) return [];
    const dtype = this.computeDType;
    return Array.from({ length: this.numDropoutMasks }, () => {
      const isKept = greaterEqual(this.#draw('uniform', shape, { dtype }), rate);
      return mul(cast(isKept, dtype), 1 / (1 - rate));
    });
  }

  #gates(kernel: Tensor, masks: Tensor[], product: Product): Gates {
    const { width, numGates, channelAxis } = this;
    const dataFormat = channelAxis === 1 ? 'NCHW' : 'NHWC';
    const columns = (x: Tensor, start: number, end: number) =>
      end - start === numGates ? x : x.slice(`..., ${start * width}:${end * width}`);
    return (start, end, allBiases) => {
      const bias = allBiases && columns(allBiases, start, end);
      const parts =
        masks.length > 1
          ? masks
              .slice(start, end)
              .map((mask, i) => [columns(kernel, start + i, start + i + 1), mask])
          : [[columns(kernel, start, end), masks[0]]];
      return (x) => {
        const products = parts.map(([part, mask]) => product(mask ? mul(x, mask) : x, part));
        const joined = products.length > 1 ? concat(products, channelAxis) : products[0];
        return bias ? biasAdd(joined, bias, { dataFormat }) : joined;
      };
    };
  }
}
