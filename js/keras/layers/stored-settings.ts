// Leaving out settings that files hold, or must not.

import { OpError } from '../../base/errors.js';
import { isSerialized, type StoredConfig } from '../engine/config.js';

export const without = (settings: StoredConfig, ...keys: string[]): StoredConfig =>
  Object.fromEntries(Object.entries(settings).filter(([key]) => !keys.includes(key)));

/** Such as `int8`, if `dtype` is a quantized policy or its name. */
export function quantizationModeOf(dtype: unknown): unknown {
  const policy = isSerialized(dtype) ? dtype.config : { name: dtype };
  return policy.mode ?? /^(.+)_from_/.exec(String(policy.name))?.[1];
}

/** Keras saves a kernel with its low-rank update added in, which leaves an ordinary layer. */
export function withPlainKernel(settings: StoredConfig): StoredConfig {
  const { name, dtype } = settings;
  const mode = quantizationModeOf(dtype);
  if (!mode) return without(settings, 'loraRank', 'loraAlpha');
  throw new OpError(
    'UNIMPLEMENTED',
    `The layer '${name}' is quantized to ${mode}, which is not supported. Save the model before ` +
      'it is quantized, or quantize it to int8',
  );
}
