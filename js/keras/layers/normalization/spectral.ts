import { truncatedNormal } from '../../../variables/initializers.js';
import { stopGradient } from '../../../autodiff/custom-gradient.js';
import { describeValue, invalidArgument } from '../../../base/errors.js';
import { div, mul } from '../../../ops/math-arithmetic.js';
import { equal, where } from '../../../ops/math-logic.js';
import { matmul } from '../../../ops/matmul.js';
import { l2Normalize } from '../../../ops/normalization.js';
import { reduceAll, reduceSum } from '../../../ops/reductions.js';
import { reshape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import { factory } from '../../engine/factory.js';
import { Layer, type Call, type LayerOptions } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { isFloat } from '../../engine/policy.js';
import { requireCounts } from '../checks.js';
import { asDType } from '../precision.js';

/** The settings of a {@link SpectralNormalization} layer. */
export interface SpectralNormalizationConfig {
  /** One with a `kernel` or with `embeddings`. */
  layer: Layer;
  /** The number of steps by which each call refines the estimate. */
  powerIterations: number;
}

const unit = (vector: Tensor) => l2Normalize(vector, { epsilon: 1e-14 });

/** Applies a layer. In training, it first divides that layer's kernel by its largest singular value. */
export class SpectralNormalization extends Layer<SpectralNormalizationConfig> {
  static override readonly className = 'SpectralNormalization';
  static override readonly defaults = { layer: undefined, powerIterations: 1 };
  readonly layer: Layer;
  #kernel!: Variable;
  #vectorU!: Variable;

  constructor(options: LayerOptions & Partial<SpectralNormalizationConfig>) {
    super(options);
    const { layer, powerIterations } = this.config;
    requireCounts({ powerIterations });
    if (!(layer instanceof Layer)) {
      throw invalidArgument(
        `SpectralNormalization wraps a layer, but is given ${describeValue(layer)}`,
      );
    }
    this.layer = this.addLayer('layer', layer);
  }

  /**
   * Keras's wrapper holds the kernel too.
   * @internal
   */
  override get archivedWeights(): Variable[] {
    return this.built ? [this.#kernel, this.#vectorU] : [];
  }

  override build(shape: Dims): void {
    this.layer.ensureBuilt(shape);
    const { kernel, embeddings } = this.layer as { kernel?: Variable; embeddings?: Variable };
    if (!kernel && !embeddings) {
      throw invalidArgument(`The layer '${this.layer.name}' has neither a kernel nor embeddings`);
    }
    this.#kernel = (kernel ?? embeddings)!;
    this.#vectorU = this.addWeight('vector_u', [1, this.#kernel.shape!.at(-1)!], {
      initializer: truncatedNormal({ stddev: 0.02 }),
      trainable: false,
      dtype: this.#kernel.dtype,
    });
  }

  call(x: Tensor, { training }: Call): Tensor {
    if (training) this.#normalizeKernel();
    const y = this.layer.invoke(x) as Tensor;
    return isFloat(x.dtype) ? asDType(y, x.dtype) : y;
  }

  #normalizeKernel(): void {
    const kernel = stopGradient(this.#kernel);
    const matrix = reshape(kernel, [-1, this.#vectorU.size!]);
    const before = this.#vectorU.read();
    let [u, image] = [before, before];
    for (let i = 0; i < this.config.powerIterations; i++) {
      image = matmul(unit(matmul(u, matrix, { transposeB: true })), matrix);
      u = unit(image);
    }
    const isZero = reduceAll(equal(kernel, 0));
    this.#vectorU.assign(where(isZero, before, u));
    this.#kernel.assign(div(kernel, where(isZero, 1, reduceSum(mul(image, u)))));
  }
}

/** A {@link SpectralNormalization} layer. */
export const spectralNormalization = factory(SpectralNormalization, 'layer');
