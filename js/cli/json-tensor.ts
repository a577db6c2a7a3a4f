// Tensors to and from JSON. What JSON has no exact number for is a string: "NaN", "Infinity",
// "-Infinity" and integers beyond 2^53. Bytes that are not UTF-8 are {"b64": ...}.

import { isUtf8 } from 'node:buffer';

import { invalidArgument } from '../errors.js';
import { tensor, type DType, type PlainValue, type Tensor } from '../index.js';
import { isComplex, requireDepth } from '../plain-value.js';

function mapLeaves(value: unknown, convert: (leaf: unknown) => unknown, depth = 0): unknown {
  if (!Array.isArray(value)) return convert(value);
  requireDepth(depth);
  return value.map((item) => mapLeaves(item, convert, depth + 1));
}

function readFloat(leaf: unknown): unknown {
  if (typeof leaf === 'string') return /^(NaN|-?Infinity)$/.test(leaf) ? Number(leaf) : leaf;
  if (typeof leaf !== 'object' || leaf === null || !('re' in leaf && 'im' in leaf)) return leaf;
  return { re: readFloat(leaf.re), im: readFloat(leaf.im) };
}

function readInteger(leaf: unknown): unknown {
  if (Number.isInteger(leaf) && !Number.isSafeInteger(leaf)) {
    throw invalidArgument(`A JSON number as large as ${leaf} is not exact: put it in quotes`);
  }
  return typeof leaf === 'string' && /^-?\d+$/.test(leaf) ? BigInt(leaf) : leaf;
}

function readString(leaf: unknown): unknown {
  const encoded = (leaf as { b64?: unknown } | null)?.b64;
  return typeof encoded === 'string' ? Buffer.from(encoded, 'base64') : leaf;
}

export function tensorFromJson(value: unknown, dtype: DType): Tensor {
  const read = dtype === 'string' ? readString : dtype.includes('int') ? readInteger : readFloat;
  return tensor(mapLeaves(value, read) as PlainValue, { dtype });
}

function writeFloat(value: number, isSingle: boolean): number | string {
  if (!Number.isFinite(value)) return String(value);
  // Without the digits that only come from widening to a double.
  for (let digits = 6; isSingle && digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

function writeNumber(leaf: unknown, dtype: DType): unknown {
  if (typeof leaf === 'bigint')
    return Number.isSafeInteger(Number(leaf)) ? Number(leaf) : `${leaf}`;
  const isSingle = /^(b?float16|float32|complex64)$/.test(dtype);
  if (typeof leaf === 'number') return writeFloat(leaf, isSingle);
  if (!isComplex(leaf)) return leaf;
  return { re: writeFloat(leaf.re, isSingle), im: writeFloat(leaf.im, isSingle) };
}

export async function tensorToJson(value: Tensor): Promise<unknown> {
  const { dtype } = value;
  if (dtype !== 'string') return mapLeaves(value.array(), (leaf) => writeNumber(leaf, dtype));
  const strings = (await value.readBytes()) as Uint8Array[];
  let next = 0;
  return mapLeaves(value.array(), (text) => {
    const bytes = strings[next++];
    return isUtf8(bytes) ? text : { b64: Buffer.from(bytes).toString('base64') };
  });
}
