// What the loaders of Keras's formats share: from stored settings to a model with its weights.

import { invalidArgument } from '../../base/errors.js';
import type { LoadContext } from '../../model/load/loader.js';
import { withDefaultGraph } from '../../values/mode.js';
import { formatShape } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import type { Dialect, Serialized, StoredArray } from '../engine/config.js';
import type { Network } from '../engine/network.js';
import { withScope } from '../engine/scopes.js';
import { KerasModel } from '../model/keras-model.js';
import { Reviver } from './revive-layer.js';

export const dialectOf = (version: unknown): Dialect =>
  parseInt(String(version)) >= 3 ? 'keras3' : 'keras2';

export function assignStored(variable: Variable, stored: StoredArray | undefined): void {
  const { name, shape, dtype } = variable;
  if (!stored) throw invalidArgument(`The file has no value for the weight '${name}'`);
  if (String(stored.shape) !== String(shape)) {
    const shapes = `${formatShape(shape)}, but the file has ${formatShape([...stored.shape])}`;
    throw invalidArgument(`The weight '${name}' has the shape ${shapes}`);
  }
  using value = stored.read(dtype);
  variable.assign(value);
}

/** `fill` gives every weight its value. */
export function assemble(
  stored: Serialized,
  dialect: Dialect,
  { options: { device, optimize }, customObjects }: LoadContext,
  fill: (model: KerasModel, reviver: Reviver) => void,
): KerasModel {
  return withDefaultGraph(null, () => {
    const reviver = new Reviver(dialect, customObjects);
    const network = withScope({ isLoading: true }, () => reviver.layer(stored) as Network);
    const model = new KerasModel(network, { device, optimize });
    try {
      fill(model, reviver);
      return model;
    } catch (error) {
      model.dispose();
      throw error;
    }
  });
}
