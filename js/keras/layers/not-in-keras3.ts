import { OpError } from '../../base/errors.js';
import type { Layer } from '../engine/layer.js';

/** For `getConfig` of a layer that follows older rules, which no setting of Keras 3 brings back. */
export const notInKeras3 = (layer: Layer, reason: string) =>
  new OpError(
    'UNIMPLEMENTED',
    `Keras 3 has nothing like the layer '${layer.name}' (${layer.className}), which ${reason}. ` +
      'Save the model as a SavedModel',
  );
