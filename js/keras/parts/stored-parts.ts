// Activations and initializers may be given in more ways than Keras 3 reads.

import type { StoredConfig } from '../engine/config.js';
import { serializeActivation } from './activation-names.js';
import { serializeInitializer } from './initializers.js';

/** An initializer that Keras lacks has done its work once the layer is built, and is left out. */
export function withStoredParts(settings: object, isBuilt: boolean): StoredConfig {
  const stored: StoredConfig = { ...settings };
  for (const [key, value] of Object.entries(settings)) {
    if (value === null) continue;
    if (/activation$/i.test(key)) stored[key] = serializeActivation(value);
    if (!key.endsWith('Initializer')) continue;
    const initializer = serializeInitializer(value);
    if (initializer) stored[key] = initializer;
    else if (isBuilt) delete stored[key];
  }
  return stored;
}
