// Where a `.keras` file keeps each layer's weights and assets.

import { instanceName } from '../engine/config.js';
import { Layer } from '../engine/layer.js';

/** Each layer once, with its path: an attribute's name, and in a list, its class and a count. */
export function pathsOf(
  root: Layer,
  storedOrder?: ReadonlyMap<Layer, readonly Layer[]>,
): Map<Layer, string> {
  const paths = new Map<Layer, string>();
  const visit = (layer: Layer, path: string) => {
    if (paths.has(layer)) return;
    paths.set(layer, path);
    for (const [attribute, held] of layer.sublayers) {
      if (held instanceof Layer) {
        visit(held, `${path}${attribute}/`);
        continue;
      }
      const counts = new Map<string, number>();
      for (const each of storedOrder?.get(layer) ?? held) {
        if (each.isOperation) continue;
        const stem = instanceName(each.className);
        const count = counts.get(stem) ?? 0;
        counts.set(stem, count + 1);
        visit(each, `${path}${attribute}/${stem}${count ? `_${count}` : ''}/`);
      }
    }
  };
  visit(root, '');
  return paths;
}
