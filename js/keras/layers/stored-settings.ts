// Between a layer's settings and those that files hold.

import { OpError } from '../../base/errors.js';
import type { StoredConfig } from '../engine/config.js';
import type { Layer } from '../engine/layer.js';

export const without = (settings: StoredConfig, ...keys: string[]): StoredConfig =>
  Object.fromEntries(Object.entries(settings).filter(([key]) => !keys.includes(key)));

/** Keras saves a kernel with its low-rank update added in, which leaves an ordinary layer. */
export const withoutLora = (settings: StoredConfig) => without(settings, 'loraRank', 'loraAlpha');

/** For `getConfig`. `what` is something that the layer does. */
export function notInKeras3({ name, className }: Layer, what: string): OpError {
  return new OpError(
    'UNIMPLEMENTED',
    `The layer '${name}' (${className}) ${what}, which a file of Keras 3 cannot hold. ` +
      'Save the model as a SavedModel instead',
  );
}
