// What the layers of one file have in common while their settings are written down.

import { nameMaker } from '../../base/unique-names.js';
import type { Serialized } from '../engine/config.js';
import type { Layer } from '../engine/layer.js';

class Sharing {
  /** Of the layers that several others hold. Keras makes one object of the entries with an id. */
  readonly ids = new Map<Layer, number>();
  readonly entries = new Map<Layer, Serialized>();
  /** How often Keras, on loading, has called each layer by this point of the file. */
  readonly numCalls = new Map<Layer, number>();
  /** Keras 3 refuses a name with a slash, which many older models have. */
  readonly newNames = new Map<string, string>();

  constructor(
    root: Layer,
    readonly isCustom: (layer: Layer) => boolean,
  ) {
    const names = new Set(root.family.map(({ name }) => name));
    const unique = nameMaker(names);
    for (const name of names) {
      if (name.includes('/')) this.newNames.set(name, unique(name.replaceAll('/', '_')));
    }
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

/** What the file that is being written calls the layer. */
export const savedName = ({ name }: Layer) => current?.newNames.get(name) ?? name;

/** The entry that `make` gives for the layer, as it is to stand in the file. */
export function sharedEntry(layer: Layer, make: () => Serialized): Serialized {
  if (!current) return make();
  const { ids, entries, isCustom } = current;
  if (!entries.has(layer)) {
    const entry = make();
    const name = entry.class_name;
    entries.set(layer, {
      ...entry,
      ...(savedName(layer) !== layer.name && {
        config: { ...entry.config, name: savedName(layer) },
      }),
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
