// Loads a whole model from an `.h5` file, of Keras 2 or 3.

import { invalidArgument } from '../../base/errors.js';
import type { LoadContext } from '../../model/load/loader.js';
import type { MainFile } from '../../model/load/main-file.js';
import type { Variable } from '../../variables/variable.js';
import type { Layer } from '../engine/layer.js';
import type { KerasModel } from '../model/keras-model.js';
import { assemble, assignStored, dialectOf } from './assemble.js';
import { Hdf5Group } from './hdf5.js';

const namesIn = (group: Hdf5Group, attribute: string) =>
  [(group.attribute(attribute) ?? []) as string[]].flat().map((name) => name.replace(/\0+$/, ''));

/** The file has a layer's trainable weights first. */
function storedWeights(layer: Layer): Variable[] {
  const { trainableWeights, nonTrainableWeights } = layer;
  return [...trainableWeights, ...nonTrainableWeights];
}

export async function load(file: MainFile, context: LoadContext): Promise<KerasModel> {
  return file.within(() => {
    const root = Hdf5Group.open(file.bytes);
    const dialect = dialectOf(root.attribute('keras_version'));
    const stored = JSON.parse(root.attribute('model_config') as string);
    return assemble(stored, dialect, context, ({ network }) => {
      for (const layer of network.children) {
        const weights = storedWeights(layer);
        const group = root.group(`model_weights/${layer.name}`);
        const names = group ? namesIn(group, 'weight_names') : [];
        if (names.length !== weights.length) {
          throw invalidArgument(
            `The layer '${layer.name}' has ${weights.length} weights, but the file has ${names.length}`,
          );
        }
        weights.forEach((variable, i) => assignStored(variable, group!.array(names[i])));
      }
    });
  });
}
