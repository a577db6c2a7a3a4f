import { describeValue, invalidArgument } from '../../../base/errors.js';
import { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import type { Call, CallOptions } from '../../engine/layer.js';
import { dropMask, maskOf } from '../../engine/masks.js';
import { instancesIn, type Dims, type Nested } from '../../engine/nested.js';
import { currentScope } from '../../engine/scopes.js';
import { knownSize, requireCounts } from '../checks.js';
import {
  HEADED_SETTINGS,
  HeadedAttention,
  type HeadedSettings,
  type Heads,
} from './headed-attention.js';
import { withMaskedCopies } from './masked-copy.js';

/** The settings of `MultiHeadAttention`. */
export interface MultiHeadAttentionConfig extends HeadedSettings {
  numHeads: number;
  /** The size of each head's queries and keys. */
  keyDim: number;
  /** That of its values. By default, `keyDim`. */
  valueDim: number | null;
  /** What takes the place of the query's last axis. By default, the same size. */
  outputShape: number | readonly number[] | null;
  /** By default, all but the first and the last. */
  attentionAxes: number | readonly number[] | null;
}

/**
 * A transformer's attention: `apply(query, value, key?, options?)`. The options are `attentionMask`,
 * `queryMask`, `valueMask`, `keyMask`, `useCausalMask` and `returnAttentionScores`.
 */
export class MultiHeadAttention extends HeadedAttention<MultiHeadAttentionConfig> {
  static override readonly className = 'MultiHeadAttention';
  static override readonly defaults = {
    numHeads: undefined,
    keyDim: undefined,
    valueDim: null,
    outputShape: null,
    attentionAxes: null,
    ...HEADED_SETTINGS,
  };
  readonly #isFromFile = currentScope().isLoading;

  /** Computes the outputs. */
  override call(query: Tensor, call: Call): Nested<Tensor> {
    const outputs = super.call(query, call);
    if (this.dropsMasks) instancesIn(Tensor, [query, call.value, call.key]).forEach(dropMask);
    return outputs;
  }

  /** @internal */
  override invoke(given: unknown, options: CallOptions = {}): unknown {
    if (this.dropsMasks) return super.invoke(given, options);
    const [query, value, key] = withMaskedCopies([given, options.value, options.key], this);
    return super.invoke(query, { ...options, value, ...(key ? { key } : {}) });
  }

  /** @internal */
  protected headsFor(query: Dims): Heads {
    const { numHeads, keyDim, attentionAxes } = this.config;
    const valueDim = this.config.valueDim ?? keyDim;
    requireCounts({ numHeads, keyDim, valueDim });
    const outputShape = [this.config.outputShape ?? knownSize(query, -1)].flat();
    for (const size of outputShape) requireCounts({ 'A size in outputShape': size });
    const rank = query.length;
    const given = [attentionAxes ?? [...query.keys()].slice(1, -1)].flat();
    const axes = given.map((axis) => (axis < 0 ? axis + rank : axis));
    const isAxis = (axis: number) => Number.isInteger(axis) && axis >= 0 && axis < rank;
    if (axes.length === 0 || !axes.every(isAxis) || new Set(axes).size < axes.length) {
      throw invalidArgument(
        `attentionAxes must be distinct axes of the query, but is ${describeValue(attentionAxes)}`,
      );
    }
    return { numQueryHeads: numHeads, numKeyHeads: numHeads, keyDim, valueDim, outputShape, axes };
  }

  /** @internal */
  protected override attributeOf(part: string): string {
    return part === 'gate' ? '_gate_dense' : `${part}_dense`;
  }

  /**
   * Keras 3 goes by the mask that came with the query, whatever a call names.
   * @internal
   */
  protected override queryMaskOf(query: Tensor, call: Call): unknown {
    const mask = this.dropsMasks ? maskOf(query) : super.queryMaskOf(query, call);
    if (mask !== maskOf(query)) this.departure = 'is given a mask for its query';
    return mask;
  }

  /**
   * Keras 3's layer does, and its files have been trained that way.
   * @internal
   */
  override get dropsMasks(): boolean {
    return this.#isFromFile && this.dialect === 'keras3';
  }
}

/** A {@link MultiHeadAttention} layer. */
export const multiHeadAttention = factory(MultiHeadAttention, 'numHeads', 'keyDim');
