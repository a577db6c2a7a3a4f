// Puts together a dataset that is stored in chunks, as a compressed one is. jsfive does so element
// by element, and inflates without a bound.

import { unzlibSync } from 'fflate';
import { Filters } from 'jsfive';
import { OpError } from '../../base/errors.js';
import { countElements } from '../../base/shape.js';
import type { Hdf5File } from './hdf5-file.js';

const GZIP = 1;
const CHECKSUM_SIZE = 4;
const NODE = { levelAt: 5, countAt: 6, entriesAt: 24 };

export interface Chunking {
  /** Of the tree that lists the chunks. */
  address: number;
  chunkShape: readonly number[];
  /** In the order in which they were applied. */
  filters: readonly number[];
}

function* chunksIn(file: Hdf5File, root: number, rank: number) {
  const { view } = file;
  // A size, a mask, an offset for each axis and one more, and an address.
  const entrySize = 8 * (rank + 3);
  for (const pending = [root]; pending.length > 0;) {
    const node = pending.pop()!;
    for (let i = 0; i < view.getUint16(node + NODE.countAt, true); i++) {
      file.spend(entrySize);
      const at = node + NODE.entriesAt + i * entrySize;
      const address = file.offsetAt(at + entrySize - 8);
      if (view.getUint8(node + NODE.levelAt) > 0) {
        pending.push(address);
        continue;
      }
      yield {
        stored: file.range(address, view.getUint32(at, true)),
        skippedFilters: view.getUint32(at + 4, true),
        corner: Array.from({ length: rank }, (_, axis) => file.offsetAt(at + 8 + 8 * axis)),
      };
    }
  }
}

function undoFilter(id: number, bytes: Uint8Array, size: number, width: number): Uint8Array {
  if (id === GZIP) return unzlibSync(bytes, { out: new Uint8Array(size + CHECKSUM_SIZE) });
  const undo = Filters.get(id);
  if (undo) return new Uint8Array(undo(new Uint8Array(bytes).buffer, width));
  throw new OpError(
    'UNIMPLEMENTED',
    `The weights are compressed with HDF5's filter ${id}, and only gzip is supported`,
  );
}

/** The dataset's bytes. Its elements have `width` of them each. */
export function joinChunks(
  file: Hdf5File,
  { address, chunkShape, filters }: Chunking,
  shape: readonly number[],
  width: number,
): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(countElements(shape) * width);
  const chunkSize = countElements(chunkShape) * width;
  let numMissing = whole.length;
  for (const { stored, skippedFilters, corner } of chunksIn(file, address, shape.length)) {
    file.spend(stored.length);
    file.unpack(chunkSize);
    const chunk = filters.reduceRight<Uint8Array>(
      (bytes, id, i) =>
        skippedFilters & (1 << i) ? bytes : undoFilter(id, bytes, chunkSize, width),
      stored,
    );
    if (chunk.length !== chunkSize) throw new Error('a chunk has the wrong size');
    const copy = (axis: number, from: number, to: number) => {
      const count = Math.max(0, Math.min(chunkShape[axis], shape[axis] - corner[axis]));
      const [source, target] = [from * chunkShape[axis], to * shape[axis] + corner[axis]];
      if (axis < shape.length - 1) {
        for (let i = 0; i < count; i++) copy(axis + 1, source + i, target + i);
        return;
      }
      whole.set(chunk.subarray(source * width, (source + count) * width), target * width);
      numMissing -= count * width;
    };
    copy(0, 0, 0);
  }
  if (numMissing !== 0) throw new Error('some of the chunks of a weight are missing');
  return whole;
}
