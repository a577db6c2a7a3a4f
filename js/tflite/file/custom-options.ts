// The options of custom operators, which are a FlexBuffer or the bytes of a C struct.

import { toReference, type Reference } from 'flatbuffers/mjs/flexbuffers/reference.js';
import { ValueType } from 'flatbuffers/mjs/flexbuffers/value-type.js';
import { invalidArgument } from '../../base/errors.js';

/** The library's search for a key never ends if the length overflows. */
function fits(list: Reference, bytes: Uint8Array): boolean {
  const length = list.length();
  // It remembers a 64-bit length as a bigint, which it then cannot use.
  Object.assign(list, { _length: length });
  return length <= bytes.length;
}

/** The library reads through a DataView, and throws for a bad offset as for a missing key. */
function find<T>(bytes: Uint8Array, key: string | number, read: (item: Reference) => T | null) {
  try {
    const root = toReference(new Uint8Array(bytes).buffer);
    return fits(root, bytes) ? (read(root.get(key as number)) ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

function present<T>(value: T | undefined, key: string | number): T {
  if (value !== undefined) return value;
  throw invalidArgument(`Its options have no valid '${key}'`);
}

function numberIn(item: Reference): number | null {
  const value = item.floatValue() ?? item.intValue() ?? item.boolValue();
  return value === null ? null : Number(value);
}

export const customNumber = (bytes: Uint8Array, key: string, fallback?: number) =>
  present(find(bytes, key, numberIn) ?? fallback, key);

export function customNumbers(bytes: Uint8Array, key: string): number[] {
  const read = (list: Reference) =>
    list.isVector() && fits(list, bytes)
      ? Array.from({ length: list.length() }, (_, index) => numberIn(list.get(index)) ?? NaN)
      : null;
  return present(find(bytes, key, read), key);
}

/** A string that need not be text. It is laid out as a blob is. */
export function customBytes(bytes: Uint8Array, index: number): Uint8Array {
  const read = (item: Reference) =>
    item.isString()
      ? Object.assign(item, { valueType: ValueType.BLOB } as object).blobValue()
      : null;
  return present(find(bytes, index, read), index);
}

export function structOfInts(bytes: Uint8Array, length: number): number[] {
  if (bytes.length < 4 * length) throw invalidArgument(`Its options lack ${length} integers`);
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  return Array.from({ length }, (_, index) => view.getInt32(4 * index, true));
}
