// Writes the builds that users load. A build with threads is the linked module with its memory
// imported and shared. Workers neither allocate nor call JavaScript, so it needs no other C library,
// no other glue and no link of its own.
import {
  memoryImage,
  number,
  readNumber,
  readSections,
  SECTION,
  sized,
  writeModule,
} from './wasm-format.mjs';

const MEMORY_KIND = 2;
const SHARED_WITH_MAXIMUM = 3;

export const BUILDS = ['simd', 'simd-threads', 'relaxed', 'relaxed-threads'];

/** What the names of the files start with. */
export const STEMS = { full: 'tensorloom', lite: 'tensorloom.lite' };

/** The same for the parts of lite that come on demand. */
export const PART_STEMS = { extra: 'tensorloom.lite-extra', gpu: 'tensorloom.lite-gpu' };

export const fileNameOf = (build, stem = STEMS.full) =>
  build === 'simd' ? `${stem}.wasm` : `${stem}.${build}.wasm`;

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
  // Left in, the data would be written again by every worker. JavaScript copies it in, once.
  const { address, image } = memoryImage(find(SECTION.data).body);
  const layout = { build, sharedPages: readNumber(limits)[0], imageAddress: address };
  const moved = [SECTION.memory, SECTION.data, SECTION.dataCount];
  return [
    ...sections
      .filter(({ id }) => !moved.includes(id))
      .map((each) => (each.id === SECTION.import ? importsAfter(...readNumber(each.body)) : each)),
    customSection('image', image),
    customSection('build', JSON.stringify(layout)),
  ];
}

/** The builds without and with threads of a linked module, whose SIMD is `simd` or `relaxed`. */
export function buildsOf(module, simd, edition = 'full') {
  const sections = [...readSections(module), customSection('edition', edition)];
  return {
    plain: writeModule([...sections, customSection('build', JSON.stringify({ build: simd }))]),
    threads: writeModule(withSharedMemory(sections, `${simd}-threads`)),
  };
}

/** The same for a module that was split from another, and imports that one's memory. */
export function buildsOfPart(module) {
  const threads = Buffer.from(module);
  const imports = readSections(threads).find(({ id }) => id === SECTION.import)?.body;
  if (imports) {
    const memory = Buffer.concat([sized('primary'), sized('memory'), Buffer.of(MEMORY_KIND)]);
    const at = imports.indexOf(memory);
    if (at < 0) throw new Error('the part does not import the memory');
    imports[at + memory.length] = SHARED_WITH_MAXIMUM;
  }
  return { plain: module, threads };
}
