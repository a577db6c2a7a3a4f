// Activations by Keras's names.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { relu, softmax } from '../../ops/activations.js';
import { sigmoid, tanh } from '../../ops/math-functions.js';
import type { Tensor } from '../../values/tensor.js';
import { Layer } from '../engine/layer.js';

export type Activation = (x: Tensor) => Tensor;

/** A name such as `'relu'`, a function, or a layer. `null` is none. */
export type ActivationOption = string | Activation | Layer | null;

const BY_NAME: Record<string, Activation> = { linear: (x) => x, relu, sigmoid, softmax, tanh };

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
  if (Object.hasOwn(BY_NAME, option ?? 'linear')) return (x) => BY_NAME[option ?? 'linear'](x);
  throw invalidArgument(`Unknown activation ${describeValue(option)}`);
}
