// How compound arguments and results cross to the module: as a run of doubles in one of two shared
// buffers, read in the order written. bindings/wire.h is the other end, and
// js/values/wire.ts adds tensors.

import { dtypeFromEnum, dtypeToEnum, type DType } from '../base/dtype.js';
import { checkShape, type Shape } from '../base/shape.js';
import { checked, core } from './module.js';
import type { ReplyAddress } from './native.js';

const WORD_BYTES = 8;
const MAX_INT32 = 2 ** 31 - 1;
const MIN_REQUEST_WORDS = 1 << 10;
// A request buffer that has grown beyond this is not kept for the next request.
const MAX_IDLE_REQUEST_WORDS = 1 << 16;

const wordsFor = (bytes: number) => Math.floor(bytes / WORD_BYTES) + 1;

// The one request buffer, in words.
const buffer = { start: 0, capacity: 0, length: 0 };

function resize(words: number): void {
  core().host.forgetRequest ??= () => void (buffer.capacity = 0);
  buffer.start = checked(core()._tl_resize_request(words)) >>> 3;
  buffer.capacity = words;
}

/** Adds words to the request, and returns the index of the first in `HEAPF64`. */
export function claim(words: number): number {
  const end = buffer.length + words;
  if (end > buffer.capacity) resize(Math.max(end, 2 * buffer.capacity, MIN_REQUEST_WORDS));
  buffer.length = end;
  return buffer.start + end - words;
}

export class Request {
  restart(): this {
    buffer.length = 0;
    if (buffer.capacity > MAX_IDLE_REQUEST_WORDS) resize(MIN_REQUEST_WORDS);
    return this;
  }

  number(value: number): this {
    const at = claim(1);
    core().HEAPF64[at] = value;
    return this;
  }

  dtype(dtype: DType): this {
    return this.number(dtypeToEnum(dtype));
  }

  bytes(bytes: Uint8Array): this {
    this.number(bytes.length);
    const at = claim(wordsFor(bytes.length));
    core().HEAPU8.set(bytes, at * WORD_BYTES);
    return this;
  }

  text(text: string): this {
    return this.bytes(new TextEncoder().encode(text));
  }

  /** Checks the shape, naming it `what` in errors. */
  shape(shape: Readonly<Shape>, what: string): this {
    if (shape === null) return this.number(-1);
    const dims = checkShape(shape, what, { allowUnknown: true });
    this.number(dims.length);
    for (const size of dims) this.number(size);
    return this;
  }
}

let onlyRequest: Request | undefined;

/** Starts the arguments of the very next call into the module. */
export function request(): Request {
  return (onlyRequest ??= new Request()).restart();
}

/** A call's results, to be read before the next call that replies. Throws if the call failed. */
export class Reply {
  // Declared only: a class with fields is slow to construct through a subclass.
  declare protected next: number;

  constructor(address: ReplyAddress) {
    this.next = checked(address) >>> 3;
  }

  number(): number {
    return core().HEAPF64[this.next++];
  }

  /** A number that fits in 32 bits, which engines then store without a box. */
  int(): number {
    return this.number() | 0;
  }

  dtype(): DType {
    return dtypeFromEnum(this.int());
  }

  bytes(): Uint8Array<ArrayBuffer> {
    const length = this.number();
    const start = this.next * WORD_BYTES;
    this.next += wordsFor(length);
    return core().HEAPU8.slice(start, start + length);
  }

  text(): string {
    return new TextDecoder().decode(this.bytes());
  }

  /** A count, and then as many items. */
  list<T>(readItem: () => T): T[] {
    const items: T[] = [];
    for (let count = this.number(); count > 0; count--) items.push(readItem());
    return items;
  }

  shape(): Shape {
    const words = core().HEAPF64;
    const rank = words[this.next++] | 0;
    if (rank < 0) return null;
    const dims = new Array<number | null>(rank);
    for (let axis = 0; axis < rank; axis++) {
      const size = words[this.next++];
      // An array of small integers is quicker to make than one of doubles.
      if (size > MAX_INT32) dims[axis] = size;
      else dims[axis] = size < 0 ? null : size | 0;
    }
    return dims;
  }
}
