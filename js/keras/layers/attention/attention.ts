// Attention without heads or projections: Luong's and Bahdanau's.

import { describeValue, invalidArgument } from '../../../base/errors.js';
import { requireSettings } from '../../../base/settings.js';
import { softmax } from '../../../ops/activations.js';
import { dropout } from '../../../ops/dropout.js';
import { add, mul } from '../../../ops/math-arithmetic.js';
import { cast, tanh } from '../../../ops/math-functions.js';
import { greaterEqual, logicalNot, where } from '../../../ops/math-logic.js';
import { matmul } from '../../../ops/matmul.js';
import { reduceSum } from '../../../ops/reductions.js';
import { expandDims } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer, type Call, type CallOptions } from '../../engine/layer.js';
import type { Mask } from '../../engine/masks.js';
import type { Dims, Nested } from '../../engine/nested.js';
import { knownSize, requireRank } from '../checks.js';
import { without } from '../stored-settings.js';
import { allOf, asMask, distances } from './masks.js';

/** The settings of `AdditiveAttention`. */
export interface AdditiveAttentionConfig {
  /** Whether a weight scales the scores. */
  useScale: boolean;
  /** The share of the scores to drop in training. */
  dropout: number;
  seed: number | null;
  /** Whether every call has `useCausalMask`. */
  causal: boolean;
}

const SETTINGS = { dropout: 0, seed: null, causal: false };

function checkInputs(shapes: (Dims | null)[]): void {
  if (shapes.length !== 2 && shapes.length !== 3) {
    throw invalidArgument('It takes one array, [query, value] or [query, value, key]');
  }
  for (const shape of shapes) requireRank(shape, 2, Infinity);
}

/** The sum of every query and every key. */
const pairSums = (query: Tensor, key: Tensor) => add(expandDims(query, -2), expandDims(key, -3));

abstract class ScoredAttention<Config extends AdditiveAttentionConfig> extends Layer<Config> {
  override supportsMasking = true;
  scale: Variable | undefined;

  /** Makes the weights for inputs of that shape. */
  override build(shapes: Dims[]): void {
    checkInputs(shapes);
    requireSettings('in [0, 1)', { dropout: this.config.dropout });
  }

  call(inputs: Tensor[], call: Call): Nested<Tensor> {
    checkInputs(inputs.map(({ shape }) => shape as Dims));
    const [query, value, key = value] = inputs;
    const [queryMask, valueMask] = this.#masksIn(call);
    const visible = allOf(
      valueMask && expandDims(valueMask, -2),
      !!call.useCausalMask && greaterEqual(distances(query, key, -2), 0),
    );
    let scores = this.score(query, key);
    if (visible) {
      const penalty = scores.dtype === 'float16' ? -65504 : -1e9;
      scores = add(scores, mul(cast(logicalNot(visible), scores.dtype), penalty));
    }
    let weights = softmax(scores);
    const { dropout: rate, seed } = this.config;
    if (call.training && rate > 0) weights = dropout(weights, rate, { seed: seed ?? undefined });
    const mixed = matmul(weights, value);
    const output = queryMask ? where(expandDims(queryMask, -1), mixed, 0) : mixed;
    return call.returnAttentionScores ? [output, weights] : output;
  }

  override computeMask(_: Tensor[], call: Call): Mask {
    return this.#masksIn(call)[0];
  }

  override getConfig(): StoredConfig {
    return without(super.getConfig(), 'causal');
  }

  /** @internal */
  override get takes(): 'list' {
    return 'list';
  }

  /** @internal */
  override get parameters(): readonly string[] {
    return ['inputs', 'mask', 'training', 'returnAttentionScores', 'useCausalMask'];
  }

  /**
   * Keras 3 knows `causal` only as an option of each call.
   * @internal
   */
  override invoke(given: unknown, options: CallOptions = {}): unknown {
    return super.invoke(given, this.config.causal ? { ...options, useCausalMask: true } : options);
  }

  /** @internal */
  protected abstract score(query: Tensor, key: Tensor): Tensor;

  /** @internal */
  protected scaled(x: Tensor): Tensor {
    return this.scale ? mul(x, this.valueOfWeight(this.scale)) : x;
  }

  #masksIn({ mask = [] }: Call): (Tensor | undefined)[] {
    if (Array.isArray(mask)) return mask.map(asMask);
    throw invalidArgument('Its mask must be an array, [queryMask, valueMask]');
  }
}

/** The settings of `Attention`. */
export interface AttentionConfig extends AdditiveAttentionConfig {
  /** A query's score for a key is their dot product, or the sum of `tanh(query + key)`. */
  scoreMode: 'dot' | 'concat';
}

/**
 * Dot-product attention of `[query, value]` or `[query, value, key]`. A call may be given
 * `useCausalMask` and `returnAttentionScores`.
 */
export class Attention extends ScoredAttention<AttentionConfig> {
  static override readonly className = 'Attention';
  static override readonly defaults = { useScale: false, scoreMode: 'dot', ...SETTINGS };
  concatScoreWeight: Variable | undefined;

  /** Makes the weights for inputs of that shape. */
  override build(shapes: Dims[]): void {
    super.build(shapes);
    const { useScale, scoreMode } = this.config;
    if (scoreMode !== 'dot' && scoreMode !== 'concat') {
      throw invalidArgument(`scoreMode must be dot or concat, but is ${describeValue(scoreMode)}`);
    }
    const addOne = (name: string) => this.addWeight(name, [], { initializer: 'ones' });
    if (useScale) this.scale = addOne('scale');
    if (scoreMode === 'concat') this.concatScoreWeight = addOne('concat_score_weight');
  }

  /** @internal */
  protected score(query: Tensor, key: Tensor): Tensor {
    if (!this.concatScoreWeight) return this.scaled(matmul(query, key, { transposeB: true }));
    const sums = reduceSum(tanh(this.scaled(pairSums(query, key))), { axis: -1 });
    return mul(sums, this.valueOfWeight(this.concatScoreWeight));
  }
}

/** Like {@link Attention}, with the sum of `scale * tanh(query + key)` as the score. */
export class AdditiveAttention extends ScoredAttention<AdditiveAttentionConfig> {
  static override readonly className = 'AdditiveAttention';
  static override readonly defaults = { useScale: true, ...SETTINGS };

  /** Makes the weights for inputs of that shape. */
  override build(shapes: Dims[]): void {
    super.build(shapes);
    if (this.config.useScale) this.scale = this.addWeight('scale', [knownSize(shapes[0], -1)]);
  }

  /** @internal */
  protected score(query: Tensor, key: Tensor): Tensor {
    return reduceSum(this.scaled(tanh(pairSums(query, key))), { axis: -1 });
  }
}

/** An {@link Attention} layer. */
export const attention = factory(Attention);

/** An {@link AdditiveAttention} layer. */
export const additiveAttention = factory(AdditiveAttention);
