// The ops that Keras records as layers.

import type { Dialect, Serialized } from '../../engine/config.js';
import type { Layer } from '../../engine/layer.js';

/** Whether it is one of `keras.ops`, or one of Keras 2's layers that stand for TensorFlow's ops. */
export const isOperation = ({ module, class_name }: Serialized): boolean =>
  /^keras(\.src)?\.ops/.test(module ?? '') ||
  ['TFOpLambda', 'SlicingOpLambda', 'TensorFlowOpLayer'].includes(class_name);

/** The op's name if it is not supported. */
export const unknownOperation = (stored: Serialized): string | undefined => stored.class_name;

export function reviveOperation(stored: Serialized, _dialect: Dialect): Layer {
  throw new Error(stored.class_name);
}
