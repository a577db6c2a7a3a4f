// The WebAssembly of `tensorloom/lite`, which importing this file offers.

import { EXTRA_OPS } from '../../generated/lite-extra-ops.js';
import type { Build } from '../../platform/builds.js';
import { compileExtra } from '../files.js';
import type { Instance } from '../instantiate.js';
import { checked } from '../module.js';
import type { Core } from '../native.js';
import { failInLite, fileNameOf, offerEdition, type Part } from './edition.js';

const URLS: Record<Part | 'core', Record<Build, () => string>> = {
  core: {
    simd: () => new URL('./tensorloom.lite.wasm', import.meta.url).href,
    'simd-threads': () => new URL('./tensorloom.lite.simd-threads.wasm', import.meta.url).href,
    relaxed: () => new URL('./tensorloom.lite.relaxed.wasm', import.meta.url).href,
    'relaxed-threads': () =>
      new URL('./tensorloom.lite.relaxed-threads.wasm', import.meta.url).href,
  },
  extra: {
    simd: () => new URL('./tensorloom.lite-extra.wasm', import.meta.url).href,
    'simd-threads': () =>
      new URL('./tensorloom.lite-extra.simd-threads.wasm', import.meta.url).href,
    relaxed: () => new URL('./tensorloom.lite-extra.relaxed.wasm', import.meta.url).href,
    'relaxed-threads': () =>
      new URL('./tensorloom.lite-extra.relaxed-threads.wasm', import.meta.url).href,
  },
  gpu: {
    simd: () => new URL('./tensorloom.lite-gpu.wasm', import.meta.url).href,
    'simd-threads': () => new URL('./tensorloom.lite-gpu.simd-threads.wasm', import.meta.url).href,
    relaxed: () => new URL('./tensorloom.lite-gpu.relaxed.wasm', import.meta.url).href,
    'relaxed-threads': () =>
      new URL('./tensorloom.lite-gpu.relaxed-threads.wasm', import.meta.url).href,
  },
};

const train = () => failInLite('Training');
const builder = { create: () => failInLite('Building a conditional or a loop') };

// A loaded model has methods that reach these.
function complete(core: Core): void {
  Object.assign(core, {
    isLite: true,
    _tl_new_tape: train,
    _tl_add_gradients: train,
    _tl_sum_gradients: train,
    _tl_observe_densifying: train,
    _tl_register_op: () => failInLite('Registering an op'),
    ownElements: () => failInLite('Restoring a checkpoint'),
    BundleWriter: { create: () => failInLite('Saving') },
    IfBuilder: builder,
    LoopBuilder: builder,
  });
}

/** Instantiating a part fills the module's table. scripts/build/split-lite.mjs has cut it out. */
async function addPart(part: Part, { core, exports, build, workers }: Instance): Promise<void> {
  const module = await compileExtra(
    fileNameOf(`tensorloom.lite-${part}`, build),
    URLS[part][build],
  );
  await WebAssembly.instantiate(module, { primary: exports });
  if (part !== 'extra') return;
  workers?.addCode(module);
  // Embind replaces nothing.
  for (const name of ['IfBuilder', 'LoopBuilder']) Reflect.deleteProperty(core, name);
  checked((exports.tl_add_extra_ops as () => boolean)());
}

offerEdition({
  name: 'lite',
  stem: 'tensorloom.lite',
  urlBesideCode: (build) => URLS.core[build](),
  complete,
  addPart,
  // `Round` is a sign of Keras's int8 layers.
  needsExtraPart: (op) => EXTRA_OPS.includes(op) || op === 'Round',
});
