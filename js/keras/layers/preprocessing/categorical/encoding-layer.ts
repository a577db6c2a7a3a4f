// The layers that give each element an index, and may then encode the indices.

import type { DType } from '../../../../base/dtype.js';
import { invalidArgument } from '../../../../base/errors.js';
import { requireChoice } from '../../../../base/settings.js';
import { zeros } from '../../../../ops/creation.js';
import { oneHot } from '../../../../ops/fill.js';
import { mul } from '../../../../ops/math-arithmetic.js';
import { reduceMax, reduceSum } from '../../../../ops/reductions.js';
import { expandDims, squeeze } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { snakeCase, type StoredConfig } from '../../../engine/config.js';
import { isFloat } from '../../../engine/policy.js';
import { asDType } from '../../precision.js';
import { PreprocessingLayer } from '../preprocessing-layer.js';
import { dimsOf } from '../tensors.js';

/**
 * `'int'` gives the indices, and `'one_hot'` a vector for each. The others give one vector for each
 * sample, of whether an index occurs, how often, or how often times its weight.
 */
export type OutputMode = 'int' | 'one_hot' | 'multi_hot' | 'count' | 'tf_idf';

/** How categories become a result. */
export interface EncodingConfig {
  outputMode: OutputMode;
  /** The outputs are dense either way, with the same elements. */
  sparse: boolean;
}

export interface Encoding {
  mode: OutputMode;
  /** Indices from this on are left out. */
  depth: number;
  dtype: DType;
  /** What each element counts for. */
  weights?: Tensor;
}

/** Older versions of Keras, and TensorFlow.js, spell some otherwise. */
function modeNamed(name: unknown): unknown {
  if (name === 'binary') return 'multi_hot';
  return typeof name === 'string' ? snakeCase(name).replace('-', '_') : name;
}

/** One that the counting ops take. */
export const countingDType = (dtype: DType): DType =>
  /^(float64|int32|int64)$/.test(dtype) ? dtype : 'float32';

export function encode(given: Tensor, { mode, depth, dtype, weights }: Encoding): Tensor {
  if (mode === 'int') return asDType(given, dtype);
  const whole = given.dtype === 'int32' ? given : asDType(given, 'int64');
  const indices = dimsOf(whole).length === 0 ? expandDims(whole, 0) : whole;
  const dims = dimsOf(indices);
  if (mode === 'one_hot') {
    const isColumn = dims.length > 1 && dims.at(-1) === 1;
    return oneHot(isColumn ? squeeze(indices, { axis: -1 }) : indices, depth, { dtype });
  }
  const counted = countingDType(dtype);
  const terms = weights && asDType(weights, counted);
  if (dims.length <= 2) {
    const inputs = [indices, depth, terms ?? zeros([0], { dtype: counted })];
    return asDType(runOp('DenseBincount', inputs, { binary_output: mode === 'multi_hot' }), dtype);
  }
  const vectors = oneHot(indices, depth, { dtype: counted });
  const reduce = mode === 'multi_hot' ? reduceMax : reduceSum;
  return asDType(reduce(terms ? mul(vectors, expandDims(terms, -1)) : vectors, { axis: 1 }), dtype);
}

/** A layer with an `outputMode`. */
export abstract class EncodingLayer<
  Config extends EncodingConfig,
> extends PreprocessingLayer<Config> {
  /** @internal */
  readonly mode = this.#checkedMode();

  /** @internal */
  protected get modes(): readonly OutputMode[] {
    return ['int', 'one_hot', 'multi_hot', 'count'];
  }

  /** @internal */
  override get castsInputs(): boolean {
    return false;
  }

  /**
   * Indices are `int64` unless the layer was given another integer dtype.
   * @internal
   */
  get outputDType(): DType {
    return this.mode === 'int' && isFloat(this.computeDType) ? 'int64' : this.computeDType;
  }

  override getConfig(): StoredConfig {
    const { mode, outputDType } = this;
    return {
      ...super.getConfig(),
      output_mode: mode,
      ...(mode === 'int' && { dtype: outputDType }),
    };
  }

  #checkedMode(): OutputMode {
    const mode = modeNamed(this.config.outputMode);
    requireChoice('outputMode', mode, this.modes);
    if (mode !== 'int' || !this.config.sparse) return mode as OutputMode;
    throw invalidArgument("sparse cannot go with the outputMode 'int'");
  }
}
