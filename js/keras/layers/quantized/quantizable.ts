// What the layers share whose weights can be int8.

import { describeValue, OpError } from '../../../base/errors.js';
import { reshape } from '../../../ops/shape.js';
import { tidy } from '../../../values/lifetime.js';
import { withDefaultGraph } from '../../../values/mode.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { Layer, type LayerOptions } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { asDType, widened } from '../precision.js';
import { toLevels } from './levels.js';
import {
  EPSILON,
  splitPolicy,
  storedQuantization,
  USUAL_QUANTIZATION,
  withQuantizationInPolicy,
  type Quantization,
} from './quantization.js';

/** A layer that `quantize` applies to. */
export abstract class Quantizable<Config extends object = object> extends Layer<Config> {
  /** @internal */
  quantization: Quantization | undefined;

  constructor(options: LayerOptions & Partial<Config> = {}) {
    const [dtype, quantization] = splitPolicy(options?.dtype);
    super(quantization ? { ...options, dtype: dtype as never } : options);
    this.quantization = quantization;
  }

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    return withQuantizationInPolicy(settings);
  }

  /** `'int8'` once it is quantized, and otherwise `null`. */
  get quantizationMode(): 'int8' | null {
    return this.quantization ? 'int8' : null;
  }

  /** Replaces its kernel or table with int8 levels and their scales, which training leaves alone. */
  quantize(mode: 'int8'): void {
    this.requireQuantizable(mode);
    this.quantizeAs(USUAL_QUANTIZATION);
  }

  override getConfig(): StoredConfig {
    const { quantization, policy } = this;
    return {
      ...super.getConfig(),
      ...(quantization && storedQuantization(quantization, policy.name)),
    };
  }

  /** @internal */
  requireQuantizable(mode: unknown): void {
    requireInt8(mode);
    if (this.built && !this.quantization) return;
    const why = this.built ? 'it is quantized already' : 'it has no weights yet';
    throw new OpError('FAILED_PRECONDITION', `Cannot quantize the layer '${this.name}': ${why}`);
  }

  /** @internal */
  quantizeAs(quantization: Quantization): void {
    withDefaultGraph(null, () => tidy(() => this.quantizeWeights()));
    this.quantization = quantization;
    this.markChanged();
  }

  /**
   * Calls `quantizeWeight` for each that becomes int8.
   * @internal
   */
  protected abstract quantizeWeights(): void;

  /**
   * Replaces a weight with its levels, and adds their scales, of which `axes` share one.
   * @internal
   */
  protected quantizeWeight(
    name: string,
    weight: Variable,
    axes: number[],
    arrange = (scales: Tensor) => reshape(scales, [-1]),
  ): [levels: Variable, scales: Variable] {
    const [levels, kept] = toLevels(widened(weight.read()), axes, EPSILON);
    const scales = asDType(arrange(kept), this.policy.variableDType);
    const made = this.addLevels(name, levels.shape!, scales.shape!);
    made[0].assign(levels);
    made[1].assign(scales);
    this.removeWeight(weight);
    return made;
  }

  /**
   * Adds an int8 weight and its scales.
   * @internal
   */
  protected addLevels(
    name: string,
    shape: Readonly<Dims>,
    scalesShape: Readonly<Dims>,
  ): [levels: Variable, scales: Variable] {
    return [
      this.addWeight(name, shape, { dtype: 'int8' }),
      this.addWeight(`${name}_scale`, scalesShape, { initializer: 'ones', trainable: false }),
    ];
  }
}

export function requireInt8(mode: unknown): void {
  if (mode === 'int8') return;
  throw new OpError(
    'UNIMPLEMENTED',
    `quantize() supports only 'int8', but is given ${describeValue(mode)}`,
  );
}
