// How a lookup layer comes by its vocabulary: from its settings, a file, or data; and how it saves it.

import { describeValue, invalidArgument, OpError } from '../../../../base/errors.js';
import { checkOptions } from '../../../../base/options.js';
import { tensor } from '../../../../ops/creation.js';
import { eagerly } from '../../../../values/lifetime.js';
import { isTensorLike, toTensor, type TensorLike } from '../../../../values/operand.js';
import type { Tensor } from '../../../../values/tensor.js';
import type { StoredConfig, StoredExtras } from '../../../engine/config.js';
import type { LayerOptions } from '../../../engine/layer.js';
import { currentScope } from '../../../engine/scopes.js';
import { requireAtLeast } from '../../checks.js';
import { notInKeras3 } from '../../not-in-keras3.js';
import { EncodingLayer, type EncodingConfig } from '../categorical/encoding-layer.js';
import { requireListable } from '../settings.js';
import type { TokenCounts } from './token-counts.js';
import {
  elementOf,
  isUtf8,
  plainToken,
  tokensOfTensor,
  toToken,
  type Token,
  type TokenDType,
} from './tokens.js';
import { fitsFile, readVocabulary, VOCABULARY_FILE, writeVocabulary } from './vocabulary-file.js';
import {
  learnVocabulary,
  vocabularyOf,
  type Vocabulary,
  type VocabularyRules,
} from './vocabulary.js';

/** An array, a typed array or a vector. */
export type ListOf<Item> = ArrayLike<Item> | TensorLike;

/** The settings of the layers that have a vocabulary. */
export interface VocabularyConfig<Item> extends EncodingConfig {
  /** The most that the vocabulary may have, the special tokens included. */
  maxTokens: number | null;
  /** Whether encoded outputs have `maxTokens` columns, however few the tokens. */
  padToMaxTokens: boolean;
  /** In place of `adapt`. Never the name of a file. */
  vocabulary: ListOf<Item> | null;
  /** For `'tf_idf'`, one for each of `vocabulary`. */
  idfWeights: ListOf<number> | null;
  /** What a file records, so that the outputs have a shape before the tokens are read. */
  vocabularySize: number | null;
}

/** The tokens that come before the vocabulary. */
export interface SpecialTokens<Item> {
  /** Unknown tokens are spread over this many indices. With none, they are an error. */
  numOovIndices: number;
  /** It has index 0, and is left out of encoded outputs. */
  maskToken: Exclude<Item, Uint8Array> | null;
  oovToken: Exclude<Item, Uint8Array> | null;
  /** Whether it maps indices to tokens. */
  invert: boolean;
}

function itemsOf<T>(list: unknown, what: string, ofTensor: (x: Tensor) => T[]): T[] {
  if (isTensorLike(list)) return eagerly(() => ofTensor(toTensor(list, undefined, what)));
  if (Array.isArray(list) || ArrayBuffer.isView(list)) return Array.from(list as ArrayLike<T>);
  throw invalidArgument(`${what} must be an array, but is ${describeValue(list)}`);
}

const numbersOf = (x: Tensor) => Array.from(x.data() as Float32Array);

/** A layer that holds a vocabulary. */
export abstract class VocabularyLayer<
  Item,
  Config extends VocabularyConfig<Item> & SpecialTokens<Item>,
