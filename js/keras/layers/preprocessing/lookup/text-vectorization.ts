import { invalidArgument, OpError } from '../../../../base/errors.js';
import { constant } from '../../../../ops/creation.js';
import { concat } from '../../../../ops/join-split.js';
import { pad } from '../../../../ops/layout.js';
import { sub } from '../../../../ops/math-arithmetic.js';
import { expandDims, reshape, shape, squeeze } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { Dialect, StoredConfig, StoredExtras } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import type { LayerOptions } from '../../../engine/layer.js';
import type { Dims } from '../../../engine/nested.js';
import { requireAtLeast } from '../../checks.js';
import { adaptTo, type AdaptData, type Adapted } from '../adapt.js';
import { PreprocessingLayer } from '../preprocessing-layer.js';
import { dimsOf, sizeOf, withDims } from '../tensors.js';
import { VOCABULARY_DEFAULTS, type GetVocabularyOptions } from './index-lookup.js';
import { StringLookup } from './string-lookup.js';
import { TokenCounts } from './token-counts.js';
import { checkTokenizer, splitTokens, wholeTokens, type TokenizerConfig } from './tokenize.js';
import type { VocabularyConfig } from './vocabulary-layer.js';

/** The settings of `TextVectorization`. */
export interface TextVectorizationConfig
  extends VocabularyConfig<string | Uint8Array>, TokenizerConfig {
  /** What rows of indices are cut or padded to. By default, the longest in the batch. */
  outputSequenceLength: number | null;
  /** Ragged outputs are not supported. */
  ragged: false;
  /** How `getVocabulary` reads the bytes of tokens. */
  encoding: string;
}

const SHARED_KEYS = [
  'output_mode',
  'pad_to_max_tokens',
  'vocabulary',
  'idf_weights',
  'vocabulary_size',
];

/** Splits text into tokens, and gives their indices or counts. Index 0 is padding, and 1 unknown. */
export class TextVectorization extends PreprocessingLayer<TextVectorizationConfig> {
  static override readonly className = 'TextVectorization';
  static override readonly defaults = {
    ...VOCABULARY_DEFAULTS,
    standardize: 'lower_and_strip_punctuation',
    split: 'whitespace',
    ngrams: null,
    outputSequenceLength: null,
    ragged: false,
    encoding: 'utf-8',
  };
  readonly #lookup: StringLookup;

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    const { hasInputVocabulary: _, dtype: __, ...rest } = super.upgrade(settings, dialect);
    return rest;
  }

  constructor(options?: LayerOptions & Partial<TextVectorizationConfig>) {
    super(options);
    const {
      standardize: _,
      ngrams: __,
      split,
      outputSequenceLength,
      ragged,
      ...rest
    } = this.config;
    checkTokenizer(this.config);
    const lookup = new StringLookup({ ...rest, maskToken: '', name: this.name });
    if (ragged || (lookup.mode === 'one_hot' && split !== null)) {
      const setting = ragged ? 'ragged' : "the outputMode 'one_hot' and a split";
      throw new OpError(
        'UNIMPLEMENTED',
        `TextVectorization with ${setting} gives ragged outputs, which are not supported`,
      );
    }
    if (outputSequenceLength !== null) {
      requireAtLeast(0, { outputSequenceLength });
      if (lookup.mode !== 'int')
        throw invalidArgument("outputSequenceLength needs the outputMode 'int'");
    }
    const { vocabulary, idfWeights } = lookup.config;
    Object.assign(this.config, { vocabulary, idfWeights });
    this.#lookup = this.addLayer('_lookup_layer', lookup);
  }

  /** @internal */
  override get inputDType(): 'string' {
    return 'string';
  }

  override build(shape: Dims): void {
    this.#lookup.dialect = this.dialect;
    this.#lookup.ensureBuilt(shape);
  }

  call(x: Tensor): Tensor {
    if (this.config.split === null)
      return this.#fitted(this.#lookup.call(wholeTokens(x, this.config)));
    const text = this.#samplesOf(x);
    const dims = dimsOf(text);
    const rows = splitTokens(text, this.config);
    const lookup = this.#lookup;
    const length = lookup.mode === 'int' ? this.config.outputSequenceLength : lookup.depth;
    let matrix: Tensor;
    if (lookup.mode === 'int') {
      const sizes = constant([-1, length ?? -1], { dtype: 'int64' });
      const inputs = [sizes, lookup.find(rows.values), 0n, [rows.rowSplits]];
      matrix = runOp('RaggedTensorToTensor', inputs, { row_partition_types: ['ROW_SPLITS'] });
    } else if (dims.length <= 1) matrix = lookup.encodeRows(rows);
    else throw invalidArgument('It counts the tokens of one string for each sample');
    const whole = () => reshape(matrix, concat([shape(text), expandDims(sizeOf(matrix, 1), 0)], 0));
    return withDims(dims.length === 1 ? matrix : whole(), [...dims, length]);
  }

  /** Makes the vocabulary of the commonest tokens in `data`. */
  adapt<Data extends AdaptData>(data: Data): Adapted<Data> {
    const counts = new TokenCounts();
    const add = (batch: Tensor, isWhole: boolean) => {
      const text = isWhole && batch.rank === 1 ? expandDims(batch, -1) : batch;
      if (this.config.split === null) return counts.add(wholeTokens(text, this.config));
      const { values, rowSplits } = splitTokens(this.#samplesOf(text), this.config);
      counts.add(values, rowSplits.data() as BigInt64Array);
    };
    return adaptTo(data, { dtype: 'string', add, finish: this.#lookup.startAdapting(counts) });
  }

  /** The tokens, in the order of their indices. */
  getVocabulary(options?: GetVocabularyOptions): string[] {
    return this.#lookup.getVocabulary(options);
  }

  /** Replaces the tokens. They may start with the special ones. */
  setVocabulary(...args: Parameters<StringLookup['setVocabulary']>): void {
    this.#lookup.setVocabulary(...args);
  }

  /** The number of tokens, the special ones included. */
  vocabularySize(): number {
    return this.#lookup.vocabularySize();
  }

  override getConfig(): StoredConfig {
    const inner = this.#lookup.getConfig();
    const shared = Object.fromEntries(SHARED_KEYS.map((key) => [key, inner[key]]));
    return { ...super.getConfig(), ...shared };
  }

  /** @internal */
  override loadStored(stored: StoredExtras): void {
    this.#lookup.loadStored(stored);
  }

  /** @internal */
  override assets(): Record<string, Uint8Array> {
    return this.#lookup.assets();
  }

  /** @internal */
  override storedArrays(): Record<string, Tensor> {
    return this.#lookup.storedArrays();
  }

  /** Without the last axis of 1 that a batch of strings may have. */
  #samplesOf(x: Tensor): Tensor {
    const dims = dimsOf(x);
    if (dims.length <= 1) return x;
    if ((dims.at(-1) ?? 1) === 1) return squeeze(x, { axis: -1 });
    throw invalidArgument('To be split, its input must be a vector or have a last axis of 1');
  }

  #fitted(indices: Tensor): Tensor {
    const length = this.config.outputSequenceLength;
    if (length === null) return indices;
    const outer = dimsOf(indices).slice(0, -1);
    const cut = indices.slice(`..., :${length}`);
    const paddings = [...outer.map(() => [0, 0]), [0, sub(length, sizeOf(cut, -1))]];
    return withDims(pad(cut, paddings), [...outer, length]);
  }
}

/** A {@link TextVectorization} layer. */
export const textVectorization = factory(TextVectorization);
