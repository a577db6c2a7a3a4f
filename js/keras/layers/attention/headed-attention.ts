// What MultiHeadAttention and GroupQueryAttention share, which is all but their sizes.

import { invalidArgument } from '../../../base/errors.js';
import { requireSettings } from '../../../base/settings.js';
import { dropout } from '../../../ops/dropout.js';
import { gather } from '../../../ops/gather.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { abs } from '../../../ops/math-functions.js';
import { greaterEqual, less } from '../../../ops/math-logic.js';
import { expandDims } from '../../../ops/shape.js';
import { formatShape, Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { Layer, type Call, type LayerOptions } from '../../engine/layer.js';
import { maskOf } from '../../engine/masks.js';
import type { Dims, Nested } from '../../engine/nested.js';
import type { RegularizerOption } from '../../parts/regularizers.js';
import { knownSize, requireCounts, requireRank } from '../checks.js';
import { EinsumDense } from '../core/einsum-dense.js';
import { KERNEL_AND_BIAS, type KernelAndBias } from '../kernel-and-bias.js';
import { notInKeras3 } from '../not-in-keras3.js';
import { EPSILON, storedPolicyMap, withoutPolicyMap } from '../quantized/quantization.js';
import { without } from '../stored-settings.js';
import { equationsFor, letters, weigh, type Hiding } from './attend.js';
import { allOf, asMask, distances } from './masks.js';

/** The settings of attention with heads. */
export interface HeadedSettings extends KernelAndBias {
  /** The share of the scores to drop in training. */
  dropout: number;
  /** Whether a sigmoid of the query scales what each head gives. */
  useGate: boolean;
  /** A query sees only the keys that are fewer steps away than this. */
  slidingWindow: number | null;
  seed: number | null;
}

export const HEADED_SETTINGS: HeadedSettings = {
  dropout: 0,
  ...KERNEL_AND_BIAS,
  useGate: false,
  slidingWindow: null,
  seed: null,
};

/** @internal */
export interface Heads {
  numQueryHeads: number;
  numKeyHeads: number;
  keyDim: number;
  valueDim: number;
  outputShape: readonly number[];
  /** Of the inputs, counted from the batch. */
  axes: readonly number[];
}

type Part = 'query' | 'key' | 'gate' | 'value' | 'output';

export abstract class HeadedAttention<Config extends HeadedSettings> extends Layer<Config> {
  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    // Keras 2 notes the shapes that it was built for.
    return without(withoutPolicyMap(settings), 'queryShape', 'keyShape', 'valueShape');
  }

  override supportsMasking = true;
  readonly #dense: Partial<Record<Part, EinsumDense>> = {};
  readonly #activityRegularizer: RegularizerOption | undefined;
  #heads!: Heads;

  constructor(options: LayerOptions & Partial<Config>) {
    super(options);
    this.#activityRegularizer = options.activityRegularizer;
  }

  /** @internal */
  protected abstract headsFor(queryShape: Dims): Heads;

  /**
   * The name under which a file has that projection.
   * @internal
   */
  protected attributeOf(part: Part): string {
    return `_${part}_dense`;
  }

  /**
   * The mask of the queries that counts.
   * @internal
   */
  protected queryMaskOf(_query: Tensor, { queryMask, mask }: Call): unknown {
    return queryMask ?? mask;
  }

  override build(query: Dims, shapes: Record<string, unknown>): void {
    const { value, key = value } = shapes as Record<string, Dims>;
    if (!value) throw invalidArgument('It needs a query and a value: apply(query, value)');
    requireRank(query, 3, Infinity);
    for (const shape of [value, key]) requireRank(shape, query.length);
    const differs = (size: number | null, axis: number) =>
      axis > 0 && size !== null && (key[axis] ?? size) !== size;
    if (value.slice(0, -1).some(differs)) {
      const both = `${formatShape(value)} and ${formatShape(key)}`;
      throw invalidArgument(`The value and the key may differ only in their last axis: ${both}`);
    }
    const { dropout, slidingWindow, useGate } = this.config;
    requireSettings('in [0, 1)', { dropout });
    if (slidingWindow !== null) requireCounts({ slidingWindow });
    this.#heads = this.headsFor(query);
    const { numQueryHeads, numKeyHeads, keyDim, valueDim, outputShape } = this.#heads;
    const depthOf = (shape: Dims) => [knownSize(shape, -1)];
    const numFree = query.length - 1;
    this.#addDense('query', numFree, depthOf(query), [numQueryHeads, keyDim]);
    this.#addDense('key', numFree, depthOf(key), [numKeyHeads, keyDim]);
    if (useGate) this.#addDense('gate', numFree, depthOf(query), [numQueryHeads, valueDim]);
    this.#addDense('value', numFree, depthOf(value), [numKeyHeads, valueDim]);
    this.#addDense('output', numFree, [numQueryHeads, valueDim], outputShape);
  }

  call(query: Tensor, call: Call): Nested<Tensor> {
    const { value } = call;
    const key = call.key ?? value;
    if (!(value instanceof Tensor && key instanceof Tensor)) {
      throw invalidArgument('It needs a query and a value, as tensors: apply(query, value)');
    }
    const { axes, keyDim } = this.#heads;
    const { dropout: rate, seed, useGate } = this.config;
    const hiding = this.#hidingFor(query, call);
    const mask = this.#visible(query, value, key, call);
    const { score, mix } = equationsFor(query.rank! + 1, axes);
    const queries = mul(this.#project('query', query), 1 / Math.sqrt(keyDim));
    const weights = weigh(score(queries, this.#shared('key', key)), axes.length, mask, hiding);
    const drops = call.training && rate > 0;
    const kept = drops ? dropout(weights, rate, { seed: seed ?? undefined }) : weights;
    const mixed = mix(kept, this.#shared('value', value));
    const gated = useGate ? mul(mixed, this.#project('gate', query)) : mixed;
    const output = this.#project('output', gated);
    return call.returnAttentionScores ? [output, weights] : output;
  }

  override getConfig(): StoredConfig {
    const config = super.getConfig();
    const quantized = Object.values(this.#dense).filter(({ quantization }) => quantization);
    if (quantized.length === 0) return config;
    if (quantized.some(({ quantization }) => quantization!.epsilon !== EPSILON)) {
      throw notInKeras3(this, 'has projections with a quantizer of their own');
    }
    const names = quantized.map(({ name }) => name);
    return { ...config, dtype: storedPolicyMap(this.name, names, this.policy.name) };
  }

  /** @internal */
  override get parameters(): readonly string[] {
    const masks = ['queryMask', 'valueMask', 'keyMask', 'attentionMask'];
    return [
      'query',
      'value',
      'key',
      ...masks,
      'returnAttentionScores',
      'training',
      'useCausalMask',
    ];
  }

  #addDense(part: Part, numFree: number, from: readonly number[], to: readonly number[]): void {
    const free = letters(numFree);
    const [taken, made] = [letters(from.length, numFree), letters(to.length, numFree + 2)];
    const { useBias, ...settings } = Object.fromEntries(
      Object.entries(this.config).filter(([key]) => key in KERNEL_AND_BIAS),
    );
    const unknown = Array<null>(numFree).fill(null);
    const dense = new EinsumDense({
      ...settings,
      name: part === 'output' ? 'attention_output' : part,
      dtype: this.policy.name,
      equation: `${free}${taken},${taken}${made}->${free}${made}`,
      outputShape: [...unknown.slice(1), ...to],
      biasAxes: useBias ? made : null,
      activation: part === 'gate' ? 'sigmoid' : 'linear',
      // The output's is the layer's own.
      activityRegularizer: part === 'output' ? undefined : this.#activityRegularizer,
    });
    this.#dense[part] = this.addLayer(this.attributeOf(part), dense);
    dense.ensureBuilt([...unknown, ...from]);
  }

  #project(part: Part, x: Tensor): Tensor {
    return this.#dense[part]!.invoke(x) as Tensor;
  }

  /** With each head repeated for the query heads that share it. */
  #shared(part: Part, x: Tensor): Tensor {
    const { numQueryHeads, numKeyHeads } = this.#heads;
    const heads = this.#project(part, x);
    if (numKeyHeads === numQueryHeads) return heads;
    const shared = (_: unknown, head: number) => Math.floor((head * numKeyHeads) / numQueryHeads);
    return gather(heads, Array.from({ length: numQueryHeads }, shared), { axis: 2 });
  }

  #hidingFor(query: Tensor, call: Call): Hiding {
    const clears = this.config.dropout > 0 || !!call.returnAttentionScores || query.rank !== 3;
    if (this.dialect === 'keras3') return clears ? 'clear' : 'replace';
    if (clears && maskOf(query)) this.departure = 'gives a masked query the mean of the values';
    return 'lower';
  }

  #visible(query: Tensor, value: Tensor, key: Tensor, call: Call): Tensor | undefined {
    const along = (axis: number, given: unknown) => {
      const mask = asMask(given);
      return mask && expandDims(mask, axis);
    };
    const [valueMask, keyMask] = [call.valueMask ?? maskOf(value), call.keyMask ?? maskOf(key)];
    const { slidingWindow } = this.config;
    return allOf(
      along(-1, this.queryMaskOf(query, call)),
      along(-2, valueMask),
      (!!call.key || !!call.keyMask) && along(-2, keyMask),
      !!call.useCausalMask && greaterEqual(distances(query, value, 1), 0),
      slidingWindow !== null && less(abs(distances(query, value, 1)), slidingWindow),
      asMask(call.attentionMask),
    );
  }
}
