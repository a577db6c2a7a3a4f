// Fetches the code that only some graphs need, before one is imported.

import { WireType } from '@bufbuild/protobuf/wire';
import { dtypeToEnum } from '../../base/dtype.js';
import type { Transfer } from '../../files/transfer.js';
import { fieldNumbersOf } from '../../proto/schema.js';
import { loadPart, needsExtraPart } from '../../wasm/init.js';
import { loadDecoder } from '../../wasm/load-image-decoder.js';
import { latin1 } from './main-file.js';

const PICTURE_OPS = /^(Decode(Jpeg|AndCropJpeg|Png|Image)|ExtractJpegShape)$/;
const LONGEST_NAME = 40;

const isCapital = (code: number) => code >= 65 && code <= 90;

/**
 * Looks for `op` fields anywhere, without decoding, and for attributes that are a half type, which
 * have the same tag. What is found by chance only costs a download.
 */
function survey(graphDef: Uint8Array): { ops: string[]; hasHalves: boolean } {
  const tag = (fieldNumbersOf('NodeDef').op << 3) | WireType.LengthDelimited;
  const typeTag = fieldNumbersOf('AttrValue').type << 3;
  const halves: number[] = [dtypeToEnum('float16'), dtypeToEnum('bfloat16')];
  const ops = new Set<string>();
  let hasHalves = false;
  for (let at = graphDef.indexOf(tag); at >= 0; at = graphDef.indexOf(tag, at + 1)) {
    const [length, start] = [graphDef[at + 1], at + 2];
    hasHalves ||=
      length === 2 && graphDef[start] === typeTag && halves.includes(graphDef[start + 1]);
    if (length > LONGEST_NAME || !isCapital(graphDef[start])) continue;
    ops.add(latin1(graphDef.subarray(start, start + length)));
  }
  return { ops: [...ops], hasHalves };
}

/** A failure is left to the runs that need the decoder: others feed pixels in its place. */
export async function fetchDecoderFor(ops: readonly string[]): Promise<void> {
  if (ops.some((op) => PICTURE_OPS.test(op))) await loadDecoder().catch(() => undefined);
}

export async function fetchCodeFor(graphDef: Uint8Array, transfer: Transfer): Promise<void> {
  const { ops, hasHalves } = survey(graphDef);
  const extra = (hasHalves || needsExtraPart(ops)) && loadPart('extra');
  await transfer.until(Promise.all([extra, fetchDecoderFor(ops)]));
}
