// Changes a flatbuffer in place, so that its other offsets stay right.

const NUMBERS = [0, 1, 2, 3, 4, -1, -2, 255, 65536, 2 ** 30, 2 ** 31 - 1, -(2 ** 31)];
const HEADER_BYTES = 8;

export function mutateFlatbuffer(original, dice) {
  const bytes = new Uint8Array(original);
  const words = new Int32Array(bytes.buffer, 0, bytes.length >> 2);
  // Indices, sizes and options are small, and weights and names seldom are.
  const small = [...words.keys()].filter((at) => Math.abs(words[at]) < 256);
  if (small.length === 0) return bytes;
  for (let count = 1 + dice.below(3); count > 0; count--) {
    const at = dice.pick(small);
    const choice = dice.below(8);
    if (choice < 3) words[at] = dice.pick(NUMBERS);
    else if (choice < 5) words[at] += dice.pick([-4, -1, 1, 4]);
    else if (choice < 6) words[at] = words[dice.pick(small)];
    else bytes[HEADER_BYTES + dice.below(bytes.length - HEADER_BYTES)] = dice.below(24);
  }
  return dice.below(50) ? bytes : bytes.subarray(0, dice.below(bytes.length));
}
