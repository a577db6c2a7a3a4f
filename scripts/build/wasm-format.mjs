// Reads and writes the sections of a WebAssembly module.

const HEADER = Buffer.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);
export const SECTION = {
  custom: 0,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  export: 7,
  start: 8,
  code: 10,
  data: 11,
  dataCount: 12,
};

/** Returns the LEB128 number at the start of `bytes`, and the bytes after it. */
export function readNumber(bytes) {
  const length = bytes.findIndex((byte) => byte < 0x80) + 1;
  const value = bytes.subarray(0, length).reduceRight((sum, byte) => sum * 128 + (byte & 127), 0);
  return [value, bytes.subarray(length)];
}

/** Returns the bytes that such a number counts, and the bytes after them. */
export function readSized(bytes) {
  const [size, rest] = readNumber(bytes);
  return [rest.subarray(0, size), rest.subarray(size)];
}

/** Reads one thing after another. */
export class Cursor {
  constructor(bytes) {
    this.rest = bytes;
  }

  #take(read) {
    const [value, rest] = read(this.rest);
    this.rest = rest;
    return value;
  }

  number = () => this.#take(readNumber);
  sized = () => this.#take(readSized);
  text = () => this.sized().toString();
  list = (readItem) => Array.from({ length: this.number() }, readItem);
}

export function readExports(section) {
  const cursor = new Cursor(section);
  return cursor.list(() => ({
    name: cursor.text(),
    kind: cursor.number(),
    index: cursor.number(),
  }));
}

export const number = (value) =>
  value < 128 ? Buffer.of(value) : Buffer.of((value & 127) | 128, ...number(value >>> 7));
export const sized = (bytes) => Buffer.concat([number(bytes.length), Buffer.from(bytes)]);

export function readSections(module) {
  const sections = [];
  for (let rest = module.subarray(HEADER.length); rest.length > 0;) {
    const [size, body] = readNumber(rest.subarray(1));
    sections.push({ id: rest[0], body: body.subarray(0, size) });
    rest = body.subarray(size);
  }
  return sections;
}

export const bodyOf = (sections, id) => sections.find((section) => section.id === id).body;

/** The functions of a code section. */
export function readBodies(section) {
  const bodies = [];
  for (let [, rest] = readNumber(section), body; rest.length > 0; bodies.push(body)) {
    [body, rest] = readSized(rest);
  }
  return bodies;
}

const ACTIVE_AT_CONSTANT = Buffer.of(0, 0x41);
const END = Buffer.of(0x0b);

// Only for numbers that are not negative.
const signed = (value) =>
  value < 64 ? Buffer.of(value) : Buffer.of((value & 127) | 128, ...signed(value >>> 7));

/** What a data section writes: runs of `bytes`, each with the address of its `start`. */
export function readSegments(section) {
  const segments = [];
  for (let [, rest] = readNumber(section), bytes; rest.length > 0;) {
    if (ACTIVE_AT_CONSTANT.compare(rest, 0, 2)) throw new Error('a segment has no fixed address');
    const [start, afterAddress] = readNumber(rest.subarray(2));
    [bytes, rest] = readSized(afterAddress.subarray(END.length));
    segments.push({ start, bytes });
  }
  return segments;
}

export function dataSection(segments) {
  const parts = segments.flatMap(({ start, bytes }) => [
    ACTIVE_AT_CONSTANT,
    signed(start),
    END,
    sized(bytes),
  ]);
  return { id: SECTION.data, body: Buffer.concat([number(segments.length), ...parts]) };
}

/** The same as one run of bytes and its address. */
export function memoryImage(section) {
  const segments = readSegments(section);
  const address = Math.min(...segments.map(({ start }) => start));
  const end = Math.max(...segments.map(({ start, bytes }) => start + bytes.length));
  const image = Buffer.alloc(end - address);
  for (const { start, bytes } of segments) bytes.copy(image, start - address);
  return { address, image };
}

export const writeModule = (sections) =>
  Buffer.concat([HEADER, ...sections.flatMap(({ id, body }) => [Buffer.of(id), sized(body)])]);
