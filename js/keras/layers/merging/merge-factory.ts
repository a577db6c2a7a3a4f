// As in Keras, `layers.add([a, b])` is short for `layers.add().apply([a, b])`.

import { isTensorLike, type TensorLike } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import { factory, type Factory, type FactoryArguments } from '../../engine/factory.js';
import { KerasTensor } from '../../engine/keras-tensor.js';
import type { Layer } from '../../engine/layer.js';

/** Makes a layer. Given the inputs first, it applies that layer to them. */
export interface MergeFactory<L extends Layer, Keys extends (keyof L['config'])[]> extends Factory<
  L,
  Keys
> {
  (
    inputs: readonly KerasTensor[],
    ...settings: FactoryArguments<L, Keys> | FactoryArguments<L, []>
  ): KerasTensor;
  (
    inputs: readonly TensorLike[],
    ...settings: FactoryArguments<L, Keys> | FactoryArguments<L, []>
  ): Tensor;
}

const isInput = (item: unknown) => item instanceof KerasTensor || isTensorLike(item);

export function mergeFactory<L extends Layer, const Keys extends (keyof L['config'] & string)[]>(
  type: new (options: never) => L,
  ...keys: Keys
): MergeFactory<L, Keys> {
  const make = factory(type, ...keys) as (...args: unknown[]) => L;
  return ((...args: unknown[]) => {
    const [inputs, ...settings] = args;
    return Array.isArray(inputs) && inputs.some(isInput)
      ? make(...settings).apply(inputs)
      : make(...args);
  }) as never;
}
