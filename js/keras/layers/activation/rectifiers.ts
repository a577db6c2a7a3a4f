// ReLU and its relatives.

import { leakyRelu as leak } from '../../../ops/activations.js';
import { requireSettings } from '../../../base/settings.js';
import { runOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import { isSerialized, type Serialized, type StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { rectify, scaledElu, type Rectifier } from '../../parts/activation-functions.js';
import { axesIn, knownRank, knownSize } from '../checks.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { indicesTo } from '../shapes.js';

/** `max(x, 0)`, with an optional ceiling, threshold and slope below it. */
export class ReLU extends Layer<Rectifier> {
  static override readonly className = 'ReLU';
  static override readonly defaults = { maxValue: null, negativeSlope: 0, threshold: 0 };
  override supportsMasking = true;

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    // Keras 2 holds them as NumPy arrays, which some versions store as objects.
    const plain = (value: unknown) =>
      isSerialized(value) ? value.config.value : (Object(value).value ?? value);
    const { maxValue, negativeSlope, threshold } = settings;
    const numbers = Object.entries({ maxValue, negativeSlope, threshold });
    return { ...settings, ...Object.fromEntries(numbers.map(([key, each]) => [key, plain(each)])) };
  }

  override build(): void {
    const { maxValue, negativeSlope, threshold } = this.config;
    const finiteMax = maxValue === Infinity ? null : maxValue;
    requireSettings('at least 0', { maxValue: finiteMax ?? 0, negativeSlope, threshold });
  }

  call(x: Tensor): Tensor {
    return rectify(x, this.config);
  }
}

/** A {@link ReLU} layer. */
export const relu = factory(ReLU, 'maxValue');

/** `x` above 0, and `negativeSlope · x` below. */
export class LeakyReLU extends Layer<{ negativeSlope: number }> {
  static override readonly className = 'LeakyReLU';
  static override readonly defaults = { negativeSlope: 0.3 };
  override supportsMasking = true;

  /** @internal */
  static override upgrade({ alpha, ...rest }: StoredConfig): StoredConfig {
    return { negativeSlope: alpha, ...rest };
  }

  call(x: Tensor): Tensor {
    const { negativeSlope } = this.config;
    requireSettings('a finite number', { negativeSlope });
    return leak(x, { alpha: negativeSlope });
  }
}

/** A {@link LeakyReLU} layer. */
export const leakyRelu = factory(LeakyReLU, 'negativeSlope');

/** `x` above 0, and `alpha · (exp(x) - 1)` below. */
export class ELU extends Layer<{ alpha: number }> {
  static override readonly className = 'ELU';
  static override readonly defaults = { alpha: 1 };
  override supportsMasking = true;

  call(x: Tensor): Tensor {
    const { alpha } = this.config;
    requireSettings('a finite number', { alpha });
    return scaledElu(x, alpha);
  }
}

/** An {@link ELU} layer. */
export const elu = factory(ELU, 'alpha');

/** `x` above `theta`, and otherwise 0. It is saved as a {@link ReLU} with a threshold. */
export class ThresholdedReLU extends Layer<{ theta: number }> {
  static override readonly className = 'ThresholdedReLU';
  static override readonly defaults = { theta: 1 };
  override supportsMasking = true;

  call(x: Tensor): Tensor {
    const { theta } = this.config;
    requireSettings('at least 0', { theta });
    return rectify(x, { maxValue: null, negativeSlope: 0, threshold: theta });
  }

  /** @internal */
  override serialize(): Serialized {
    const stored = super.serialize();
    const { theta: threshold, ...rest } = stored.config;
    return {
      ...stored,
      class_name: 'ReLU',
      config: { ...rest, max_value: null, negative_slope: 0, threshold },
    };
  }
}

/** A {@link ThresholdedReLU} layer. */
export const thresholdedRelu = factory(ThresholdedReLU, 'theta');

/** The settings of a {@link PReLU} layer. */
export interface PReLUConfig extends WeightSettings<'alpha'> {
  /** The axes along which one slope serves, such as `[1, 2]` for images. */
  sharedAxes: number | readonly number[] | null;
}

/** `x` above 0, and `alpha · x` below, where `alpha` is learned. */
export class PReLU extends Layer<PReLUConfig> {
  static override readonly className = 'PReLU';
  static override readonly defaults = { ...weightDefaults('alpha', 'zeros'), sharedAxes: null };
  override supportsMasking = true;
  alpha!: Variable;
  #inputSizes: Dims = [];

  override build(shape: Dims): void {
    const rank = knownRank(shape);
    this.#inputSizes = shape.slice(1);
    // Keras subtracts 1 before it indexes, so 0 is the last axis too.
    const shared = [this.config.sharedAxes ?? []]
      .flat()
      .flatMap((axis) => axesIn(shape, axis > 0 ? axis : axis - 1));
    const sizes = indicesTo(rank)
      .slice(1)
      .map((axis) => (shared.includes(axis) ? 1 : knownSize(shape, axis)));
    this.alpha = addWeightBySettings(this, 'alpha', sizes);
  }

  call(x: Tensor): Tensor {
    return runOp('Prelu', [x, this.valueOfWeight(this.alpha)]);
  }

  /**
   * As another layer's activation, Keras would not build it before it reads the weights.
   * @internal
   */
  override serialize(): Serialized {
    const built = this.built && { build_config: { input_shape: [null, ...this.#inputSizes] } };
    return Object.assign(super.serialize(), built);
  }
}

/** A {@link PReLU} layer. */
export const prelu = factory(PReLU);

export { leakyRelu as leakyReLU, prelu as pReLU, relu as reLU, thresholdedRelu as thresholdedReLU };
