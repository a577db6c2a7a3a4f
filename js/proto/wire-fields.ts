// Takes an encoded message apart without decoding or copying its fields.

import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { invalidArgument } from '../base/errors.js';

export interface WireField {
  readonly number: number;
  /** With its tag. */
  readonly encoded: Uint8Array;
  /** Of a message, a string or a packed list. */
  readonly payload?: Uint8Array;
  /** Of a varint. */
  readonly integer?: number;
}

/** Throws `INVALID_ARGUMENT` on reaching what is not a field. */
export function* fieldsOf(message: Uint8Array): Generator<WireField> {
  const reader = new BinaryReader(message);
  while (reader.pos < reader.len) {
    const start = reader.pos;
    let number, type, payload, integer;
    try {
      [number, type] = reader.tag();
      if (type === WireType.LengthDelimited) payload = reader.bytes();
      else if (type === WireType.Varint) integer = Number(reader.int64());
      else reader.skip(type, number);
    } catch (cause) {
      const problem = reader.pos >= reader.len ? 'cut off' : 'damaged';
      throw invalidArgument(`The file is ${problem}: the field at byte ${start} is incomplete`, {
        cause,
      });
    }
    yield { number, encoded: message.subarray(start, reader.pos), payload, integer };
  }
}

/** The contents of each occurrence of a length-delimited field. */
export function payloadsOf(message: Uint8Array, number: number): Uint8Array[] {
  return [...fieldsOf(message)].flatMap((field) =>
    field.number === number && field.payload ? [field.payload] : [],
  );
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let length = 0;
  for (const part of parts) {
    bytes.set(part, length);
    length += part.length;
  }
  return bytes;
}

/**
 * A message with each occurrence of a length-delimited field replaced, or dropped if `replace`
 * returns `null`. It is the same array if nothing changes.
 */
export function replacePayloads(
  message: Uint8Array,
  number: number,
  replace: (payload: Uint8Array) => Uint8Array | null,
): Uint8Array {
  const parts: Uint8Array[] = [];
  let keptFrom = 0;
  for (const { number: found, payload, encoded } of fieldsOf(message)) {
    const replacement = found === number && payload ? replace(payload) : payload;
    if (replacement === payload) continue;
    const start = encoded.byteOffset - message.byteOffset;
    parts.push(message.subarray(keptFrom, start));
    keptFrom = start + encoded.length;
    if (!replacement) continue;
    const header = new BinaryWriter().tag(number, WireType.LengthDelimited);
    parts.push(header.uint32(replacement.length).finish(), replacement);
  }
  return parts.length === 0 ? message : concatBytes([...parts, message.subarray(keptFrom)]);
}
