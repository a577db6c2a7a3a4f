// The ops that Keras records as layers.

import { OpError } from '../../../base/errors.js';
import { camelCase, mapKeys, type Serialized } from '../../engine/config.js';
import type { Layer } from '../../engine/layer.js';
import { KerasOperation } from './keras-operation.js';
import { findKerasOp } from './keras/table.js';
import { TensorFlowFunctionLayer, TensorFlowNodeLayer } from './tensorflow/layers.js';
import { findFunction, findRawOp } from './tensorflow/table.js';

interface StoredOperation extends Serialized {
  name?: string;
  inbound_nodes?: unknown[];
}

function isKerasOp({ module, class_name, config, inbound_nodes }: StoredOperation): boolean {
  if (module === 'keras.src.activations.activations') return class_name !== 'function';
  if (module) return /^keras(_core)?(\.src)?\.ops\b/.test(module);
  // An `.h5` file of Keras 3 names no modules, but every layer there says whether it is trainable.
  const isCalled = Array.isArray(Object(inbound_nodes?.[0]).args);
  return isCalled && config?.trainable === undefined && findKerasOp(class_name) !== undefined;
}

/** The settings that earlier versions of Keras 3 had other names for. */
const RENAMED_SETTINGS: Record<string, string> = {
  num_tokens: 'numClasses',
  threshold_value: 'threshold',
  value: 'defaultValue',
};

const currentName = (key: string) =>
  Object.hasOwn(RENAMED_SETTINGS, key) ? RENAMED_SETTINGS[key] : camelCase(key);

const KERAS_2_CLASSES =
  /^(TFOpLambda|SlicingOpLambda|TensorFlowOpLayer|Instance(Property|Method)|ClassMethod)$/;

/** Whether it is one of `keras.ops`, or one of Keras 2's layers that stand for TensorFlow's ops. */
export const isOperation = (stored: Serialized): boolean =>
  isKerasOp(stored) || KERAS_2_CLASSES.test(stored.class_name);

/** What the op is called in Python, and how to make its layer if it is supported. */
function identify(stored: StoredOperation): [string, (() => Layer) | undefined] {
  const { class_name: className } = stored;
  const config = stored.config ?? {};
  const name = (stored.name ?? config.name ?? undefined) as string | undefined;
  if (isKerasOp(stored)) {
    const op = findKerasOp(className);
    const { name: _, dtype, ...settings } = mapKeys(config, currentName);
    // Some versions store a policy with every op, which has no effect.
    if (op && Object.hasOwn(op.settings, 'dtype')) settings.dtype = dtype;
    return [`keras.ops.${className}`, op && (() => new KerasOperation(op, settings, name))];
  }
  if (className === 'TensorFlowOpLayer') {
    const type = String(Object(config.node_def).op);
    const op = findRawOp(type);
    const options = { name: stored.name ?? `tf_op_layer_${name}` };
    return [`tf.raw_ops.${type}`, op && (() => new TensorFlowNodeLayer(op, config, options))];
  }
  if (className.endsWith('Lambda')) {
    const [op, symbol] = [findFunction(String(config.function)), `tf.${config.function}`];
    return [symbol, op && (() => new TensorFlowFunctionLayer(op, className, symbol, { name }))];
  }
  // These only serve ragged and sparse tensors.
  return [
    `tf.${config.cls_symbol ?? 'RaggedTensor'}.${config.attr_name ?? config.method_name}`,
    undefined,
  ];
}

/** The op's name if it is not supported. */
export function unknownOperation(stored: Serialized): string | undefined {
  const [name, make] = identify(stored);
  return make ? undefined : name;
}

export function reviveOperation(stored: Serialized): Layer {
  const [name, make] = identify(stored);
  if (make) return make();
  throw new OpError('UNIMPLEMENTED', `The op ${name} is not supported`);
}
