import { notEqual, where } from '../../../ops/math-logic.js';
import { reduceAny } from '../../../ops/reductions.js';
import { expandDims } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import { isSerialized, type StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer } from '../../engine/layer.js';

/** Masks, and sets to zero, each step whose features all equal `maskValue`. */
export class Masking extends Layer<{ maskValue: number | readonly number[] }> {
  static override readonly className = 'Masking';
  static override readonly defaults = { maskValue: 0 };
  override supportsMasking = true;

  /** @internal */
  static override upgrade(settings: StoredConfig): StoredConfig {
    const { maskValue } = settings;
    return isSerialized(maskValue) ? { ...settings, maskValue: maskValue.config.value } : settings;
  }

  call(x: Tensor): Tensor {
    return where(expandDims(this.computeMask(x), -1), x, 0);
  }

  override computeMask(x: Tensor): Tensor {
    return reduceAny(notEqual(x, this.config.maskValue), { axis: -1 });
  }
}

/** A {@link Masking} layer. */
export const masking = factory(Masking, 'maskValue');
