// What the layers that bring values to a mean of 0 and a variance of 1 share.

import { invalidArgument } from '../../../base/errors.js';
import { countElements } from '../../../base/shape.js';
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
import { knownRank, knownSize } from '../checks.js';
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

/** A weight for some axes of `x`, in its dtype and in a shape that broadcasts over it. */
export function alignedWith(x: Tensor, axes: number[], weight: Variable): Tensor {
  const sizeAt = (axis: number) =>
    axes.length > 1 ? knownSize(x.shape, axis) : (x.shape![axis] ?? weight.size!);
  const shape = indicesTo(knownRank(x.shape))
    .slice(Math.min(...axes))
    .map((axis) => (axes.includes(axis) ? sizeAt(axis) : 1));
  if (countElements(shape) !== weight.size) {
    throw invalidArgument(`It was built for inputs with ${weight.size} features`);
  }
  const value = asDType(weight.read(), x.dtype);
  return String(shape) === String(weight.shape) ? value : reshape(value, shape);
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
