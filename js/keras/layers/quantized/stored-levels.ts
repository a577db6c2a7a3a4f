// Finds the quantized layers that a file's settings do not mention.

import { OpError } from '../../../base/errors.js';
import type { StoredArray } from '../../engine/config.js';
import type { Layer } from '../../engine/layer.js';
import { Quantizable } from './quantizable.js';
import { USUAL_QUANTIZATION } from './quantization.js';

/**
 * Keras stores no settings for the layers inside one such as attention, so only their weights show
 * that they are quantized. They were quantized along with the rest of the model.
 */
export function quantizeAsStored(
  layers: readonly Layer[],
  firstArrayOf: (layer: Layer) => StoredArray | undefined,
): void {
  const candidates = layers.filter((layer) => layer instanceof Quantizable);
  const like = candidates.find(({ quantization }) => quantization)?.quantization;
  for (const layer of candidates) {
    const array = firstArrayOf(layer);
    if (layer.quantization || !layer.built || !array?.isInt8) continue;
    if (String(array.shape) !== String(layer.archivedWeights[0].shape)) {
      throw new OpError(
        'UNIMPLEMENTED',
        `The layer '${layer.name}' has packed weights, as int4 has. Only int8 is supported`,
      );
    }
    layer.quantizeAs(like ?? USUAL_QUANTIZATION);
  }
}
