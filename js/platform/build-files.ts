// The entry point's `.wasm` files.

import type { Build } from './builds.js';

export function fileNameOf(build: Build): string {
  return build === 'simd' ? 'tensorloom.wasm' : `tensorloom.${build}.wasm`;
}

/**
 * Every `.wasm` file is named in exactly this form. Bundlers recognise it and copy the file, and
 * scripts/build/esbuild-entries.mjs does so for the one that does not.
 */
export function urlBesideCode(build: Build): string {
  switch (build) {
    case 'simd':
      return new URL('./tensorloom.wasm', import.meta.url).href;
    case 'simd-threads':
      return new URL('./tensorloom.simd-threads.wasm', import.meta.url).href;
    case 'relaxed':
      return new URL('./tensorloom.relaxed.wasm', import.meta.url).href;
    case 'relaxed-threads':
      return new URL('./tensorloom.relaxed-threads.wasm', import.meta.url).href;
  }
}
