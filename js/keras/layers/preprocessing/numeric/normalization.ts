import { invalidArgument } from '../../../../base/errors.js';
import { constant } from '../../../../ops/creation.js';
import { broadcastTo } from '../../../../ops/layout.js';
import { add, div, maximum, mul, sub } from '../../../../ops/math-arithmetic.js';
import { cast, sqrt, square } from '../../../../ops/math-functions.js';
import { reduceMean, reduceVariance } from '../../../../ops/reductions.js';
import { reshape } from '../../../../ops/shape.js';
import { formatShape, type Tensor } from '../../../../values/tensor.js';
import type { Variable } from '../../../../variables/variable.js';
import { factory } from '../../../engine/factory.js';
import type { LayerOptions } from '../../../engine/layer.js';
import type { Dims } from '../../../engine/nested.js';
import { knownSize, requireRank } from '../../checks.js';
import { asDType } from '../../precision.js';
import { adaptTo, type AdaptData, type Adapted } from '../adapt.js';
import { PreprocessingLayer } from '../preprocessing-layer.js';
import { shapeOfNumbers, type Numbers } from '../settings.js';

/** The settings of `Normalization`. */
export interface NormalizationConfig {
  /** The axes along which each index has statistics of its own. */
  axis: number | readonly number[] | null;
  /** With `variance`, in place of `adapt`. */
  mean: Numbers | null;
  variance: Numbers | null;
  invert: boolean;
}

const LEAST_DEVIATION = 1e-7;

/** Gives features a mean of 0 and a variance of 1, by statistics that are given or adapted. */
export class Normalization extends PreprocessingLayer<NormalizationConfig> {
  static override readonly className = 'Normalization';
  static override readonly defaults = { axis: -1, mean: null, variance: null, invert: false };
  override supportsMasking = true;
  #keptAxes: number[] = [];
  #keptSizes: number[] = [];
  #broadcastShape: number[] = [];
  #statistics: Variable[] = [];

  constructor(options?: LayerOptions & Partial<NormalizationConfig>) {
    super(options);
    if ((this.config.mean === null) !== (this.config.variance === null)) {
      throw invalidArgument('Normalization needs both a mean and a variance, or neither');
    }
  }

  override build(shape: Dims): void {
    requireRank(shape, 0, Infinity);
    const rank = shape.length;
    const axes = [this.config.axis ?? []].flat();
    if (!axes.every((axis) => Number.isInteger(axis) && axis >= -rank && axis < rank)) {
      throw invalidArgument(`The axis ${axes} is not among those of ${formatShape(shape)}`);
    }
    this.#keptAxes = axes.map((axis) => (axis + rank) % rank).sort((a, b) => a - b);
    this.#keptSizes = this.#keptAxes.map((axis) => knownSize(shape, axis));
    this.#broadcastShape = shape.map((size, axis) => (this.#keptAxes.includes(axis) ? size! : 1));
    if (this.config.mean !== null) return;
    this.#statistics = [
      this.addWeight('mean', this.#keptSizes, { initializer: 'zeros', trainable: false }),
      this.addWeight('variance', this.#keptSizes, { initializer: 'ones', trainable: false }),
    ];
    this.addWeight('count', [], { dtype: 'int64' });
  }

  call(x: Tensor): Tensor {
    const dtype = this.computeDType;
    const given = (value: Numbers) => broadcastTo(constant(value, { dtype }), this.#keptSizes);
    const statistics =
      this.config.mean === null
        ? this.#statistics.map((weight) => this.valueOfWeight(weight))
        : [given(this.config.mean), given(this.config.variance!)];
    const [mean, variance] = statistics.map((each) => reshape(each, this.#broadcastShape));
    const deviation = maximum(sqrt(variance), LEAST_DEVIATION);
    const floats = asDType(x, dtype);
    return this.config.invert
      ? add(mul(floats, deviation), mean)
      : div(sub(floats, mean), deviation);
  }

  /** Sets the mean and the variance to those of `data`. */
  adapt<Data extends AdaptData>(data: Data): Adapted<Data> {
    if (this.config.mean !== null) this.refuseAdapting('since it was given a mean');
    let count = 0;
    let [means, variances]: Numbers[] = [0, 0];
    const take = (batch: Tensor) => {
      const axis = this.#reducedAxesOf(batch.shape as number[]);
      const added = axis.reduce((product, each) => product * batch.shape![each]!, 1);
      const share = added / (count += added);
      const shift = sub(reduceMean(batch, { axis }), means);
      const within = add(
        mul(constant(variances, { dtype: 'float64' }), 1 - share),
        mul(reduceVariance(batch, { axis }), share),
      );
      variances = add(within, mul(square(shift), share * (1 - share))).array() as Numbers;
      means = add(mul(shift, share), means).array() as Numbers;
    };
    const finish = () =>
      [means, variances].forEach((value, index) => {
        const weight = this.#statistics[index];
        weight.assign(cast(constant(value, { dtype: 'float64' }), weight.dtype));
      });
    return adaptTo(data, { dtype: 'float64', add: take, finish });
  }

  /**
   * The data that it was adapted to may have had another shape than its inputs.
   * @internal
   */
  override get keepsBuildShape(): boolean {
    return this.dialect === 'keras3';
  }

  /** @internal */
  override serialize() {
    const build = this.built && { build_config: { input_shape: this.#broadcastShape } };
    return { ...super.serialize(), ...build };
  }

  override getConfig() {
    const { mean, variance } = this.config;
    if (mean === null || String(shapeOfNumbers(mean)) === String(shapeOfNumbers(variance!))) {
      return super.getConfig();
    }
    // Keras 3 wants both in one shape.
    const spread = (value: Numbers, [size, ...inner]: number[]): Numbers => {
      if (size === undefined) return value;
      const items = shapeOfNumbers(value).length > inner.length ? (value as Numbers[]) : [value];
      return Array.from({ length: size }, (_, i) => spread(items[i % items.length], inner));
    };
    const sizes = this.#keptSizes;
    return { ...super.getConfig(), mean: spread(mean, sizes), variance: spread(variance!, sizes) };
  }

  #reducedAxesOf(shape: number[]): number[] {
    this.ensureBuilt(shape);
    const fits = this.#keptAxes.every((axis, index) => shape[axis] === this.#keptSizes[index]);
    if (fits) return [...shape.keys()].filter((axis) => !this.#keptAxes.includes(axis));
    throw invalidArgument(
      `The layer '${this.name}' has statistics of the shape ${formatShape(this.#broadcastShape)}, ` +
        `but is adapted to data of the shape ${formatShape(shape)}`,
    );
  }
}

/** A {@link Normalization} layer. */
export const normalization = factory(Normalization);
