// Layers that normalize each example by its own statistics.

import { invalidArgument } from '../../../base/errors.js';
import { countElements } from '../../../base/shape.js';
import { requireSettings } from '../../../base/settings.js';
import { zerosLike } from '../../../ops/fill.js';
import { broadcastTo } from '../../../ops/layout.js';
import { add, mul } from '../../../ops/math-arithmetic.js';
import { rsqrt, square } from '../../../ops/math-functions.js';
import { l2Normalize, moments } from '../../../ops/normalization.js';
import { reduceMean } from '../../../ops/reductions.js';
import { reshape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { Dialect } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer, type Call } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { axesIn, knownSize, requireCounts } from '../checks.js';
import { asDType, widened } from '../precision.js';
import { indicesTo, reshapeTo, sizesOf } from '../shapes.js';
import {
  alignedWith,
  maskedMoments,
  Normalizing,
  SCALE_AND_CENTER,
  type ScaleAndCenter,
} from './normalizing.js';

type Axes = number | readonly number[];

/** Keras 3 sorts the axes as they are given, so that negative ones come first. Keras 2 does not. */
function weightShape(shape: Dims, axis: Axes, dialect: Dialect): number[] {
  const given = [axis].flat();
  if (dialect === 'keras3') given.sort((a, b) => a - b);
  return axesIn(shape, given).map((each) => knownSize(shape, each));
}

/** The settings of a {@link LayerNormalization} layer. */
export interface LayerNormalizationConfig extends ScaleAndCenter {
  /** Those that the statistics are taken over. */
  axis: Axes;
  /** Whether to divide by the standard deviation, without subtracting the mean. */
  rmsScaling: boolean;
}

/** Brings each example's features to a mean of 0 and a variance of 1, then scales and shifts them. */
export class LayerNormalization extends Normalizing<LayerNormalizationConfig> {
  static override readonly className = 'LayerNormalization';
  static override readonly defaults = { axis: -1, ...SCALE_AND_CENTER, rmsScaling: false };

  /** @internal */
  override get castsInputs(): boolean {
    return false;
  }

  override build(shape: Dims): void {
    const { axis, rmsScaling } = this.config;
    const wanted = rmsScaling ? { scale: true, center: false } : this.config;
    const sizes = weightShape(shape, axis, this.dialect);
    if (String(sizes) !== String(weightShape(shape, axis, 'keras3'))) {
      this.departure = 'has its axes out of order';
    }
    this.addScaleAndCenter(sizes, wanted);
  }

  call(input: Tensor): Tensor {
    const x = widened(input);
    const axis = axesIn(x.shape, this.config.axis);
    const valueOf = (weight: Variable) => alignedWith(x, axis, weight);
    const { mean, variance } = moments(x, { axis, keepDims: true });
    const centre = this.config.rmsScaling ? zerosLike(mean) : mean;
    return asDType(this.normalize(x, { mean: centre, variance }, valueOf), this.computeDType);
  }
}

/** A {@link LayerNormalization} layer. */
export const layerNormalization = factory(LayerNormalization);

/** The settings of a {@link GroupNormalization} layer. */
export interface GroupNormalizationConfig extends ScaleAndCenter {
  /** -1 is a group for each channel. */
  groups: number;
  /** That of the channels. */
  axis: number;
}

/** Normalizes each example's channels in groups, each over all other axes. */
export class GroupNormalization extends Normalizing<GroupNormalizationConfig> {
  static override readonly className = 'GroupNormalization';
  static override readonly defaults = { groups: 32, axis: -1, ...SCALE_AND_CENTER };
  // The number of groups, and the channels of each.
  #split: number[] = [];

  /** @internal */
  override get castsInputs(): boolean {
    return false;
  }

  override build(shape: Dims): void {
    const [axis] = axesIn(shape, this.config.axis);
    if (axis === 0) throw invalidArgument('The axis of the channels cannot be that of the batch');
    const size = knownSize(shape, axis);
    const groups = this.config.groups === -1 ? size : this.config.groups;
    requireCounts({ groups });
    if (size % groups !== 0)
      throw invalidArgument(`${size} channels do not make ${groups} equal groups`);
    this.#split = [groups, size / groups];
    this.addScaleAndCenter([size]);
  }

  call(x: Tensor, { mask }: Call): Tensor {
    const [axis] = axesIn(x.shape, this.config.axis);
    const size = countElements(this.#split);
    if (knownSize(x.shape, axis) !== size)
      throw invalidArgument(`It was built for inputs with ${size} channels`);
    const sizes = sizesOf(x);
    const inGroups = (whole: Tensor) => reshapeTo(whole, sizes.toSpliced(axis, 1, ...this.#split));
    const grouped = inGroups(widened(x));
    const others = indicesTo(sizes.length + 1).filter((each) => each !== 0 && each !== axis);
    if (mask && this.dialect === 'keras2') this.departure = 'leaves out what is masked';
    const statistics =
      mask && this.dialect === 'keras2'
        ? maskedMoments(
            grouped,
            inGroups(broadcastTo(asDType(mask as Tensor, 'bool'), sizes)),
            others,
          )
        : moments(grouped, { axis: others, keepDims: true });
    const shape = [...this.#split, ...sizes.slice(axis + 1).map(() => 1)];
    const valueOf = (weight: Variable) => reshape(asDType(weight.read(), grouped.dtype), shape);
    return asDType(
      reshapeTo(this.normalize(grouped, statistics, valueOf), sizes),
      this.computeDType,
    );
  }
}

/** A {@link GroupNormalization} layer. */
export const groupNormalization = factory(GroupNormalization, 'groups');

/** Divides by the root of the mean square over `axis`, and multiplies by a learned scale. */
export class RMSNormalization extends Layer<{ axis: Axes; epsilon: number }> {
  static override readonly className = 'RMSNormalization';
  static override readonly defaults = { axis: -1, epsilon: 1e-6 };
  scale!: Variable;

  override build(shape: Dims): void {
    const { axis, epsilon } = this.config;
    requireSettings('at least 0', { epsilon });
    this.scale = this.addWeight('scale', weightShape(shape, axis, this.dialect), {
      initializer: 'ones',
    });
  }

  call(input: Tensor): Tensor {
    const x = widened(input);
    const axis = axesIn(x.shape, this.config.axis);
    const meanSquare = reduceMean(square(x), { axis, keepDims: true });
    const unit = mul(x, rsqrt(add(meanSquare, this.config.epsilon)));
    // Keras lines the scale up with the last axes, whichever it is for.
    return asDType(mul(unit, asDType(this.valueOfWeight(this.scale), x.dtype)), this.computeDType);
  }
}

/** An {@link RMSNormalization} layer. */
export const rmsNormalization = factory(RMSNormalization);

/** Scales each example to a length of 1 over `axis`. */
export class UnitNormalization extends Layer<{ axis: Axes }> {
  static override readonly className = 'UnitNormalization';
  static override readonly defaults = { axis: -1 };
  override supportsMasking = true;

  call(x: Tensor): Tensor {
    const axis = axesIn(x.shape, this.config.axis);
    const epsilon = this.dialect === 'keras3' ? 1e-24 : 1e-12;
    return asDType(l2Normalize(widened(x), { axis, epsilon }), this.computeDType);
  }
}

/** A {@link UnitNormalization} layer. */
export const unitNormalization = factory(UnitNormalization);
