// What Keras 2 lists among a layer's weights in an `.h5` file, although it is no weight here.

import type { Layer } from '../engine/layer.js';
import { roleIn, type NamedArray } from './weight-order.js';

/** Gives those arrays to their layers, and takes them out of `stored`. Such a file has no assets. */
export function takeExtras(layers: readonly Layer[], stored: Map<string, NamedArray[]>): void {
  for (const layer of layers) {
    const arrays = stored.get(layer.name) ?? [];
    for (const member of layer.family) {
      const at = arrays.findIndex(([name]) => roleIn(name) === member.roleInH5);
      const [taken] = at < 0 ? [] : arrays.splice(at, 1);
      member.loadStored?.({ array: () => taken?.[1], asset: () => undefined });
    }
    if (arrays.length === 0) stored.delete(layer.name);
  }
}
