// Finds the layers that a layer keeps in its fields, as Keras finds those in its attributes.

import type { LayeredModel } from '../model/layered-model.js';
import { snakeCase } from './config.js';
import type { Layer } from './layer.js';
import type { Weighted } from './weighted.js';

/** A model stands for its network. */
function asLayer(item: unknown): Layer | undefined {
  const candidates = [item, (item as LayeredModel | undefined)?.network] as (Layer | undefined)[];
  return candidates.find((each) => each?.sublayers instanceof Map);
}

/** `undefined` unless it is a layer, a model or an array of them. */
export function layersIn(value: unknown): Layer | Layer[] | undefined {
  if (!Array.isArray(value)) return asLayer(value);
  return value.every(asLayer) ? (value.map(asLayer) as Layer[]) : undefined;
}

/** Adds to `owner` those that it does not have yet. */
export function addLayersIn(owner: Weighted, fields: readonly [string, unknown][]): void {
  const { sublayers } = owner;
  const held = fields.map(([, value]) => [layersIn(value) ?? []].flat());
  const numBefore = sublayers.size;
  for (const [index, [key, value]] of fields.entries()) {
    const isNew = held[index].some((layer) => !owner.family.includes(layer));
    if (isNew && !sublayers.has(snakeCase(key))) owner.addLayer(snakeCase(key), value as Layer);
  }
  if (sublayers.size === numBefore) return;
  // An `.h5` file goes by the order of the attributes, however each was added.
  const placeOf = (layers: Layer | readonly Layer[]) =>
    [...held, [layers].flat()].findIndex((each) => each.includes([layers].flat()[0]));
  const entries = [...sublayers].sort(([, a], [, b]) => placeOf(a) - placeOf(b));
  sublayers.clear();
  for (const [attribute, layers] of entries) sublayers.set(attribute, layers);
}
