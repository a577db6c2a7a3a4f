// Activations, initializers, regularizers and constraints may be given in more ways than Keras 3 reads.

import type { StoredConfig } from '../engine/config.js';
import type { Layer } from '../engine/layer.js';
import { serializeActivation } from './activation-names.js';
import { getConstraint } from './constraints.js';
import { serializeInitializer } from './initializers.js';
import { isName } from './makers.js';
import { getRegularizer } from './regularizers.js';

/** An initializer that Keras lacks has done its work once the layer is built, and is left out. */
export function withStoredParts({ config, built, policy }: Layer): StoredConfig {
  const stored: StoredConfig = { ...config };
  for (const [key, value] of Object.entries(config)) {
    if (value === null) continue;
    if (/activation$/i.test(key)) stored[key] = serializeActivation(value, policy.name);
    if (key.endsWith('Regularizer') && isName(value)) stored[key] = getRegularizer(value);
    if (key.endsWith('Constraint') && isName(value)) stored[key] = getConstraint(value);
    if (!key.endsWith('Initializer')) continue;
    const initializer = serializeInitializer(value);
    if (initializer) stored[key] = initializer;
    else if (built) delete stored[key];
  }
  return stored;
}
