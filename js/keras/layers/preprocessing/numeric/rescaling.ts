import { constant } from '../../../../ops/creation.js';
import { add, mul } from '../../../../ops/math-arithmetic.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { asDType } from '../../precision.js';
import { PreprocessingLayer } from '../preprocessing-layer.js';
import type { Numbers } from '../settings.js';

/** The settings of `Rescaling`. */
export interface RescalingConfig {
  scale: Numbers;
  offset: Numbers;
}

/** `x · scale + offset`, as floats. */
export class Rescaling extends PreprocessingLayer<RescalingConfig> {
  static override readonly className = 'Rescaling';
  static override readonly defaults = { scale: undefined, offset: 0 };
  override supportsMasking = true;

  call(x: Tensor): Tensor {
    const { scale, offset } = this.config;
    const dtype = this.computeDType;
    const scaled = mul(asDType(x, dtype), constant(scale, { dtype }));
    return offset === 0 ? scaled : add(scaled, constant(offset, { dtype }));
  }
}

/** A {@link Rescaling} layer. */
export const rescaling = factory(Rescaling, 'scale');
