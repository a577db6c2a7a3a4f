// The WebAssembly of `tensorloom/lite`, which importing this file offers.

import type { Build } from '../../platform/builds.js';
import { compileExtra } from '../files.js';
import type { Core } from '../native.js';
import { failInLite, fileNameOf, offerEdition } from './edition.js';

function urlBesideCode(build: Build): string {
  switch (build) {
    case 'simd':
      return new URL('./tensorloom.lite.wasm', import.meta.url).href;
    case 'simd-threads':
      return new URL('./tensorloom.lite.simd-threads.wasm', import.meta.url).href;
    case 'relaxed':
      return new URL('./tensorloom.lite.relaxed.wasm', import.meta.url).href;
    case 'relaxed-threads':
      return new URL('./tensorloom.lite.relaxed-threads.wasm', import.meta.url).href;
  }
}

function urlOfExtraCode(build: Build): string {
  switch (build) {
    case 'simd':
      return new URL('./tensorloom.lite-extra.wasm', import.meta.url).href;
    case 'simd-threads':
      return new URL('./tensorloom.lite-extra.simd-threads.wasm', import.meta.url).href;
    case 'relaxed':
      return new URL('./tensorloom.lite-extra.relaxed.wasm', import.meta.url).href;
    case 'relaxed-threads':
      return new URL('./tensorloom.lite-extra.relaxed-threads.wasm', import.meta.url).href;
  }
}

/** Instantiating it fills the module's table. scripts/build/split-lite.mjs has cut it out. */
async function addExtraCode(primary: WebAssembly.Exports, build: Build): Promise<void> {
  const name = fileNameOf('tensorloom.lite-extra', build);
  await WebAssembly.instantiate(await compileExtra(name, () => urlOfExtraCode(build)), { primary });
}

// A loaded model has methods that reach these.
function complete(core: Core): void {
  const train = () => failInLite('Training');
  Object.assign(core, {
    isLite: true,
    _tl_new_tape: train,
    _tl_add_gradients: train,
    _tl_sum_gradients: train,
    _tl_with_custom_gradient: train,
    _tl_observe_densifying: train,
    _tl_register_op: () => failInLite('Registering an op'),
    BundleWriter: { create: () => failInLite('Saving') },
  });
}

offerEdition({ name: 'lite', stem: 'tensorloom.lite', urlBesideCode, complete, addExtraCode });
