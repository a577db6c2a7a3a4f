// Reads a flatbuffer's tables from descriptions of their fields. Every offset is checked.

import { ByteBuffer } from 'flatbuffers';
import { invalidArgument } from '../../base/errors.js';
import { Allowance } from './allowance.js';

export const damaged = (how: string) => invalidArgument(`This TFLite model is damaged: ${how}`);

/** The library's other reads all go through these three. */
class CheckedBuffer extends ByteBuffer {
  /** Tables can share what they point to, so a small file could otherwise take any time. */
  readonly reads = new Allowance(8 * this.capacity() + 4096, 'reading');

  range(start: number, length: number): Uint8Array {
    return this.bytes().subarray(this.#checked(start, length), start + length);
  }

  override readUint8(at: number): number {
    return super.readUint8(this.#checked(at, 1));
  }

  override readUint16(at: number): number {
    return super.readUint16(this.#checked(at, 2));
  }

  override readInt32(at: number): number {
    return super.readInt32(this.#checked(at, 4));
  }

  #checked(start: number, length: number): number {
    if (start >= 0 && length >= 0 && start + length <= this.capacity()) return start;
    throw damaged(`it points beyond its ${this.capacity()} bytes, so it may have been cut short`);
  }
}

type NumberType = 'u8' | 'u16' | 'i32' | 'u32' | 'i64' | 'f32';

const NUMBERS: Record<NumberType, [width: number, (from: ByteBuffer, at: number) => number]> = {
  u8: [1, (from, at) => from.readUint8(at)],
  u16: [2, (from, at) => from.readUint16(at)],
  i32: [4, (from, at) => from.readInt32(at)],
  u32: [4, (from, at) => from.readUint32(at)],
  i64: [8, (from, at) => Number(from.readInt64(at))],
  f32: [4, (from, at) => from.readFloat32(at)],
};

type Values = Record<NumberType, number> &
  Record<`${NumberType}[]`, number[]> & {
    bool: boolean;
    text: string;
    /** A view of the file. */
    bytes: Uint8Array;
    table: Table;
    'table[]': Table[];
    unused: undefined;
  };

/** A table's fields in the schema's order, each with its type and any default other than 0. */
export type Fields = Readonly<
  Record<string, keyof Values | readonly [NumberType | 'bool', number]>
>;

export type Read<F extends Fields> = {
  [Name in keyof F]: Values[F[Name] extends readonly [infer Type, number]
    ? Type & keyof Values
    : F[Name] & keyof Values];
};

/** One that the file leaves out has every field's default. */
export class Table {
  private constructor(
    private readonly buffer: CheckedBuffer,
    private readonly position: number | undefined,
  ) {}

  static rootOf(bytes: Uint8Array): Table {
    const buffer = new CheckedBuffer(bytes);
    return new Table(buffer, buffer.__indirect(0));
  }

  get isPresent(): boolean {
    return this.position !== undefined;
  }

  /** Bytes that lie after the flatbuffer, which cannot itself exceed 2 GB. */
  bytesAt(offset: number, size: number): Uint8Array {
    return this.buffer.range(offset, size);
  }

  read<const F extends Fields>(fields: F): Read<F> {
    const { buffer, position } = this;
    const entries = Object.entries(fields).map(([name, field], slot) => {
      const [type, fallback] = typeof field === 'string' ? [field, 0] : field;
      const offset = position === undefined ? 0 : buffer.__offset(position, 4 + 2 * slot);
      return [name, this.#field(type, offset ? position! + offset : undefined, fallback)];
    });
    return Object.fromEntries(entries);
  }

  #field(type: keyof Values, at: number | undefined, fallback: number): unknown {
    const { buffer } = this;
    if (type === 'unused') return undefined;
    if (type === 'table') return new Table(buffer, at && buffer.__indirect(at));
    if (type === 'bool') return this.#field('u8', at, fallback) !== 0;
    if (type in NUMBERS) return at ? NUMBERS[type as NumberType][1](buffer, at) : fallback;

    const [start, length] = at ? [buffer.__vector(at), buffer.__vector_len(at)] : [0, 0];
    if (type === 'bytes') return buffer.range(start, length);
    const [width, read] = NUMBERS[type.slice(0, -2) as NumberType] ?? [type === 'text' ? 1 : 4];
    const bytes = buffer.range(start, length * width);
    buffer.reads.spend(bytes.length);
    if (type === 'text') return new TextDecoder().decode(bytes);
    return Array.from({ length }, (_, index) =>
      read ? read(buffer, start + index * width) : this.#field('table', start + index * width, 0),
    );
  }
}
