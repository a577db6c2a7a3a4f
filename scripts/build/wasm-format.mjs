// Reads and writes the sections of a WebAssembly module.

const HEADER = Buffer.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);
export const SECTION = {
  custom: 0,
  import: 2,
  memory: 5,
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

const ACTIVE_AT_CONSTANT = Buffer.of(0, 0x41);

/** What a data section writes, as one run of bytes and its address. */
export function memoryImage(section) {
  const segments = [];
  for (let [, rest] = readNumber(section); rest.length > 0; ) {
    if (ACTIVE_AT_CONSTANT.compare(rest, 0, 2)) throw new Error('a segment has no fixed address');
    const [start, afterAddress] = readNumber(rest.subarray(2));
    const [size, bytes] = readNumber(afterAddress.subarray(1));
    segments.push({ start, bytes: bytes.subarray(0, size) });
    rest = bytes.subarray(size);
  }
  const address = Math.min(...segments.map(({ start }) => start));
  const end = Math.max(...segments.map(({ start, bytes }) => start + bytes.length));
  const image = Buffer.alloc(end - address);
  for (const { start, bytes } of segments) bytes.copy(image, start - address);
  return { address, image };
}

export const writeModule = (sections) =>
  Buffer.concat([HEADER, ...sections.flatMap(({ id, body }) => [Buffer.of(id), sized(body)])]);
