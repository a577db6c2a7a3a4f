// Row-major index arithmetic, for computing expected values the slow way.

export const range = (length: number) => Array.from({ length }, (_, i) => i);

export const sizeOf = (shape: number[]) => shape.reduce((product, size) => product * size, 1);

export const coordinatesOf = (offset: number, shape: number[]) =>
  shape.map((size, axis) => Math.floor(offset / sizeOf(shape.slice(axis + 1))) % size);

/** Where `coordinates` fall in a tensor of `shape`, which is broadcast to reach them. */
export function offsetOf(coordinates: number[], shape: number[]): number {
  const own = coordinates.slice(coordinates.length - shape.length);
  return shape.reduce((offset, size, axis) => offset * size + (own[axis] % size), 0);
}
