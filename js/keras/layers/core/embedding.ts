import type { DType } from '../../../base/dtype.js';
import { describeValue, invalidArgument } from '../../../base/errors.js';
import { gather } from '../../../ops/gather.js';
import { add, div, mul } from '../../../ops/math-arithmetic.js';
import { tanh } from '../../../ops/math-functions.js';
import { less, notEqual, where } from '../../../ops/math-logic.js';
import { matmul } from '../../../ops/matmul.js';
import { expandDims } from '../../../ops/shape.js';
import { withDefaultGraph } from '../../../values/mode.js';
import type { Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import type { Call, LayerOptions } from '../../engine/layer.js';
import type { Mask } from '../../engine/masks.js';
import { requireCounts } from '../checks.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { matrixProduct, quantizedProduct } from '../quantized/levels.js';
import { Quantizable } from '../quantized/quantizable.js';
import { without } from '../stored-settings.js';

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
export class Embedding<
  Config extends EmbeddingConfig = EmbeddingConfig,
> extends Quantizable<Config> {
  static override readonly className: string = 'Embedding';
  static override readonly defaults = {
    inputDim: undefined,
    outputDim: undefined,
    ...weightDefaults('embeddings', 'uniform'),
    maskZero: false,
  };
  override supportsMasking = this.config.maskZero;
  embeddings!: Variable;
  /** Once it is quantized, what each row's levels are divided by. */
  embeddingsScale: Variable | undefined;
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
    return without(super.upgrade(settings), 'inputLength', 'useOneHotMatmul');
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
    const dims = [inputDim, outputDim];
    if (this.quantization) {
      [this.embeddings, this.embeddingsScale] = this.addLevels('embeddings', dims, [inputDim]);
    } else {
      this.embeddings = addWeightBySettings(this as Embedding, 'embeddings', dims);
    }
    const given = this.#given;
    if (given) withDefaultGraph(null, () => this.setWeights(given));
    this.#given = undefined;
  }

  call(x: Tensor, _call: Call): Tensor {
    let ids = x.dtype === 'int64' ? x : asDType(x, 'int32');
    // Keras 3 counts a negative id from the end.
    if (this.dialect === 'keras3') ids = where(less(ids, 0), add(ids, this.config.inputDim), ids);
    const rowsOf = (table: Variable) => asDType(gather(table, ids), this.computeDType);
    const rows = rowsOf(this.embeddings);
    return this.embeddingsScale ? div(rows, expandDims(rowsOf(this.embeddingsScale), -1)) : rows;
  }

  /** @internal */
  protected quantizeWeights(): void {
    [this.embeddings, this.embeddingsScale] = this.quantizeWeight(
      'embeddings',
      this.embeddings,
      [1],
    );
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

const REVERSE = 'reverse_embeddings';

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
  reverseEmbeddingsScale: Variable | undefined;

  /** @internal */
  override get parameters(): readonly string[] {
    return ['inputs', 'reverse'];
  }

  override build(): void {
    super.build();
    const { inputDim, outputDim, tieWeights, embeddingsInitializer: initializer } = this.config;
    if (tieWeights) return;
    const dims = [outputDim, inputDim];
    [this.reverseEmbeddings, this.reverseEmbeddingsScale] = this.quantization
      ? this.addLevels(REVERSE, dims, [inputDim])
      : [this.addWeight(REVERSE, dims, { initializer })];
  }

  override call(x: Tensor, call: Call): Tensor {
    if (!call.reverse) return super.call(x, call);
    const { logitSoftCap } = this.config;
    const logits = this.#logitsOf(x);
    return logitSoftCap === null ? logits : mul(tanh(div(logits, logitSoftCap)), logitSoftCap);
  }

  override computeMask(x: Tensor, call: Call): Mask {
    return call.reverse ? undefined : super.computeMask(x, call);
  }

  /** @internal */
  protected override quantizeWeights(): void {
    super.quantizeWeights();
    if (!this.reverseEmbeddings) return;
    [this.reverseEmbeddings, this.reverseEmbeddingsScale] = this.quantizeWeight(
      REVERSE,
      this.reverseEmbeddings,
      [0],
    );
  }

  #logitsOf(x: Tensor): Tensor {
    const { tieWeights, reverseDtype } = this.config;
    const table = this.reverseEmbeddings ?? this.embeddings;
    if (this.quantization) {
      const scales = this.reverseEmbeddingsScale ?? this.embeddingsScale!;
      const logits = quantizedProduct(
        matrixProduct(tieWeights),
        x,
        table,
        scales,
        this.quantization,
      );
      return asDType(logits, this.computeDType);
    }
    const kernel = this.valueOfWeight(table);
    const dtype = reverseDtype ?? (x.dtype === kernel.dtype ? x.dtype : this.policy.variableDType);
    return matmul(asDType(x, dtype), asDType(kernel, dtype), { transposeB: tieWeights });
  }
}

/** A {@link ReversibleEmbedding} layer. */
export const reversibleEmbedding = factory(ReversibleEmbedding, 'inputDim', 'outputDim');
