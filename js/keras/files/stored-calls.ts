// The calls of a functional model as files have them, in Keras 3's form and in the one before it.

import { invalidArgument } from '../../base/errors.js';
import { isPlainObject } from '../../trace/nest.js';
import { camelCase, isSerialized, mapKeys, type Dialect } from '../engine/config.js';
import type { CallOptions, Layer, LayerClass } from '../engine/layer.js';
import { instancesIn } from '../engine/nested.js';
import { itemsOf, mapItems, unsupportedSetting } from './stored-json.js';

/** One of the outputs of one of a layer's calls. */
export class Reference {
  constructor(
    readonly layer: string,
    readonly call: number,
    readonly output: number,
  ) {}
}

type StoredReference = [layer: string, call: number, output: number, options?: object];

const isReference = (value: unknown): value is StoredReference =>
  Array.isArray(value) &&
  (value.length === 3 || value.length === 4) &&
  typeof value[0] === 'string' &&
  Number.isInteger(value[1]);

/** `stored`, with a `Reference` for each tensor. Slices and other constants stay as they are. */
export function readReferences(stored: unknown): unknown {
  if (isReference(stored)) {
    const [layer, call, output] = stored;
    return layer === '_CONSTANT_VALUE' ? output : new Reference(layer, call, output);
  }
  if (isSerialized(stored) && stored.class_name === '__keras_tensor__') {
    return readReferences(stored.config.keras_history);
  }
  return mapItems(itemsOf(stored) ?? stored, readReferences);
}

/** Before Keras 3, each of a call's inputs had the options after it. */
function legacyOptions(node: unknown): object {
  if (isReference(node)) return node[3] ?? {};
  return typeof node === 'object' && node ? legacyOptions(Object.values(node)[0]) : {};
}

/** The inputs and the options to give `layer.invoke`. */
export function readCall(
  node: unknown,
  layer: Layer,
  isOperation: boolean,
  dialect: Dialect,
): [unknown, CallOptions] {
  const isModern = isPlainObject(node) && Array.isArray(node.args);
  const stored = isModern ? node : { args: [node], kwargs: legacyOptions(node) };
  const args = readReferences(stored.args) as unknown[];
  // What the caller supplies does not name its arguments, and gets those by position as one array.
  const [first, ...rest] = layer.storedAs && args.length > layer.parameters.length ? [args] : args;
  const named = mapKeys(readReferences(stored.kwargs ?? {}) as object, camelCase);
  const { [layer.parameters[0]]: byName, ...options } = layer.nameArguments(rest, named);
  // In Keras 3, the mode of the whole model overrides that of a call.
  if (dialect === 'keras3' && !isOperation) delete options.training;
  for (const key in options) if (options[key] === null && !isOperation) delete options[key];
  if (!isOperation && (layer.constructor as LayerClass).defaults) {
    const known = ['training', 'mask', ...layer.parameters];
    const unknown = Object.keys(options).find((key) => !known.includes(key) && options[key]);
    if (unknown) throw unsupportedSetting(`A call of '${layer.name}'`, unknown, options[unknown]);
  }
  const inputs = first ?? byName;
  if (instancesIn(Reference, [inputs, options]).length === 0) {
    throw invalidArgument(`A call of '${layer.name}' takes no other layer's output`);
  }
  // The older form wraps a single input in a list.
  const isWrapped = !isModern && Array.isArray(inputs) && inputs.length === 1;
  return [isWrapped ? inputs[0] : inputs, options];
}
