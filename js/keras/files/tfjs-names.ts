// Tells which of a model's weights each name in a TensorFlow.js manifest stands for. The names are
// those of variables in whatever wrote the file, so they have scopes of many forms, or none.

import { invalidArgument } from '../../base/errors.js';
import { formatShape } from '../../values/tensor.js';
import type { Layer } from '../engine/layer.js';
import { Network } from '../engine/network.js';
import { listed, refuseLeftovers } from './assemble.js';
import { hasRole, roleIn, type HeldWeight, type NamedArray } from './weight-order.js';

/** The layer as its model lists it, such as a wrapper and not the cell inside. */
const ownerOf = ({ holders }: HeldWeight): Layer =>
  holders.findLast((layer, i) => holders[i - 1] instanceof Network && !(layer instanceof Network))!;

const directionOf = (names: readonly string[]) =>
  names.map((name) => /^(forward|backward)_/.exec(name)?.[1]).findLast(Boolean);

const isLayerIn = (scope: string, { name }: Layer) => scope.includes(`/${name}/`);

/** How well a name fits a weight of its shape: 0 if only by chance, and below that not at all. */
function agreement(name: string, weight: HeldWeight): number {
  const scope = `/${name}`.replace(/[^/]*$/, '');
  const [stored, own] = [directionOf(scope.split('/')), directionOf(weight.attributes)];
  if (stored && own && stored !== own) return -1;
  const owner = ownerOf(weight);
  // A graph told apart the scopes of layers with one name by a number.
  const isRenumbered = isLayerIn(scope.replace(/_\d+\//g, '/'), owner);
  if (!isLayerIn(scope, owner)) return Number(isRenumbered || scope === '/');
  const attributes = weight.attributes.filter((each) => scope.includes(`/${each}/`));
  return 1 + attributes.length + weight.holders.filter((each) => isLayerIn(scope, each)).length;
}

/**
 * The array for each of `weights`, which come in the order that the writer would have listed them.
 * That order settles what the names leave open, as between the cells of a stack.
 */
export function matchByName(
  weights: readonly HeldWeight[],
  stored: readonly NamedArray[],
): Map<HeldWeight, NamedArray> {
  const byShape = new Map<string, HeldWeight[]>();
  for (const weight of weights) {
    const key = String(weight.variable.shape);
    byShape.set(key, [...(byShape.get(key) ?? []), weight]);
  }
  const pairs = stored.flatMap((entry) => {
    const [name, { shape }] = entry;
    const role = roleIn(name);
    const isRoleKnown = weights.some((weight) => hasRole(weight, role));
    return (byShape.get(String(shape)) ?? [])
      .filter((weight) => !isRoleKnown || hasRole(weight, role))
      .map((weight) => ({ entry, weight, score: agreement(name, weight) }))
      .filter(({ score }) => score >= 0);
  });
  pairs.sort((a, b) => b.score - a.score);

  const matched = new Map<HeldWeight, NamedArray>();
  const taken = new Set<NamedArray>();
  const isOpen = ({ entry, weight }: (typeof pairs)[0]) =>
    !matched.has(weight) && !taken.has(entry);
  for (const pair of pairs) {
    if (!isOpen(pair)) continue;
    const isRival = (other: typeof pair) =>
      other !== pair &&
      (other.entry === pair.entry || other.weight === pair.weight) &&
      isOpen(other);
    // A layer that was renamed keeps its variables' names, so the only one that fits will do.
    if (pair.score === 0 && pairs.some(isRival)) continue;
    matched.set(pair.weight, pair.entry);
    taken.add(pair.entry);
  }
  // A layer that two nested models share is described twice, and may be stored once.
  const twinKey = (weight: HeldWeight) => {
    const within = weight.attributes.slice(weight.holders.indexOf(ownerOf(weight)));
    return [ownerOf(weight).name, ...within, weight.variable.name].join();
  };
  const byKey = new Map([...matched].map(([weight, entry]) => [twinKey(weight), entry]));
  const left = stored.filter((entry) => !taken.has(entry)).map(([name]) => name);
  for (const weight of weights.filter((each) => !matched.has(each))) {
    const twin = byKey.get(twinKey(weight));
    if (twin && left.length === 0) {
      matched.set(weight, twin);
      continue;
    }
    const { name, shape } = weight.variable;
    const others = left.length > 0 ? `. No layer takes its ${listed(left)}` : '';
    throw invalidArgument(
      `The weightsManifest has no weight for '${name}' of shape ${formatShape(shape)}${others}`,
    );
  }
  refuseLeftovers(left);
  return matched;
}
