import { softmax as alongOneAxis } from '../../../ops/activations.js';
import { sub } from '../../../ops/math-arithmetic.js';
import { exp } from '../../../ops/math-functions.js';
import { greater, where } from '../../../ops/math-logic.js';
import { reduceLogSumExp } from '../../../ops/reductions.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import { Layer, type Call } from '../../engine/layer.js';
import { axesIn } from '../checks.js';
import { widened } from '../precision.js';

/** Turns logits into probabilities, over one axis or several. What a mask hides gets none. */
export class Softmax extends Layer<{ axis: number | readonly number[] }> {
  static override readonly className = 'Softmax';
  static override readonly defaults = { axis: -1 };
  override supportsMasking = true;

  call(x: Tensor, call: Call): Tensor {
    const mask = call.mask as Tensor | undefined;
    if (!mask) return this.#probabilities(x);
    const isKept = mask.dtype === 'bool' ? mask : greater(widened(mask), 0.5);
    const least = x.dtype === 'float16' ? -3e4 : -1e9;
    const result = this.#probabilities(where(isKept, x, least));
    if (this.dialect === 'keras3') return where(isKept, result, 0);
    this.departure = 'gives no zeros where a mask hides everything';
    return result;
  }

  #probabilities(x: Tensor): Tensor {
    const axes = axesIn(x.shape, this.config.axis);
    if (axes.length > 1) return exp(sub(x, reduceLogSumExp(x, { axis: axes, keepDims: true })));
    return alongOneAxis(x, { axis: axes[0] === x.rank! - 1 ? -1 : axes[0] });
  }
}

/** A {@link Softmax} layer. */
export const softmax = factory(Softmax, 'axis');
