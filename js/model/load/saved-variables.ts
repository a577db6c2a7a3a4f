// The names that TensorFlow gives a SavedModel's variables, and which of them are trainable.

import { decodeMessage } from '../../proto/codec.js';
import type { MetaGraphDef, SavedObjectGraph } from '../../generated/messages.js';
import type { VariableNode } from '../loaded-model.js';

export interface VariableLabel {
  readonly name: string;
  readonly trainable: boolean;
}

/** Gives a label, or `undefined` for a variable that is the exporter's own. */
export type Labeller = (variable: VariableNode) => VariableLabel | undefined;

/** For TensorFlow 1, which lists variables in collections. */
export function labelFromCollections({ collectionDef }: MetaGraphDef): Labeller {
  const listed = collectionDef.trainable_variables?.kind;
  const trainable = new Set(
    (listed?.case === 'bytesList' ? listed.value.value : []).map((encoded) =>
      decodeMessage('VariableDef', encoded).variableName.replace(/:0$/, ''),
    ),
  );
  return ({ node }) => ({ name: node.name, trainable: trainable.has(node.name) });
}

/** The keys of each object of a checkpoint's object graph, by the object's id. */
export function checkpointKeysOf(checkpointObjects: Uint8Array): string[][] {
  const { nodes } = decodeMessage('TrackableObjectGraph', checkpointObjects);
  return nodes.map(({ attributes }) => attributes.map(({ checkpointKey }) => checkpointKey));
}

/**
 * For TensorFlow 2, whose graph renames variables. The checkpoint's object graph leads from a key to
 * the object with the original name. `keys` has the key that each variable was restored from.
 */
export function labelFromObjects(
  objects: SavedObjectGraph,
  checkpointObjects: Uint8Array,
  keys: ReadonlyMap<string, string>,
): Labeller {
  const labels = new Map<string | undefined, VariableLabel>();
  checkpointKeysOf(checkpointObjects).forEach((objectKeys, id) => {
    const kind = objects.nodes[id]?.kind;
    if (kind?.case !== 'variable') return;
    const { name, trainable } = kind.value;
    for (const key of objectKeys) labels.set(key, { name, trainable });
  });
  return ({ node, sharedName }) => {
    const label = labels.get(keys.get(sharedName));
    // The others hold the paths of assets.
    if (!keys.has(sharedName)) return undefined;
    return { name: label?.name || node.name, trainable: label?.trainable ?? false };
  };
}