> extends EncodingLayer<Config> {
  /** @internal */
  protected readonly rules: VocabularyRules;
  /** @internal */
  protected vocabulary: Vocabulary | undefined;

  /** @internal */
  constructor(
    options: (LayerOptions & Partial<Config>) | undefined,
    /** @internal */
    protected readonly tokenDType: TokenDType,
  ) {
    super(options);
    const { maxTokens, numOovIndices, invert, vocabulary, idfWeights } = this.config;
    requireAtLeast(0, { numOovIndices });
    requireListable('numOovIndices', numOovIndices);
    if (maxTokens !== null) requireAtLeast(2, { maxTokens });
    else if (this.#isPadded) throw invalidArgument('padToMaxTokens needs maxTokens');
    if (invert && this.mode !== 'int') throw invalidArgument("invert needs the outputMode 'int'");
    const [maskToken, oovToken] = this.#tokensOf([this.config.maskToken, this.config.oovToken]);
    const masks = maskToken !== null && this.mode === 'int' ? [maskToken] : [];
    const special = [...masks, ...Array<Token | null>(numOovIndices).fill(oovToken)];
    const isWeighted = this.mode === 'tf_idf';
    this.rules = { special, maskToken, oovToken, maxTokens, invert, isWeighted };
    // A file may name where its vocabulary once was, and hold the tokens too.
    const awaitsFile = typeof vocabulary === 'string' && currentScope().isLoading;
    if (vocabulary === null || awaitsFile) return;
    this.setVocabulary(vocabulary, { idfWeights });
    // Copies, since the caller may dispose of a tensor.
    Object.assign(this.config, this.#plainVocabulary);
  }

  /** The number of tokens, the special ones included. */
  vocabularySize(): number {
    return this.rules.special.length + (this.vocabulary?.tokens.length ?? 0);
  }

  /** Replaces the tokens. They may start with the special ones. */
  setVocabulary(
    vocabulary: ListOf<Item>,
    options: { idfWeights?: ListOf<number> | null } = {},
  ): void {
    const { idfWeights } = checkOptions('setVocabulary()', options, 'idfWeights');
    const items = itemsOf<unknown>(vocabulary, 'A vocabulary', (x) =>
      tokensOfTensor(x).map(elementOf),
    );
    if (items.length === 0) throw invalidArgument('A vocabulary cannot be empty');
    const weights = idfWeights ? itemsOf(idfWeights, 'idfWeights', numbersOf) : undefined;
    this.#install(vocabularyOf(this.#tokensOf(items), weights, this.rules));
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    const inline = this.#isInline ? this.#plainVocabulary : undefined;
    if (inline && !this.#isText)
      throw notInKeras3(this, 'has both line ends and invalid UTF-8 among its tokens');
    return {
      ...super.getConfig(),
      pad_to_max_tokens: this.#isPadded,
      vocabulary: inline?.vocabulary ?? null,
      idf_weights: inline?.idfWeights ?? null,
      vocabulary_size: this.vocabulary ? this.vocabularySize() : null,
    };
  }

  /** @internal */
  override loadStored(stored: StoredExtras): void {
    const { vocabulary: path, vocabularySize: size } = this.config;
    const { special, isWeighted } = this.rules;
    const array = isWeighted ? stored.array('idf_weights') : undefined;
    if (this.vocabulary) return;
    const file = stored.asset(VOCABULARY_FILE);
    if (!file && path === null && (size ?? 0) <= special.length) return;
    try {
      if (!file) {
        const hint =
          path === null
            ? 'An .h5 file cannot hold an adapted one'
            : 'It names another file, which is never read';
        throw new OpError('NOT_FOUND', `The file does not have it. ${hint}`);
      }
      const tokens = readVocabulary(file, this.tokenDType, special, size);
      if (tokens.length <= special.length) return;
      const weights = array && eagerly(() => numbersOf(array.read('float32')));
      this.#install(vocabularyOf(tokens, weights?.slice(0, tokens.length), this.rules));
    } catch (cause) {
      if (!(cause instanceof OpError)) throw cause;
      const message = `Cannot read the vocabulary of the layer '${this.name}': ${cause.message}`;
      throw new OpError(cause.code, message, { cause });
    }
  }

  /** @internal */
  override get roleInH5(): string | undefined {
    return this.rules.isWeighted ? 'Variable' : undefined;
  }

  /** @internal */
  override assets(): Record<string, Uint8Array> {
    return this.#isInline ? {} : { [VOCABULARY_FILE]: writeVocabulary(this.tokensFrom(0)) };
  }

  /** @internal */
  override storedArrays(): Record<string, Tensor> {
    return this.rules.isWeighted ? { idf_weights: this.paddedWeights() } : {};
  }

  /**
   * Throws unless it may be adapted, and returns what finishes that.
   * @internal
   */
  startAdapting(counts: TokenCounts): () => void {
    if (this.config.vocabulary !== null) this.refuseAdapting('since it was given a vocabulary');
    return () => this.#install(learnVocabulary(counts, this.rules));
  }

  /**
   * The number of columns of encoded outputs.
   * @internal
   */
  get depth(): number {
    if (this.#isPadded) return this.config.maxTokens!;
    const size = this.vocabulary ? this.vocabularySize() : this.config.vocabularySize;
    if (size !== null) return size;
    throw new OpError(
      'FAILED_PRECONDITION',
      'Its output has no size until it has a vocabulary. Call adapt() first, or set padToMaxTokens',
    );
  }

  /** @internal */
  protected paddedWeights(): Tensor {
    const weights = new Float32Array(this.depth);
    weights.set(this.vocabulary?.idfWeights ?? []);
    return tensor(weights);
  }

  /** @internal */
  protected tokensFrom(index: number): (Token | null)[] {
    return [...this.rules.special, ...(this.vocabulary?.tokens ?? [])].slice(index);
  }

  get #isPadded(): boolean {
    return this.config.padToMaxTokens && this.mode !== 'int';
  }

  /** The settings hold the tokens if they were given, and where Keras would misread a file of them. */
  get #isInline(): boolean {
    if (!this.vocabulary) return false;
    const isGiven = this.config.vocabulary !== null && typeof this.config.vocabulary !== 'string';
    const needsSettings = isGiven || (this.#isPadded && this.rules.isWeighted);
    return (needsSettings && this.#isText) || !fitsFile(this.tokensFrom(0));
  }

  /** The special tokens are left out, unless they have weights. */
  get #plainVocabulary() {
    const tokens = this.tokensFrom(this.rules.isWeighted ? 0 : this.rules.special.length);
    const vocabulary = tokens.map((token) => plainToken(token));
    return { vocabulary, idfWeights: this.vocabulary!.idfWeights ?? null };
  }

  get #isText(): boolean {
    return this.tokensFrom(0).every((token) => typeof token !== 'string' || isUtf8(token));
  }

  #tokensOf(items: readonly unknown[]): (Token | null)[] {
    return items.map((item) => (item === null ? null : toToken(item, this.tokenDType)));
  }

  #install(vocabulary: Vocabulary): void {
    const size = this.rules.special.length + vocabulary.tokens.length;
    if (this.built && this.mode !== 'int' && !this.#isPadded && size !== this.depth) {
      throw new OpError(
        'FAILED_PRECONDITION',
        `The layer '${this.name}' already gives ${this.depth} columns, so it cannot take ` +
          `${size} tokens. Set padToMaxTokens to let their number change`,
      );
    }
    this.vocabulary = vocabulary;
    this.markChanged();
  }
}
