// Fetches the code that only some graphs need, before one is imported.

import type { Transfer } from '../../files/transfer.js';
import { fieldNumbersOf } from '../../proto/schema.js';
import { loadOps } from '../../wasm/init.js';
import { loadDecoder } from '../../wasm/load-image-decoder.js';
import { latin1 } from './main-file.js';

const PICTURE_OPS = /^(Decode(Jpeg|AndCropJpeg|Png|Image)|ExtractJpegShape)$/;
const LENGTH_DELIMITED = 2;
const LONGEST_NAME = 40;

const isCapital = (code: number) => code >= 65 && code <= 90;

/** Looks for `op` fields anywhere, without decoding. One found by chance only costs a download. */
function opsNamedIn(graphDef: Uint8Array): string[] {
  const tag = (fieldNumbersOf('NodeDef').op << 3) | LENGTH_DELIMITED;
  const names = new Set<string>();
  for (let at = graphDef.indexOf(tag); at >= 0; at = graphDef.indexOf(tag, at + 1)) {
    const [length, start] = [graphDef[at + 1], at + 2];
    if (length > LONGEST_NAME || !isCapital(graphDef[start])) continue;
    names.add(latin1(graphDef.subarray(start, start + length)));
  }
  return [...names];
}

export async function fetchCodeFor(graphDef: Uint8Array, transfer: Transfer): Promise<void> {
  const ops = opsNamedIn(graphDef);
  // A failure is left to the runs that need the decoder: others feed pixels in its place.
  const decoder = ops.some((op) => PICTURE_OPS.test(op)) && loadDecoder().catch(() => undefined);
  await transfer.until(Promise.all([loadOps(ops), decoder]));
}
