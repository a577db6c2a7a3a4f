// Quantizes the layers of a model.

import { requireFunction } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import type { Layer } from '../engine/layer.js';
import { builtInClasses } from '../layers/classes.js';
import { SpectralNormalization } from '../layers/normalization/spectral.js';
import { Quantizable, requireInt8 } from '../layers/quantized/quantizable.js';
import { USUAL_QUANTIZATION } from '../layers/quantized/quantization.js';

/** The options of a model's `quantize`. */
export interface QuantizeOptions {
  /** Picks the layers to quantize. By default, all that can be. */
  filters?: (layer: Layer) => boolean;
}

/** If one of them cannot be quantized, none is. */
export function quantizeLayers(
  layers: readonly Layer[],
  mode: unknown,
  options: QuantizeOptions,
): void {
  requireInt8(mode);
  const { filters = () => true } = checkOptions('quantize()', options, 'filters');
  requireFunction(filters, 'quantize');
  // A class of one's own may use its kernel in any way, and spectral normalization rewrites it.
  const known = new Set<unknown>(builtInClasses());
  const wrapped = layers.flatMap((each) =>
    each instanceof SpectralNormalization ? each.layer : [],
  );
  const chosen = layers
    .filter((layer) => layer instanceof Quantizable)
    .filter((layer) => known.has(layer.constructor) && !wrapped.includes(layer) && filters(layer));
  for (const layer of chosen) layer.requireQuantizable(mode);
  for (const layer of chosen) layer.quantizeAs(USUAL_QUANTIZATION);
}
