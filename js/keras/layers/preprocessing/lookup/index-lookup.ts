// What StringLookup and IntegerLookup compute.

import type { DType } from '../../../../base/dtype.js';
import { invalidArgument } from '../../../../base/errors.js';
import { checkOptions } from '../../../../base/options.js';
import { zeros } from '../../../../ops/creation.js';
import { booleanMask } from '../../../../ops/mask.js';
import { add, mul } from '../../../../ops/math-arithmetic.js';
import { equal, logicalNot, where } from '../../../../ops/math-logic.js';
import { reduceAny } from '../../../../ops/reductions.js';
import { expandDims, reshape } from '../../../../ops/shape.js';
import type { RaggedRows } from '../../../../ops/strings.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Dialect, StoredConfig } from '../../../engine/config.js';
import { asDType } from '../../precision.js';
import { adaptTo, type AdaptData, type Adapted } from '../adapt.js';
import { countingDType, encode, type OutputMode } from '../categorical/encoding-layer.js';
import { hashToBuckets, type Salt } from '../categorical/hash.js';
import { provided } from '../tensors.js';
import { Table, type Column } from './table.js';
import { TokenCounts } from './token-counts.js';
import { plainToken } from './tokens.js';
import { VocabularyLayer, type SpecialTokens, type VocabularyConfig } from './vocabulary-layer.js';
import type { Vocabulary } from './vocabulary.js';

/** The settings that `StringLookup` and `IntegerLookup` share. */
export interface LookupConfig<Item> extends VocabularyConfig<Item>, SpecialTokens<Item> {
  /** For the hash that spreads unknown tokens. */
  salt: Salt;
}

/** The options of `getVocabulary`. */
export interface GetVocabularyOptions {
  /** By default `true`, so that each token is at its index. */
  includeSpecialTokens?: boolean;
}

export const VOCABULARY_DEFAULTS = {
  maxTokens: null,
  padToMaxTokens: false,
  vocabulary: null,
  idfWeights: null,
  vocabularySize: null,
  outputMode: 'int',
  sparse: false,
};

export const LOOKUP_DEFAULTS = {
  ...VOCABULARY_DEFAULTS,
  numOovIndices: 1,
  maskToken: null,
  invert: false,
  salt: null,
};

const UNKNOWN = -1n;
// Past any column, so that encoding leaves the mask token out.
const MASKED = 2n ** 63n - 1n;

/** A layer that maps tokens to their indices in a vocabulary, or back. */
export abstract class IndexLookup<Item, Config extends LookupConfig<Item>> extends VocabularyLayer<
  Item,
  Config
