// Random data that is the same in every run.
import seedrandom from 'seedrandom';

/** `length` floats in [0, 1). */
export function randomFloats(length) {
  const random = seedrandom.alea(`floats ${length}`);
  return new Float32Array(length).map(() => random());
}

/** `length` integers in [0, limit). */
export function randomIndices(length, limit) {
  const random = seedrandom.alea(`indices ${length} ${limit}`);
  return new Int32Array(length).map(() => random() * limit);
}
