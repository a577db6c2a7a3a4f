import { invalidArgument } from '../../../../base/errors.js';
import { greaterEqual, less, logicalAnd } from '../../../../ops/math-logic.js';
import { reduceAll } from '../../../../ops/reductions.js';
import { toTensor, type Operand } from '../../../../values/operand.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Dialect, StoredConfig } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import type { Call } from '../../../engine/layer.js';
import { requireCounts } from '../../checks.js';
import { asDType } from '../../precision.js';
import { provided } from '../tensors.js';
import { encode, EncodingLayer, type EncodingConfig, type OutputMode } from './encoding-layer.js';

/** The settings of `CategoryEncoding`. */
export interface CategoryEncodingConfig extends EncodingConfig {
  numTokens: number;
}

/** Encodes indices below `numTokens` as vectors. A call may have `countWeights`. */
export class CategoryEncoding extends EncodingLayer<CategoryEncodingConfig> {
  static override readonly className = 'CategoryEncoding';
  static override readonly defaults = {
    numTokens: undefined,
    outputMode: 'multi_hot',
    sparse: false,
  };

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    const { maxTokens, ...rest } = super.upgrade(settings, dialect);
    return { numTokens: maxTokens, ...rest };
  }

  /** @internal */
  protected override get modes(): readonly OutputMode[] {
    return ['one_hot', 'multi_hot', 'count'];
  }

  /** @internal */
  override get parameters(): readonly string[] {
    return ['inputs', 'countWeights'];
  }

  call(x: Tensor, { countWeights }: Call): Tensor {
    const { mode, outputDType: dtype } = this;
    const { numTokens: depth } = this.config;
    requireCounts({ numTokens: depth });
    const weights = countWeights
      ? toTensor(countWeights as Operand, dtype, 'countWeights')
      : undefined;
    if (weights && mode !== 'count')
      throw invalidArgument("countWeights needs the outputMode 'count'");
    return encode(this.dialect === 'keras3' ? x : this.#inRange(x), {
      mode,
      depth,
      dtype,
      weights,
    });
  }

  /** Only Keras 3 passes over an index that is too large. */
  #inRange(x: Tensor): Tensor {
    const { numTokens } = this.config;
    const indices = asDType(x, 'int64');
    const isValid = reduceAll(logicalAnd(greaterEqual(indices, 0), less(indices, numTokens)));
    return provided(indices, isValid, `The inputs of '${this.name}' must be in [0, ${numTokens})`);
  }
}

/** A {@link CategoryEncoding} layer. */
export const categoryEncoding = factory(CategoryEncoding, 'numTokens');
