// Writes the core's bytes to a GPU buffer.

// Small enough to stay in the cache. A copy of the whole would cost six times as much.
const PIECE_BYTES = 1 << 20;

let piece: Uint8Array<ArrayBuffer> | undefined;

/** `contents` is a whole number of words. */
export function writeBuffer(queue: GPUQueue, buffer: GPUBuffer, contents: Uint8Array<ArrayBuffer>) {
  if (contents.buffer instanceof ArrayBuffer) return queue.writeBuffer(buffer, 0, contents);
  // The `webgpu` package for Node crashes on the shared memory of a build with threads.
  piece ??= new Uint8Array(PIECE_BYTES);
  for (let start = 0; start < contents.length; start += PIECE_BYTES) {
    const part = contents.subarray(start, start + PIECE_BYTES);
    piece.set(part);
    queue.writeBuffer(buffer, start, piece, 0, part.length);
  }
}