> {
  #table: Table | undefined;
  #tabulated: Vocabulary | undefined;

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    const { hasInputVocabulary: _, hasStaticTable: __, ...rest } = super.upgrade(settings, dialect);
    // Early versions of Keras 2 gave the dtype of the tokens, and Keras 3 ignores it.
    const isOfTokens =
      rest.dtype === 'string' || (rest.dtype === 'int64' && rest.outputMode !== 'int');
    return isOfTokens || dialect === 'keras3' ? { ...rest, dtype: null } : rest;
  }

  /** @internal */
  protected override get modes(): readonly OutputMode[] {
    return [...super.modes, 'tf_idf'];
  }

  /** @internal */
  override get outputDType(): DType {
    if (this.dialect !== 'keras3') return super.outputDType;
    return this.mode === 'tf_idf' ? 'float32' : 'int64';
  }

  /** @internal */
  override get inputDType(): DType {
    return this.config.invert ? 'int64' : this.tokenDType;
  }

  call(x: Tensor): Tensor {
    const { mode, outputDType: dtype } = this;
    const found = this.find(x);
    if (mode === 'int') return this.config.invert ? found : asDType(found, dtype);
    return this.#weighted(encode(found, { mode, depth: this.depth, dtype }));
  }

  /** Makes the vocabulary of the commonest tokens in `data`. */
  adapt<Data extends AdaptData>(data: Data): Adapted<Data> {
    const counts = new TokenCounts();
    return adaptTo(data, {
      dtype: this.tokenDType,
      add: (batch, isWhole) => counts.add(isWhole ? expandDims(batch, -1) : batch),
      finish: this.startAdapting(counts),
    });
  }

  override dispose(): void {
    super.dispose();
    this.#table?.dispose();
    this.#table = undefined;
  }

  /**
   * A vector of counts for each row.
   * @internal
   */
  encodeRows({ values, rowSplits }: RaggedRows): Tensor {
    const weights = zeros([0], { dtype: countingDType(this.outputDType) });
    const inputs = [rowSplits, this.find(values), this.depth, weights];
    const counts = runOp('RaggedBincount', inputs, { binary_output: this.mode === 'multi_hot' });
    return this.#weighted(asDType(counts, this.outputDType));
  }

  /**
   * The int64 index of each token, or if it inverts, the token at each index.
   * @internal
   */
  find(x: Tensor): Tensor {
    this.assumeUnchanged();
    const { invert, numOovIndices } = this.config;
    const dtype = this.inputDType;
    if ((x.dtype === 'string') !== (dtype === 'string')) {
      throw invalidArgument(`It needs ${dtype === 'string' ? 'strings' : 'integers'}`);
    }
    const problem = `The layer '${this.name}' has no vocabulary. Call adapt() or setVocabulary() first`;
    const keys = this.vocabulary ? asDType(x, dtype) : provided(asDType(x, dtype), false, problem);
    const table = this.#currentTable();
    if (invert) {
      if (this.rules.oovToken === null) throw invalidArgument('invert needs an oovToken');
      return table.find(keys, this.rules.oovToken);
    }
    const firstOov = this.rules.special.length - numOovIndices;
    if (numOovIndices === 1) return table.find(keys, BigInt(firstOov));
    const found = table.find(keys, UNKNOWN);
    const isUnknown = equal(found, UNKNOWN);
    if (numOovIndices > 1) return where(isUnknown, add(this.oovBucketsOf(keys), firstOov), found);
    const unknown = booleanMask(reshape(keys, [-1]), reshape(isUnknown, [-1]));
    const message = `The layer '${this.name}' has numOovIndices = 0, but its vocabulary lacks`;
    return provided(found, logicalNot(reduceAny(isUnknown)), message, unknown);
  }

  /** @internal */
  protected oovBucketsOf(tokens: Tensor): Tensor {
    return hashToBuckets(tokens, this.config.numOovIndices, this.config.salt);
  }

  /** @internal */
  protected listTokens(options: GetVocabularyOptions, encoding?: string) {
    const { includeSpecialTokens = true } = checkOptions(
      'getVocabulary()',
      options,
      'includeSpecialTokens',
    );
    const tokens = this.tokensFrom(includeSpecialTokens ? 0 : this.rules.special.length);
    return tokens.map((token) => plainToken(token, encoding));
  }

  #weighted(counts: Tensor): Tensor {
    return this.mode === 'tf_idf'
      ? mul(counts, asDType(this.paddedWeights(), counts.dtype))
      : counts;
  }

  #currentTable(): Table {
    if (this.#table && this.#tabulated === this.vocabulary) return this.#table;
    const { special, maskToken, invert } = this.rules;
    const tokens = [...(this.vocabulary?.tokens ?? [])];
    const indices = tokens.map((_, index) => BigInt(special.length + index));
    if (maskToken !== null) {
      tokens.push(maskToken);
      indices.push(this.mode === 'int' ? 0n : MASKED);
    }
    const words: Column = { dtype: this.tokenDType, tokens };
    const places: Column = { dtype: 'int64', tokens: indices };
    const table = invert ? new Table(places, words) : new Table(words, places);
    this.#table?.dispose();
    this.#tabulated = this.vocabulary;
    return (this.#table = table);
  }
}
