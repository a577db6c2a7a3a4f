// Tells the whole numbers that must stay exact, such as ids and times, from large floats.

// float32 holds every whole number up to the first. No integer dtype reaches past the second.
const FLOAT32_EXACT_LIMIT = 2 ** 24;
const INTEGER_LIMIT = 2 ** 64;

/**
 * Whether `value` is a whole number that float32 would change. One with a single significant digit,
 * such as 1e12, is a magnitude and may be rounded. Two digits can be a time: 1700000000000.
 */
export function needsFloat64(value: number): boolean {
  const size = Math.abs(value);
  if (size <= FLOAT32_EXACT_LIMIT || size > INTEGER_LIMIT) return false;
  return Number.isInteger(size) && Math.fround(size) !== size && !/^\d0+$/.test(String(size));
}
