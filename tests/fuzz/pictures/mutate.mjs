// Damages a picture file, and puts a PNG's checksums right so that reading gets past them.
import { crc32 } from 'node:zlib';

const BYTES = [0, 1, 2, 3, 4, 8, 0x10, 0x11, 0x22, 0x7f, 0x80, 0xff];
const PNG_SIGNATURE_BYTES = 8;

function repairChecksums(file) {
  for (let at = PNG_SIGNATURE_BYTES; at + 12 <= file.length;) {
    const end = at + 8 + file.readUInt32BE(at);
    if (end + 4 > file.length) return;
    at = file.writeUInt32BE(crc32(file.subarray(at + 4, end)), end);
  }
}

function changeOnce(file, dice) {
  // Headers come first, and have most of what can go wrong.
  const at = dice.below(dice.below(2) ? file.length : Math.min(file.length, 200));
  const before = file.subarray(0, at);
  const kind = dice.below(8);
  if (kind === 0) return Buffer.from(before);
  if (kind === 1) return Buffer.concat([before, file.subarray(dice.below(file.length))]);
  const byte = kind < 5 ? dice.pick(BYTES) : dice.below(256);
  return Buffer.concat([before, Buffer.of(byte), file.subarray(at + 1)]);
}

export function mutate(seed, dice) {
  let file = seed;
  for (let count = dice.below(3); count >= 0; count--) file = changeOnce(file, dice);
  if (file.includes('IHDR')) repairChecksums(file);
  return file;
}
