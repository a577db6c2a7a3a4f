// Tells whether a graph needs the picture decoder, without decoding its nodes and functions.

import { fieldNumbersOf } from '../proto/schema.js';

const OPS = /^(Decode(Jpeg|AndCropJpeg|Png|Image)|ExtractJpegShape)$/;
const INITIALS = 'DE';
const LENGTH_DELIMITED = 2;

/** Looks for such an `op` field anywhere. Finding one by chance would only cost a download. */
export function decodesImages(graphDef: Uint8Array): boolean {
  const tag = (fieldNumbersOf('NodeDef').op << 3) | LENGTH_DELIMITED;
  return [...INITIALS].some((letter) => {
    const next = (after: number) => graphDef.indexOf(letter.charCodeAt(0), after + 1);
    for (let at = next(1); at >= 0; at = next(at)) {
      if (graphDef[at - 2] !== tag) continue;
      if (OPS.test(String.fromCharCode(...graphDef.subarray(at, at + graphDef[at - 1]))))
        return true;
    }
    return false;
  });
}
