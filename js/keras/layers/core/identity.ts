import { identity as pass } from '../../../ops/shape.js';
import { Tensor } from '../../../values/tensor.js';
import { factory } from '../../engine/factory.js';
import { Layer } from '../../engine/layer.js';
import { mapInstances, type Nested } from '../../engine/nested.js';

/** Gives what it is given. */
export class Identity extends Layer {
  static override readonly className = 'Identity';
  static override readonly defaults = {};
  override supportsMasking = true;

  /** @internal */
  override get takes(): 'any' {
    return 'any';
  }

  call(inputs: Nested<Tensor>): Nested<Tensor> {
    return mapInstances(Tensor, inputs, (x) => pass(x));
  }
}

/** An {@link Identity} layer. */
export const identity = factory(Identity);
