// What the layers that bring values to a mean of 0 and a variance of 1 share.

import { invalidArgument } from '../../../base/errors.js';
import { requireSettings } from '../../../base/settings.js';
import { onesLike } from '../../../ops/fill.js';
import { add, div, mul, sub } from '../../../ops/math-arithmetic.js';
import { rsqrt, square } from '../../../ops/math-functions.js';
import { where } from '../../../ops/math-logic.js';
import { reduceSum } from '../../../ops/reductions.js';
import { reshape } from '../../../ops/shape.js';
import type { Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import { Layer } from '../../engine/layer.js';
import { knownRank } from '../checks.js';
import { addWeightBySettings, weightDefaults, type WeightSettings } from '../kernel-and-bias.js';
import { asDType } from '../precision.js';
import { indicesTo } from '../shapes.js';

export interface ScaleAndCenter extends WeightSettings<'gamma'>, WeightSettings<'beta'> {
  /** Added to the variance. */
  epsilon: number;
  /** Whether `beta` is added. */
  center: boolean;
  /** Whether it is multiplied by `gamma`. */
  scale: boolean;
}

export const SCALE_AND_CENTER: ScaleAndCenter = {
  epsilon: 0.001,
  center: true,
  scale: true,
  ...weightDefaults('beta', 'zeros'),
  ...weightDefaults('gamma', 'ones'),
};

export interface Moments {
  mean: Tensor;
  variance: Tensor;
}

/** Over the elements where `isKept`, which broadcasts to `x`. The axes stay, with a size of 1. */
export function maskedMoments(x: Tensor, isKept: Tensor, axis: number[]): Moments {
  const total = (values: Operand) => reduceSum(where(isKept, values, 0), { axis, keepDims: true });
  const count = add(total(onesLike(x)), 1e-7);
  const mean = div(total(x), count);
  return { mean, variance: div(total(square(where(isKept, sub(x, mean), 0))), count) };
}

/** The shape in which a weight for some axes of `x` broadcasts over it. */
export function shapeAlong(x: Tensor, axes: number[], weight: Variable): number[] {
  const sorted = axes.toSorted((a, b) => a - b);
  const sizes = weight.rank === x.rank ? sorted.map((axis) => weight.shape![axis]) : weight.shape!;
  return indicesTo(knownRank(x.shape))
    .slice(sorted[0])
    .map((axis) => {
      const size = sizes[sorted.indexOf(axis)] ?? 1;
      if (!sorted.includes(axis) || (x.shape![axis] ?? size) === size) return size;
      throw invalidArgument(`It was built for inputs whose axis ${axis} has the size ${size}`);
    });
}

/** A weight in the dtype of `x`, and in that shape. */
export function alignedWith(x: Tensor, axes: number[], weight: Variable): Tensor {
  const [value, shape] = [asDType(weight.read(), x.dtype), shapeAlong(x, axes, weight)];
  return shape.length === weight.rank ? value : reshape(value, shape);
}

export abstract class Normalizing<Config extends ScaleAndCenter> extends Layer<Config> {
  override supportsMasking = true;
  gamma: Variable | undefined;
  beta: Variable | undefined;

  /** @internal */
  protected addScaleAndCenter(
    shape: number[],
    { scale, center }: Pick<Config, 'scale' | 'center'> = this.config,
  ): void {
    requireSettings('at least 0', { epsilon: this.config.epsilon });
    const layer = this as Normalizing<ScaleAndCenter>;
    if (scale) this.gamma = addWeightBySettings(layer, 'gamma', shape);
    if (center) this.beta = addWeightBySettings(layer, 'beta', shape);
  }

  /**
   * With `gamma` and `beta` as `valueOf` gives them.
   * @internal
   */
  protected normalize(
    x: Tensor,
    { mean, variance }: Moments,
    valueOf: (weight: Variable) => Tensor,
  ): Tensor {
    const inverse = rsqrt(add(variance, this.config.epsilon));
    const factor = this.gamma ? mul(inverse, valueOf(this.gamma)) : inverse;
    const scaled = mul(sub(x, mean), factor);
    return this.beta ? add(scaled, valueOf(this.beta)) : scaled;
  }
}
