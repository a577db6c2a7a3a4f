// What the layers of one file have in common while their settings are written down.

import type { Serialized } from '../engine/config.js';
import type { Layer } from '../engine/layer.js';

class Sharing {
  /** Of the layers that several others hold. Keras makes one object of the entries with an id. */
  readonly ids = new Map<Layer, number>();
  readonly entries = new Map<Layer, Serialized>();
  /** How often Keras, on loading, has called each layer by this point of the file. */
  readonly numCalls = new Map<Layer, number>();

  constructor(
    root: Layer,
    readonly isCustom: (layer: Layer) => boolean,
  ) {
    const seen = new Set<Layer>();
    for (const layer of root.family.flatMap(({ children }) => children)) {
      const mayBeShared = !layer.isOperation && layer.className !== 'InputLayer';
      if (mayBeShared && seen.has(layer) && !this.ids.has(layer)) {
        this.ids.set(layer, this.ids.size + 1);
      }
      seen.add(layer);
    }
  }
}

let current: Sharing | undefined;

/** Calls `write` as part of the file that is being written, or else of one for `root`. */
export function withSharing<T>(
  root: Layer,
  write: () => T,
  isCustom: Sharing['isCustom'] = () => false,
): T {
  if (current) return write();
  current = new Sharing(root, isCustom);
  try {
    return write();
  } finally {
    current = undefined;
  }
}

/** The entry that `make` gives for the layer, as it is to stand in the file. */
export function sharedEntry(layer: Layer, make: () => Serialized): Serialized {
  if (!current) return make();
  const { ids, entries, isCustom } = current;
  if (!entries.has(layer)) {
    const entry = make();
    const name = entry.class_name;
    entries.set(layer, {
      ...entry,
      ...(isCustom(layer) && { module: null, registered_name: entry.registered_name ?? name }),
      ...(ids.has(layer) && { shared_object_id: ids.get(layer) }),
    });
  }
  return entries.get(layer)!;
}

/** Notes that Keras will call the layer so many times more. Returns the first of their numbers. */
export function numberCalls(layer: Layer, count: number): number {
  const { ids, numCalls } = current!;
  const first = numCalls.get(layer) ?? 0;
  if (ids.has(layer)) numCalls.set(layer, first + count);
  return first;
}
