// The WebAssembly of `tensorloom`, which importing this file offers.

import type { Build } from '../../platform/builds.js';
import { unicodeHost } from '../unicode.js';
import { offerEdition, type Edition } from './edition.js';

function urlBesideCode(build: Build): string {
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

const urlOfHdf5Writer = () => new URL('./tensorloom.hdf5.wasm', import.meta.url).href;

/** @internal */
export const FULL: Edition = {
  name: 'full',
  stem: 'tensorloom',
  urlBesideCode,
  urlOfHdf5Writer,
  complete: (core) => void Object.assign(core.host, unicodeHost(core)),
};

offerEdition(FULL);
