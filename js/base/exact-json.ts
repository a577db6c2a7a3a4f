// Reads JSON without losing the digits of 64-bit integers.

import { parse, splitNumber } from 'lossless-json';

import { isBeyondDouble, mayHaveLostDigits } from './lost-digits.js';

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
