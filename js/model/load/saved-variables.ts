// The names that TensorFlow gives a SavedModel's variables, and which of them are trainable.

import { decodeMessage } from '../../proto/codec.js';
import type { MetaGraphDef, SavedObjectGraph } from '../../generated/messages.js';
import type { Operation } from '../../values/operation.js';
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

/** The nodes that give a variable the value of another. */
export const copyingsInto = ({ outputs }: Operation) =>
  outputs[0]
    .consumers()
    .filter(
      ({ type, inputs }) => type === 'AssignVariableOp' && inputs[1].op.type === 'ReadVariableOp',
    );

/** For TensorFlow 2 without its checkpoint. The graph tells namesakes apart with a number. */
export function labelFromNames(objects: SavedObjectGraph): Labeller {
  const labels = new Map<string, VariableLabel>();
  for (const { kind } of objects.nodes) {
    if (kind.case !== 'variable') continue;
    const { name, trainable } = kind.value;
    labels.set(name, { name, trainable });
  }
  return ({ node }) => {
    // Keras 3 saves an idle copy of each weight.
    if (copyingsInto(node).length > 0) return undefined;
    const label = labels.get(node.name) ?? labels.get(node.name.replace(/_\d+$/, ''));
    // The others hold the paths of assets.
    if (label || node.attr('dtype') === 'string') return label;
    return { name: node.name, trainable: false };
  };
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
