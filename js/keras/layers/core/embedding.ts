import type { DType } from '../../../base/dtype.js';
import { describeValue, invalidArgument } from '../../../base/errors.js';
import { gather } from '../../../ops/gather.js';
import { add, div, mul } from '../../../ops/math-arithmetic.js';
import { tanh } from '../../../ops/math-functions.js';
import { less, notEqual, where } from '../../../ops/math-logic.js';
import { matmul } from '../../../ops/matmul.js';
import { withDefaultGraph } from '../../../values/mode.js';
import type { Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer, type Call, type LayerOptions } from '../../engine/layer.js';
import type { Mask } from '../../engine/masks.js';
import { requireCounts } from '../checks.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { without, withPlainKernel } from '../stored-settings.js';

/** The settings of an {@link Embedding} layer. */
export interface EmbeddingConfig extends WeightSettings<'embeddings'> {
  /** The number of ids. */
  inputDim: number;
  outputDim: number;
  /** Whether the id 0 is padding, which later layers skip. */
  maskZero: boolean;
  /** The table to start from, alone in an array. It is read when the layer is built. */
  weights?: readonly [Operand];
}

/** Looks up a vector for each id. The gradient of its table is sparse. */
export class Embedding<Config extends EmbeddingConfig = EmbeddingConfig> extends Layer<Config> {
  static override readonly className: string = 'Embedding';
  static override readonly defaults = {
    inputDim: undefined,
    outputDim: undefined,
    ...weightDefaults('embeddings', 'uniform'),
    maskZero: false,
  };
  override supportsMasking = this.config.maskZero;
  embeddings!: Variable;
  #given: EmbeddingConfig['weights'];

  constructor({ weights, ...options }: LayerOptions & Partial<Config> = {}) {
    super(options as LayerOptions & Partial<Config>);
    if (weights !== undefined && !(Array.isArray(weights) && weights.length === 1)) {
      throw invalidArgument(`weights must be [table], but is ${describeValue(weights)}`);
    }
    this.#given = weights;
  }

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    return without(withPlainKernel(settings), 'inputLength', 'useOneHotMatmul');
  }

  /** @internal */
  override get stepsRank(): number {
    return 2;
  }

  /** @internal */
  override get castsInputs(): boolean {
    return false;
  }

  override build(): void {
    const { inputDim, outputDim } = this.config;
    requireCounts({ inputDim, outputDim });
    this.embeddings = addWeightBySettings(this as Embedding, 'embeddings', [inputDim, outputDim]);
    const given = this.#given;
    if (given) withDefaultGraph(null, () => this.setWeights(given));
    this.#given = undefined;
  }

  call(x: Tensor, _call: Call): Tensor {
    let ids = x.dtype === 'int64' ? x : asDType(x, 'int32');
    // Keras 3 counts a negative id from the end.
    if (this.dialect === 'keras3') ids = where(less(ids, 0), add(ids, this.config.inputDim), ids);
    return asDType(gather(this.embeddings, ids), this.computeDType);
  }

  override computeMask(x: Tensor, _call: Call): Mask {
    return this.config.maskZero ? notEqual(x, 0) : undefined;
  }
}

/** An {@link Embedding} layer. */
export const embedding = factory(Embedding<EmbeddingConfig>, 'inputDim', 'outputDim');

/** The settings of a {@link ReversibleEmbedding} layer. */
export interface ReversibleEmbeddingConfig extends EmbeddingConfig {
  /** Whether the way back uses the same table. */
  tieWeights: boolean;
  reverseDtype: DType | null;
  /** Bounds the logits, by `tanh`. */
  logitSoftCap: number | null;
}

/** An embedding that, when applied with `{ reverse: true }`, gives each id's logit for a vector. */
export class ReversibleEmbedding extends Embedding<ReversibleEmbeddingConfig> {
  static override readonly className = 'ReversibleEmbedding';
  static override readonly defaults = {
    ...Embedding.defaults,
    tieWeights: true,
    reverseDtype: null,
    logitSoftCap: null,
  };
  reverseEmbeddings: Variable | undefined;

  /** @internal */
  override get parameters(): readonly string[] {
    return ['inputs', 'reverse'];
  }

  override build(): void {
    super.build();
    const { inputDim, outputDim, tieWeights, embeddingsInitializer: initializer } = this.config;
    if (tieWeights) return;
    this.reverseEmbeddings = this.addWeight('reverse_embeddings', [outputDim, inputDim], {
      initializer,
    });
  }

  override call(x: Tensor, call: Call): Tensor {
    if (!call.reverse) return super.call(x, call);
    const { tieWeights, reverseDtype, logitSoftCap } = this.config;
    const kernel = this.valueOfWeight(this.reverseEmbeddings ?? this.embeddings);
    const dtype = reverseDtype ?? (x.dtype === kernel.dtype ? x.dtype : this.policy.variableDType);
    const logits = matmul(asDType(x, dtype), asDType(kernel, dtype), { transposeB: tieWeights });
    return logitSoftCap === null ? logits : mul(tanh(div(logits, logitSoftCap)), logitSoftCap);
  }

  override computeMask(x: Tensor, call: Call): Mask {
    return call.reverse ? undefined : super.computeMask(x, call);
  }
}

/** A {@link ReversibleEmbedding} layer. */
export const reversibleEmbedding = factory(ReversibleEmbedding, 'inputDim', 'outputDim');
