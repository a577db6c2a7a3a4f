// Fetches the picture decoder, once.

import type { OpError } from '../base/errors.js';
import { compileExtra } from './files.js';
import { decoder, DECODER_FILE } from './image-decoder.js';
import { init } from './init.js';

let loading: Promise<void> | undefined;

async function load(): Promise<void> {
  // Bundlers recognise exactly this form, and then copy the file.
  const beside = () => new URL('./tensorloom.image.wasm', import.meta.url).href;
  await init();
  decoder.module ??= await compileExtra(DECODER_FILE, beside);
}

/**
 * Fetches the picture decoder. A page awaits it before it runs `DecodeJpeg` or its kin eagerly or in
 * a graph of its own. `loadModel` and `decode` do so themselves, and Node needs no call.
 */
export function loadDecoder(): Promise<void> {
  return (loading ??= load().catch((error: OpError) => {
    loading = undefined;
    throw (decoder.failure = error);
  }));
}
