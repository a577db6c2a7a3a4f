import { checkOptions } from '../../../base/options.js';
import { invalidArgument } from '../../../base/errors.js';
import { requireSettings } from '../../../base/settings.js';
import { relu } from '../../../ops/activations.js';
import { ones, zeros } from '../../../ops/creation.js';
import { add, div, maximum, mul, sub } from '../../../ops/math-arithmetic.js';
import { cast, negative, rsqrt, sqrt, square } from '../../../ops/math-functions.js';
import { moments } from '../../../ops/normalization.js';
import { reduceProd } from '../../../ops/reductions.js';
import { expandDims } from '../../../ops/shape.js';
import { applyOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import type { Call } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { getInitializer, type InitializerOption } from '../../parts/initializers.js';
import { axesIn, knownSize } from '../checks.js';
import { notInKeras3 } from '../not-in-keras3.js';
import { asDType, widened } from '../precision.js';
import { indicesTo, sizesOf } from '../shapes.js';
import { without } from '../stored-settings.js';
import {
  alignedWith,
  maskedMoments,
  Normalizing,
  SCALE_AND_CENTER,
  type ScaleAndCenter,
} from './normalizing.js';
import { corrections, updateAverage, type RenormClipping } from './renorm.js';

/** The settings of a {@link BatchNormalization} layer. */
export interface BatchNormalizationConfig extends ScaleAndCenter {
  /** That of the features. Only Keras 2 takes several. */
  axis: number | readonly number[];
  /** The share of the running statistics that a batch leaves. */
  momentum: number;
  movingMeanInitializer: InitializerOption;
  movingVarianceInitializer: InitializerOption;
  /** Whether a batch's statistics are corrected towards running ones. */
  renorm: boolean;
  renormClipping: RenormClipping | null;
  renormMomentum: number;
  /** For several devices, so it makes no difference here. */
  synchronized: boolean;
}

/**
 * Normalizes each feature: in training by the batch's statistics, and otherwise, or when it is
 * frozen, by their running averages.
 */
export class BatchNormalization extends Normalizing<BatchNormalizationConfig> {
  static override readonly className = 'BatchNormalization';
  static override readonly defaults = {
    axis: -1,
    momentum: 0.99,
    ...SCALE_AND_CENTER,
    movingMeanInitializer: 'zeros',
    movingVarianceInitializer: 'ones',
    renorm: false,
    renormClipping: null,
    renormMomentum: 0.99,
    synchronized: false,
  };
  movingMean!: Variable;
  movingVariance!: Variable;
  #renorm: Record<'movingStddev' | 'mean' | 'stddev', Variable> | undefined;

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    return without(settings, 'fused');
  }

  override build(inputShape: Dims): void {
    const { momentum, renorm, renormMomentum, renormClipping } = this.config;
    requireSettings('a finite number', { momentum, renormMomentum });
    checkOptions('renormClipping', renormClipping ?? {}, 'rmin', 'rmax', 'dmax');
    const axes = axesIn(inputShape, this.config.axis);
    const shape =
      axes.length === 1
        ? [knownSize(inputShape, axes[0])]
        : inputShape.map((_, axis) => (axes.includes(axis) ? knownSize(inputShape, axis) : 1));
    this.addScaleAndCenter(shape);
    const { movingMeanInitializer: firstMean, movingVarianceInitializer: firstVariance } =
      this.config;
    const statistic = (name: string, initializer: InitializerOption) =>
      this.addWeight(name, shape, { initializer, trainable: false });
    this.movingMean = statistic('moving_mean', firstMean);
    this.movingVariance = statistic('moving_variance', firstVariance);
    if (!renorm) return;
    const firstStddev: InitializerOption = (...args) =>
      sqrt(getInitializer(firstVariance)(...args));
    this.#renorm = {
      movingStddev: statistic('moving_stddev', firstStddev),
      mean: statistic('renorm_mean', firstMean),
      stddev: statistic('renorm_stddev', firstStddev),
    };
  }

  call(input: Tensor, { training, mask }: Call): Tensor {
    const x = widened(input);
    const axes = axesIn(x.shape, this.config.axis);
    const valueOf = (weight: Variable) => alignedWith(x, axes, weight);
    const y =
      training && this.trainable
        ? this.#byBatch(x, axes, mask as Tensor | undefined, valueOf)
        : this.#byAverages(x, valueOf);
    return asDType(y, this.computeDType);
  }

  override getConfig(): StoredConfig {
    const axes = [this.config.axis].flat();
    if (axes.length > 1) throw notInKeras3(this, 'keeps statistics along several axes');
    return { ...super.getConfig(), axis: axes[0] };
  }

  /** One product and one sum, which the planner folds into a kernel before them. */
  #byAverages(x: Tensor, valueOf: (weight: Variable) => Tensor): Tensor {
    const inverse = rsqrt(add(valueOf(this.movingVariance), this.config.epsilon));
    const factor = this.gamma ? mul(inverse, valueOf(this.gamma)) : inverse;
    const shift = mul(valueOf(this.movingMean), factor);
    return add(mul(x, factor), this.beta ? sub(valueOf(this.beta), shift) : negative(shift));
  }

  /** One op, which is quicker, and whose gradient is too. */
  #imagesByBatch(x: Tensor, valueOf: (weight: Variable) => Tensor): Tensor {
    const { momentum, epsilon } = this.config;
    const features = [this.movingMean.size!];
    const scale = this.gamma ? valueOf(this.gamma) : ones(features);
    const offset = this.beta ? valueOf(this.beta) : zeros(features);
    const attrs = { epsilon, is_training: true };
    const [y, mean, unbiased] = applyOp('FusedBatchNormV3', [x, scale, offset, [], []], attrs);
    const count = cast(reduceProd(sizesOf(x).slice(0, -1)), 'float32');
    updateAverage(this.movingMean, mean, momentum);
    updateAverage(this.movingVariance, mul(unbiased, div(sub(count, 1), count)), momentum);
    return y;
  }

  #byBatch(
    x: Tensor,
    axes: number[],
    mask: Tensor | undefined,
    valueOf: (weight: Variable) => Tensor,
  ): Tensor {
    const { momentum, epsilon, renormMomentum, renormClipping } = this.config;
    const axis = indicesTo(x.rank!).filter((each) => !axes.includes(each));
    if (mask && mask.rank !== x.rank! - 1) {
      throw invalidArgument("Its mask must have all the input's axes but the last");
    }
    const renorm = this.#renorm;
    if (!mask && !renorm && x.dtype === 'float32' && x.rank === 4 && String(axes) === '3') {
      return this.#imagesByBatch(x, valueOf);
    }
    const batch = mask
      ? maskedMoments(x, expandDims(asDType(mask, 'bool'), -1), axis)
      : moments(x, { axis, keepDims: true });
    const { mean, variance } = batch;
    updateAverage(this.movingMean, mean, momentum);
    if (!renorm) {
      updateAverage(this.movingVariance, variance, momentum);
      return this.normalize(x, batch, valueOf);
    }
    const stddev = sqrt(add(variance, epsilon));
    const running = {
      mean: valueOf(renorm.mean),
      stddev: maximum(valueOf(renorm.stddev), Math.sqrt(epsilon)),
    };
    const { r, d } = corrections({ mean, stddev }, running, renormClipping ?? {});
    updateAverage(renorm.mean, mean, renormMomentum);
    updateAverage(renorm.stddev, stddev, renormMomentum);
    const movingStddev = updateAverage(renorm.movingStddev, stddev, momentum);
    this.movingVariance.assign(relu(sub(square(movingStddev), epsilon)));
    const corrected = add(mul(div(sub(x, mean), stddev), r), d);
    const scaled = this.gamma ? mul(corrected, valueOf(this.gamma)) : corrected;
    return this.beta ? add(scaled, valueOf(this.beta)) : scaled;
  }
}

/** A {@link BatchNormalization} layer. */
export const batchNormalization = factory(BatchNormalization);
