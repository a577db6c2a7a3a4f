// Writes the builds that users load. A build with threads is the linked module with its memory
// imported and shared. Workers neither allocate nor call JavaScript, so it needs no other C library,
// no other glue and no link of its own.

const HEADER = Buffer.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);
const SECTION = { custom: 0, import: 2, memory: 5, start: 8, data: 11, dataCount: 12 };
const MEMORY_KIND = 2;
const SHARED_WITH_MAXIMUM = 3;

export const BUILDS = ['simd', 'simd-threads', 'relaxed', 'relaxed-threads'];

export const fileNameOf = (build) =>
  build === 'simd' ? 'tensorloom.wasm' : `tensorloom.${build}.wasm`;

/** Returns the LEB128 number at the start of `bytes`, and the bytes after it. */
function readNumber(bytes) {
  const length = bytes.findIndex((byte) => byte < 0x80) + 1;
  const value = bytes.subarray(0, length).reduceRight((sum, byte) => sum * 128 + (byte & 127), 0);
  return [value, bytes.subarray(length)];
}

const number = (value) =>
  value < 128 ? Buffer.of(value) : Buffer.of((value & 127) | 128, ...number(value >>> 7));
const sized = (bytes) => Buffer.concat([number(bytes.length), Buffer.from(bytes)]);

function readSections(module) {
  const sections = [];
  for (let rest = module.subarray(HEADER.length); rest.length > 0;) {
    const [size, body] = readNumber(rest.subarray(1));
    sections.push({ id: rest[0], body: body.subarray(0, size) });
    rest = body.subarray(size);
  }
  return sections;
}

const writeModule = (sections) =>
  Buffer.concat([HEADER, ...sections.flatMap(({ id, body }) => [Buffer.of(id), sized(body)])]);

const customSection = (name, contents) => ({
  id: SECTION.custom,
  body: Buffer.concat([sized(`tensorloom.${name}`), Buffer.from(contents)]),
});

function withSharedMemory(sections, build) {
  const find = (id) => sections.find((section) => section.id === id);
  if (find(SECTION.start)) throw new Error('every worker would run the start function again');
  // After the number of memories and the flags: the initial and the greatest number of pages.
  const limits = find(SECTION.memory).body.subarray(2);
  const memory = [sized('shared'), sized('memory'), Buffer.of(MEMORY_KIND, SHARED_WITH_MAXIMUM)];
  const importsAfter = (count, others) => ({
    id: SECTION.import,
    body: Buffer.concat([number(count + 1), others, ...memory, limits]),
  });
  // Left in, the data would be written again by every worker. It becomes a module of its own.
  const dataModule = writeModule([importsAfter(0, Buffer.of()), find(SECTION.data)]);
  const moved = [SECTION.memory, SECTION.data, SECTION.dataCount];
  return [
    ...sections
      .filter(({ id }) => !moved.includes(id))
      .map((each) => (each.id === SECTION.import ? importsAfter(...readNumber(each.body)) : each)),
    customSection('data', dataModule),
    customSection('build', JSON.stringify({ build, sharedPages: readNumber(limits)[0] })),
  ];
}

/** The builds without and with threads of a linked module, whose SIMD is `simd` or `relaxed`. */
export function buildsOf(module, simd) {
  const sections = readSections(module);
  return {
    plain: writeModule([...sections, customSection('build', JSON.stringify({ build: simd }))]),
    threads: writeModule(withSharedMemory(sections, `${simd}-threads`)),
  };
}
