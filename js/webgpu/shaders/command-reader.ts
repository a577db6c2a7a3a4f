// Reads the fields of a command, as `Command` in src/gpu wrote them. A variant's fields are in its
// key. Buffers and parameters come with each dispatch, so only their places are counted here.

import { dtypeFromEnum, type DType } from '../../base/dtype.js';

/** The words that the backend puts before a command's parameters. */
export const HEADER_WORDS = 4;

export type Access = 'read' | 'read_write';

export interface Binding<A extends Access = Access> {
  binding: number;
  access: A;
}

export interface BoundTensor<A extends Access> extends Binding<A> {
  element: DType;
  /** A WGSL expression for the number of its first element in the buffer. */
  first: string;
}

/** Sizes and strides are WGSL expressions. */
export interface Axis<Strides> {
  size: string;
  strides: Strides;
}

const decoder = new TextDecoder();

export class CommandReader {
  /** For each buffer so far, whether it is written. */
  readonly isWritten: boolean[] = [];
  #numWords = HEADER_WORDS;
  #position = 0;

  constructor(private readonly key: Uint8Array) {}

  number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.key[this.#position++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  flag(): boolean {
    return this.number() !== 0;
  }

  dtype(): DType {
    return dtypeFromEnum(this.number());
  }

  name(): string {
    const length = this.number();
    return decoder.decode(this.key.subarray(this.#position, (this.#position += length)));
  }

  list<T>(readItem: () => T): T[] {
    return Array.from({ length: this.number() }, readItem);
  }

  /** A WGSL expression of type u32. */
  word(): string {
    const word = this.#numWords++;
    return `words[${word >> 2}][${word & 3}]`;
  }

  /** A WGSL expression of type f32. */
  float(): string {
    return `bitcast<f32>(${this.word()})`;
  }

  readsBuffer(): Binding<'read'> {
    return { binding: this.isWritten.push(false), access: 'read' };
  }

  writesBuffer(): Binding<'read_write'> {
    return { binding: this.isWritten.push(true), access: 'read_write' };
  }

  reads(): BoundTensor<'read'> {
    return { ...this.readsBuffer(), element: this.dtype(), first: this.word() };
  }

  writes(): BoundTensor<'read_write'> {
    return { ...this.writesBuffer(), element: this.dtype(), first: this.word() };
  }

  axes(): Axis<string[]>[] {
    const length = this.number();
    return this.list(() => ({
      size: this.word(),
      strides: Array.from({ length }, () => this.word()),
    }));
  }

  namedAxes<Name extends string>(names: Name[]): Axis<Record<Name, string>>[] {
    const named = (strides: string[]) => names.map((name, i) => [name, strides[i]]);
    return this.axes().map(({ size, strides }) => ({
      size,
      strides: Object.fromEntries(named(strides)) as Record<Name, string>,
    }));
  }
}
