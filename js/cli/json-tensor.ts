// Tensors to and from JSON. What many readers of JSON have no number for is a string: "NaN",
// "Infinity", "-Infinity" and integers beyond 2^53. Bytes that are not UTF-8 are {"b64": ...}.

import { isUtf8 } from 'node:buffer';

import { invalidArgument } from '../base/errors.js';
import { tensor, type DType, type PlainValue, type Tensor } from '../index.js';
import { isNarrowFloat, requireDepth } from '../base/plain-value.js';
import { jsonElements } from '../values/tensor-primitive.js';

function mapLeaves(value: unknown, convert: (leaf: unknown) => unknown, depth = 0): unknown {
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
  return typeof encoded === 'string' ? Buffer.from(encoded, 'base64') : leaf;
}

export function tensorFromJson(value: unknown, dtype: DType): Tensor {
  const read = dtype === 'string' ? readString : dtype.includes('int') ? readInteger : readFloat;
  return tensor(mapLeaves(value, read) as PlainValue, { dtype });
}

/** Without the digits that only come from widening a float32 to a double. */
function shortenSingle(value: number): number {
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

export async function tensorToJson(value: Tensor): Promise<unknown> {
  const { dtype } = value;
  if (dtype !== 'string')
    return jsonElements(value.array(), isNarrowFloat(dtype) ? shortenSingle : undefined);
  const strings = (await value.readBytes()) as Uint8Array[];
  let next = 0;
  return mapLeaves(value.array(), (text) => {
    const bytes = strings[next++];
    return isUtf8(bytes) ? text : { b64: Buffer.from(bytes).toString('base64') };
  });
}
