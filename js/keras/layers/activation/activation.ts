import { identity } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import { Layer } from '../../engine/layer.js';
import { getActivation, type ActivationOption } from '../../parts/activations.js';

/** Applies an activation. */
export class Activation extends Layer<{ activation: ActivationOption }> {
  static override readonly className = 'Activation';
  static override readonly defaults = { activation: undefined };
  override supportsMasking = true;
  readonly #activation = getActivation(this.config.activation, this);

  call(x: Tensor): Tensor {
    const y = this.#activation(x);
    return y === x ? identity(x) : y;
  }
}

/** An {@link Activation} layer. */
export const activation = factory(Activation, 'activation');
