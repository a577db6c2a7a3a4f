// A tensor's elements in JSON. What many readers of JSON have no number for is a string: "NaN",
// "Infinity", "-Infinity" and integers beyond 2^53. Bytes that are not UTF-8 are {"b64": ...}.

import type { DType } from './dtype.js';
import { describeValue, invalidArgument } from './errors.js';
import { requireDepth, type PlainValue } from './plain-value.js';

export function mapLeaves(value: unknown, convert: (leaf: unknown) => unknown, depth = 0): unknown {
  if (!Array.isArray(value)) return convert(value);
  requireDepth(depth);
  return value.map((item) => mapLeaves(item, convert, depth + 1));
}

function readFloat(leaf: unknown): unknown {
  if (typeof leaf === 'bigint') return Number(leaf);
  if (typeof leaf === 'string') return /^(NaN|-?Infinity)$/.test(leaf) ? Number(leaf) : leaf;
  if (typeof leaf !== 'object' || leaf === null || !('re' in leaf && 'im' in leaf)) return leaf;
  return { re: readFloat(leaf.re), im: readFloat(leaf.im) };
}

function readInteger(leaf: unknown): unknown {
  if (Number.isInteger(leaf) && !Number.isSafeInteger(leaf)) {
    throw invalidArgument(`The number near ${leaf} is not an integer of 64 bits`);
  }
  return typeof leaf === 'string' && /^-?\d+$/.test(leaf) ? BigInt(leaf) : leaf;
}

function readString(leaf: unknown): unknown {
  const encoded = (leaf as { b64?: unknown } | null)?.b64;
  if (typeof encoded !== 'string') return leaf;
  try {
    // TensorFlow Serving also takes the alphabet of URLs.
    const text = atob(encoded.replaceAll('-', '+').replaceAll('_', '/'));
    return Uint8Array.from(text, (character) => character.charCodeAt(0));
  } catch (cause) {
    throw invalidArgument(`${describeValue(encoded)} is not base64`, { cause });
  }
}

/** Parsed JSON as a value for a tensor of that dtype. */
export function elementsFromJson(value: unknown, dtype: DType): PlainValue {
  const read = dtype === 'string' ? readString : dtype.includes('int') ? readInteger : readFloat;
  return mapLeaves(value, read) as PlainValue;
}

/** Without the digits that only come from widening a float32 to a double. */
export function shortenSingle(value: number): number {
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
