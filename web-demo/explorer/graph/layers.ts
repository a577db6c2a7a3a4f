// A Keras model's layers, and the nodes that each became.

import * as tl from 'tensorloom';

import { asNodeName } from '../../../js/base/unique-names.js';
import { abridge, formatShape } from '../../shared/format.js';
import type { NodeRef } from './describe.js';
import type { Node } from './outline.js';

export interface LayerSummary {
  name: string;
  /** The name scope of its nodes. */
  path: string;
  /** How many models it is inside, besides the whole. */
  depth: number;
  className: string;
  shape: string;
  parameters: number;
  settings: string;
  /** The node with its result. A layer that does nothing at inference has none. */
  node?: NodeRef;
}

type Layer = tl.keras.Layer | tl.keras.KerasModel;

const isModel = (layer: unknown) => layer instanceof tl.keras.KerasModel;

/** A layer that Keras 3 lacks has no settings to give, and one that was never applied no output. */
function unlessRefused(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (error instanceof tl.OpError) return '';
    throw error;
  }
}

/** Several outputs come in arrays or objects. */
const shapesIn = (output: unknown): string[] =>
  output instanceof tl.keras.KerasTensor
    ? [formatShape(output.shape)]
    : Object.values(typeof output === 'object' ? (output ?? {}) : {}).flatMap(shapesIn);

const settingsOf = (layer: Layer) =>
  isModel(layer) ? '' : abridge(JSON.stringify(layer.getConfig(), printable, 2));

const printable = (_: string, value: unknown) => (typeof value === 'bigint' ? `${value}` : value);

/** In order, each model before the layers inside it. None for a model that is only a graph. */
export function listLayers(model: unknown, prefix = '', depth = 0): LayerSummary[] {
  if (!isModel(model)) return [];
  return model.layers.flatMap((layer: Layer) => {
    const { name } = layer;
    const path = prefix + asNodeName(name);
    const summary = {
      name,
      path,
      depth,
      className: isModel(layer) ? 'Model' : layer.className,
      shape: unlessRefused(() => shapesIn(layer.output).join(', ')),
      parameters: layer.weights.reduce((sum, { size }) => sum + size!, 0),
      settings: unlessRefused(() => settingsOf(layer)),
    };
    return [summary, ...listLayers(layer, `${path}/`, depth + 1)];
  });
}

/** By name scope: the last of its nodes that is used outside it. */
export function resultsOfScopes(nodes: readonly Node[]): Map<string, Node> {
  const results = new Map<string, Node>();
  for (const node of nodes.filter(({ host }) => !host)) {
    const ends = Array.from(`${node.name}/`.matchAll(/\//g), ({ index }) => index);
    for (const scope of ends.map((end) => node.name.slice(0, end))) {
      if (node.consumers.some(({ name }) => !name.startsWith(`${scope}/`)))
        results.set(scope, node);
    }
  }
  return results;
}
