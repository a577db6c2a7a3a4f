// The ops that Keras records as layers.

import { OpError } from '../../../base/errors.js';
import {
  camelCase,
  instanceName,
  mapKeys,
  type Dialect,
  type Serialized,
} from '../../engine/config.js';
import type { Layer } from '../../engine/layer.js';
import { newName } from '../../engine/names.js';
import { KerasOperation } from './keras-operation.js';
import { findKerasOp } from './keras/table.js';

const isKerasOp = ({ module, class_name }: Serialized) =>
  /^keras(\.src)?\.ops\b/.test(module ?? '') ||
  (module === 'keras.src.activations.activations' && class_name !== 'function');

/** Whether it is one of `keras.ops`, or one of Keras 2's layers that stand for TensorFlow's ops. */
export const isOperation = (stored: Serialized): boolean =>
  isKerasOp(stored) ||
  ['TFOpLambda', 'SlicingOpLambda', 'TensorFlowOpLayer'].includes(stored.class_name);

/** The op's name if it is not supported. */
export const unknownOperation = (stored: Serialized): string | undefined =>
  findKerasOp(stored.class_name) ? undefined : stored.class_name;

export function reviveOperation(stored: Serialized & { name?: string }, _dialect: Dialect): Layer {
  const op = findKerasOp(stored.class_name);
  if (!op) throw new OpError('UNIMPLEMENTED', `The op ${stored.class_name} is not supported`);
  const { name, ...settings } = mapKeys(stored.config ?? {}, camelCase);
  // Some versions store a policy, which no op uses.
  if (!Object.hasOwn(op.settings, 'dtype')) delete settings.dtype;
  const ownName = stored.name ?? name ?? newName(instanceName(op.className));
  return new KerasOperation(op, settings, ownName as string);
}
