// Initializers by Keras's names.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { glorotUniform, ones, zeros, type Initializer } from '../../variables/initializers.js';
import { instanceName, isSerialized, type Serialized } from '../engine/config.js';

/** A name such as `'he_normal'`, a function, or an initializer as a file has it. */
export type InitializerOption = string | Initializer | Serialized;

export function getInitializer(option: InitializerOption): Initializer {
  if (typeof option === 'function') return option;
  const name = instanceName(isSerialized(option) ? option.class_name : option);
  const make = { zeros, ones, glorot_uniform: glorotUniform }[name];
  if (make) return make();
  throw invalidArgument(`Unknown initializer ${describeValue(name)}`);
}
