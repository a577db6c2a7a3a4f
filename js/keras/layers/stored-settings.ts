// Leaving out settings that files hold, or must not.

import type { StoredConfig } from '../engine/config.js';

export const without = (settings: StoredConfig, ...keys: string[]): StoredConfig =>
  Object.fromEntries(Object.entries(settings).filter(([key]) => !keys.includes(key)));

/** Keras saves a kernel with its low-rank update added in, which leaves an ordinary layer. */
export const withoutLora = (settings: StoredConfig) => without(settings, 'loraRank', 'loraAlpha');
