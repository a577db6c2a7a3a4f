// Unpacks a gzip file, within a limit, and checks what comes out.

import { Gunzip } from 'fflate';
import { dataViewOf } from '../../base/typed-arrays.js';
import { requireModestGrowth } from '../size-limit.js';
import { checksumOf, cutOffOrDamaged, requireFewMembers } from './checks.js';

// A piece can grow a thousandfold before the limit is looked at.
const PIECE_BYTES = 1 << 14;
// A header without end would be copied again with every piece.
const MAX_BYTES_WITHOUT_OUTPUT = 1 << 20;
// A checksum and a size.
const TRAILER_BYTES = 8;
// The most with which the size of anything can end.
const TRAILING_ZEROS = 3;

/** One of the streams that a file has one after the other. Nearly every file has just one. */
interface Member {
  readonly pieces: Uint8Array[];
  /** Where the next one starts. */
  end?: number;
}

const damaged = (cause?: unknown) =>
  cutOffOrDamaged('its contents do not match the checksum and size at its end', cause);

/** Where the last member may end, the latest first. BSD's tar pads what it pipes with zeros. */
function possibleEnds(file: Uint8Array): number[] {
  let end = file.length;
  while (file[end - 1] === 0) end--;
  const ends = Array.from({ length: TRAILING_ZEROS + 1 }, (_, zeros) => end + zeros);
  return ends.filter((each) => each <= file.length).reverse();
}

function inflate(file: Uint8Array, outerSize: number): Member[] {
  const [end] = possibleEnds(file);
  const members: Member[] = [{ pieces: [] }];
  let [at, lastOutputAt, size] = [0, 0, 0];
  const stream = new Gunzip((piece) => {
    if (piece.length === 0) return;
    requireModestGrowth((size += piece.length), outerSize);
    members.at(-1)!.pieces.push(piece);
    lastOutputAt = at;
  });
  stream.onmember = (start) => {
    members.at(-1)!.end = start;
    requireFewMembers(members.push({ pieces: [] }));
  };
  for (; at < end; at += PIECE_BYTES) {
    if (at - lastOutputAt > MAX_BYTES_WITHOUT_OUTPUT) throw damaged();
    stream.push(file.subarray(at, Math.min(at + PIECE_BYTES, end)));
  }
  return members;
}

const sizeOf = (pieces: readonly Uint8Array[]) => pieces.reduce((sum, p) => sum + p.length, 0);

/** fflate does not look at the trailer. */
function matchesTrailer(file: Uint8Array, { pieces, end }: Member): boolean {
  const view = dataViewOf(file);
  const [checksum, size] = [checksumOf(pieces), sizeOf(pieces)];
  // The trailer of nothing is all zeros.
  if (size === 0)
    return file
      .subarray(0, end)
      .subarray(-TRAILER_BYTES)
      .every((byte) => byte === 0);
  return (end === undefined ? possibleEnds(file) : [end]).some(
    (at) =>
      view.getInt32(at - TRAILER_BYTES, true) === checksum &&
      view.getUint32(at - TRAILER_BYTES / 2, true) === size,
  );
}

/** The contents, in pieces. The limit goes by `outerSize`: this file's, or an archive's around it. */
export function gunzip(file: Uint8Array, outerSize: number): Uint8Array[] {
  let members;
  try {
    members = inflate(file, outerSize);
  } catch (cause) {
    throw damaged(cause);
  }
  if (!members.every((member) => matchesTrailer(file, member))) throw damaged();
  return members.flatMap(({ pieces }) => pieces);
}
