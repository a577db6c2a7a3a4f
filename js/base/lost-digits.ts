// Tells whether `JSON.parse` may have rounded a 64-bit integer.

export const isBeyondDouble = (value: unknown) =>
  typeof value === 'number' && !Number.isSafeInteger(value) && isWithin64Bits(value);

const isWithin64Bits = (value: number) => Number.isInteger(value) && Math.abs(value) <= 2 ** 64;

export function mayHaveLostDigits(json: unknown): boolean {
  for (const pending: unknown[] = [[json]]; pending.length > 0;) {
    for (const item of Object.values(pending.pop()!)) {
      if (isBeyondDouble(item)) return true;
      if (typeof item === 'object' && item !== null) pending.push(item);
    }
  }
  return false;
}
