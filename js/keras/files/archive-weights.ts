// Finds each layer's weights among those of a `.keras` file, whichever version of Keras named them.

import { instanceName, type StoredArray } from '../engine/config.js';
import { Layer } from '../engine/layer.js';
import { quantizeAsStored } from '../layers/quantized/stored-levels.js';
import { assignStored, refuseLeftovers, type Assembly } from './assemble.js';
import type { Hdf5Group } from './hdf5.js';

// What only training keeps, at any depth, since a nested model may have been compiled too.
const TRAINING_STATE = /(^|[/_])(optimizer|metrics?|tracker|seed_generator)(_\d+)?\//;

/** Versions differ on whether an attribute starts with `_`, and on what the list of layers is called. */
const plain = (name: string) =>
  name.replace(/^_/, '').replace('layer_checkpoint_dependencies', 'layers');

/** A group of the file, or of all its shards together. */
export class WeightGroup {
  readonly groups = new Map<string, WeightGroup>();
  readonly arrays = new Map<string, StoredArray>();

  constructor(readonly path = '') {}

  static of(files: readonly Hdf5Group[]): WeightGroup {
    const root = new WeightGroup();
    for (const file of files) for (const [path, array] of file.walk()) root.add(path, array);
    return root;
  }

  /** Keras 2 on Windows writes `layers\dense`. */
  add(path: string, array: StoredArray | undefined): void {
    const parts = path.split(/[/\\]/);
    const name = parts.pop()!;
    const parent = parts.reduce<WeightGroup>((group, part) => group.#ensure(part), this);
    if (array) parent.arrays.set(name, array);
  }

  /** The one for an attribute of a layer, which a class in JavaScript may have in camel case. */
  find(attribute: string): WeightGroup | undefined {
    const loose = (name: string) => plain(name).replaceAll('_', '').toLowerCase();
    const named = (spell: (name: string) => string) =>
      [...this.groups].find(([name]) => spell(name) === spell(attribute))?.[1];
    return this.groups.get(attribute) ?? named(plain) ?? named(loose);
  }

  /** By their paths. */
  *allArrays(): Generator<[string, StoredArray]> {
    for (const [name, array] of this.arrays) yield [this.path + name, array];
    for (const group of this.groups.values()) yield* group.allArrays();
  }

  #ensure(name: string): WeightGroup {
    if (!this.groups.has(name)) this.groups.set(name, new WeightGroup(`${this.path}${name}/`));
    return this.groups.get(name)!;
  }
}

/**
 * In a list, a layer's group is named by its class and a count. Versions differ on what they count,
 * but not on the order, so the names themselves matter only if some groups are left out.
 */
function groupsInList(
  list: WeightGroup | undefined,
  layers: readonly Layer[],
  isPlaced: (layer: Layer) => boolean,
): Map<Layer, WeightGroup | undefined> {
  const found = new Map<Layer, WeightGroup | undefined>();
  const stemOf = (layer: Layer) => instanceName(layer.className);
  const stems = layers.map(stemOf);
  for (const stem of new Set(stems)) {
    const alike = layers.filter((layer, i) => stems[i] === stem && !layer.isOperation);
    const countIn = (name: string) =>
      name === stem ? 0 : Number(name.startsWith(`${stem}_`) ? name.slice(stem.length + 1) : NaN);
    const numbered = new Map(
      [...(list?.groups ?? [])]
        .map(([name, group]) => [countIn(name), group] as const)
        .filter(([count]) => count >= 0)
        .sort(([a], [b]) => a - b),
    );
    const fresh = [...new Set(alike)].filter((layer) => !isPlaced(layer));
    const inOrder = numbered.size === fresh.length ? [...numbered.values()] : undefined;
    fresh.forEach((layer, i) =>
      found.set(layer, inOrder?.[i] ?? numbered.get(alike.indexOf(layer))),
    );
  }
  return found;
}

/** Each layer once, with its group, which is where Keras first met it. */
export function groupsOf(
  { model, orderOf }: Assembly,
  root: WeightGroup,
): Map<Layer, WeightGroup | undefined> {
  const placed = new Map<Layer, WeightGroup | undefined>();
  const visit = (layer: Layer, group: WeightGroup | undefined) => {
    if (placed.has(layer)) return;
    placed.set(layer, group);
    for (const [attribute, held] of layer.sublayers) {
      const inner = group?.find(attribute);
      if (held instanceof Layer) {
        visit(held, inner);
        continue;
      }
      const layers = orderOf(layer, held);
      // One of them may be met inside an earlier one.
      const known = new Set(placed.keys());
      const own = layers.filter((each) => {
        const isOwn = !known.has(each);
        for (const member of each.family) known.add(member);
        return isOwn;
      });
      const groups = groupsInList(inner, layers, (each) => !own.includes(each));
      for (const each of own) visit(each, groups.get(each));
    }
  };
  visit(model.network, root);
  return placed;
}

/** `assets` has files by their paths below the folder `assets/`. */
export function fillFromGroups(
  groups: ReadonlyMap<Layer, WeightGroup | undefined>,
  root: WeightGroup,
  assets: ReadonlyMap<string, Uint8Array> = new Map(),
): void {
  quantizeAsStored([...groups.keys()], (layer) =>
    groups.get(layer)?.groups.get('vars')?.arrays.get('0'),
  );
  const taken = new Set<StoredArray | undefined>();
  for (const [layer, group] of groups) {
    const array = (name: string) => {
      const found = group?.groups.get('vars')?.arrays.get(name);
      taken.add(found);
      return found;
    };
    layer.archivedWeights.forEach((variable, index) => assignStored(variable, array(`${index}`)));
    layer.loadStored?.({ array, asset: (name) => group && assets.get(group.path + name) });
  }
  const left = [...root.allArrays()].filter(([, array]) => !taken.has(array));
  refuseLeftovers(left.map(([path]) => path).filter((path) => !TRAINING_STATE.test(path)));
}
