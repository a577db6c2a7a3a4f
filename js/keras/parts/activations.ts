// What a layer makes of its setting `activation`.

import { describeValue, invalidArgument } from '../../base/errors.js';
import type { Tensor } from '../../values/tensor.js';
import { Layer } from '../engine/layer.js';
import { activationName, ACTIVATIONS } from './activation-names.js';

export type Activation = (x: Tensor) => Tensor;

/** A name such as `'relu'`, a function, or a layer. `null` is none. */
export type ActivationOption = string | Activation | Layer | null;

/** A layer among activations becomes part of `owner`, under `attribute`. */
export function getActivation(
  option: ActivationOption,
  owner: Layer,
  attribute = 'activation',
): Activation {
  if (option instanceof Layer) {
    owner.addLayer(attribute, option);
    return (x) => option.invoke(x) as Tensor;
  }
  if (typeof option === 'function') return (x) => option(x);
  const name = activationName(option);
  if (name) return (x) => ACTIVATIONS[name](x);
  const known = Object.keys(ACTIVATIONS).join(', ');
  throw invalidArgument(`Unknown activation ${describeValue(option)}. There are ${known}`);
}
