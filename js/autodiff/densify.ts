// Applies the densify policy to the gradients that the core makes dense.

import { hostCallback } from '../values/callbacks.js';
import { noteDensify } from '../values/densify-policy.js';
import { core } from '../wasm/module.js';

/**
 * Has the core report to `noteDensify` from now on.
 * @internal
 */
export function observeDensifying(): void {
  const module = core();
  if (module.host.noteDensify) return;
  module.host.noteDensify = hostCallback((reply) =>
    noteDensify(`Op ${reply.text()}`, reply.shape()),
  );
  module._tl_observe_densifying();
}
