// Reads JSON without losing the digits of 64-bit integers.

import { parse, splitNumber } from 'lossless-json';

const isBeyondDouble = (value: unknown) =>
  typeof value === 'number' && !Number.isSafeInteger(value) && isWithin64Bits(value);

const isWithin64Bits = (value: number) => Number.isInteger(value) && Math.abs(value) <= 2 ** 64;

function mayHaveLostDigits(json: unknown): boolean {
  for (const pending: unknown[] = [[json]]; pending.length > 0;) {
    for (const item of Object.values(pending.pop()!)) {
      if (isBeyondDouble(item)) return true;
      if (typeof item === 'object' && item !== null) pending.push(item);
    }
  }
  return false;
}

function parseNumber(text: string): number | bigint {
  const value = Number(text);
  if (!isBeyondDouble(value)) return value;
  const { sign, digits, exponent } = splitNumber(text);
  return digits.length > exponent + 1 ? value : BigInt(sign + digits.padEnd(exponent + 1, '0'));
}

/** Like `JSON.parse`, but an integer of up to 64 bits that a number cannot hold is a bigint. */
export function parseExactJson(text: string): unknown {
  // The engine's parser is many times faster, but Node 20's does not show a number's digits.
  const json: unknown = JSON.parse(text);
  return mayHaveLostDigits(json) ? parse(text, null, parseNumber) : json;
}
