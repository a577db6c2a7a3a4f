import type { DType } from '../../../../base/dtype.js';
import { invalidArgument } from '../../../../base/errors.js';
import { requireChoice } from '../../../../base/settings.js';
import { floorMod } from '../../../../ops/math-arithmetic.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Dialect, StoredConfig } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import type { LayerOptions } from '../../../engine/layer.js';
import { asDType } from '../../precision.js';
import {
  IndexLookup,
  LOOKUP_DEFAULTS,
  type GetVocabularyOptions,
  type LookupConfig,
} from './index-lookup.js';

/** The settings of `IntegerLookup`. */
export interface IntegerLookupConfig extends LookupConfig<number | bigint> {
  vocabularyDtype: Extract<DType, 'int32' | 'int64'>;
  /** How unknown tokens are spread: by their remainders, or by a hash. */
  oovMethod: 'floormod' | 'farmhash';
}

/** Maps integers to their indices in a vocabulary, which is given or adapted. */
export class IntegerLookup extends IndexLookup<number | bigint, IntegerLookupConfig> {
  static override readonly className = 'IntegerLookup';
  static override readonly defaults = {
    ...LOOKUP_DEFAULTS,
    oovToken: -1,
    vocabularyDtype: 'int64',
    oovMethod: 'floormod',
  };

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    const { maxValues, maskValue, oovValue, ...rest } = super.upgrade(settings, dialect);
    return { maxTokens: maxValues, maskToken: maskValue, oovToken: oovValue, ...rest };
  }

  constructor(options?: LayerOptions & Partial<IntegerLookupConfig>) {
    super(options, 'int64');
    const { vocabularyDtype, oovMethod, salt } = this.config;
    requireChoice('vocabularyDtype', vocabularyDtype, ['int32', 'int64']);
    requireChoice('oovMethod', oovMethod, ['floormod', 'farmhash']);
    if (salt !== null && oovMethod !== 'farmhash') {
      throw invalidArgument("salt needs the oovMethod 'farmhash'");
    }
  }

  /** Computes the outputs. */
  override call(x: Tensor): Tensor {
    const { invert, vocabularyDtype } = this.config;
    return invert ? asDType(super.call(x), vocabularyDtype) : super.call(x);
  }

  /** The tokens, in the order of their indices. One that a number cannot hold is a bigint. */
  getVocabulary(options: GetVocabularyOptions = {}): (number | bigint)[] {
    return this.listTokens(options) as (number | bigint)[];
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    return { ...super.getConfig(), vocabulary_dtype: 'int64' };
  }

  /** @internal */
  protected override oovBucketsOf(tokens: Tensor): Tensor {
    const { oovMethod, numOovIndices } = this.config;
    return oovMethod === 'floormod' ? floorMod(tokens, numOovIndices) : super.oovBucketsOf(tokens);
  }
}

/** An {@link IntegerLookup} layer. */
export const integerLookup = factory(IntegerLookup);
