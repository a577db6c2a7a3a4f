// Finishes a release link of the lite edition. The code that only some programs need moves to two
// modules, which those programs fetch, and then all three are optimised. Optimising first would
// inline some of that code into its callers, and merge some with functions that stay.
// Usage: split-lite.mjs BINARYEN_BIN NM LINKED_MODULE OUT_FOLDER OBJECT...
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeBytes, writeText } from '../lib/files.mjs';
import { main } from '../lib/process.mjs';
import { reachedFrom, readLinkGraph } from './link-graph.mjs';
import { gatesOf } from './lite-gates.mjs';
import {
  bodyOf,
  Cursor,
  dataSection,
  number,
  readExports,
  readNumber,
  readSections,
  SECTION,
  sized,
  writeModule,
} from './wasm-format.mjs';
import { FEATURE_FLAGS, nameSection } from './wasm-functions.mjs';

const PARTS = ['gpu', 'extra'];
// A function that is inlined into its one caller no longer resembles its kin, and compresses worse.
const OPTIMISE = [
  '--low-memory-unused',
  '--one-caller-inline-max-function-size=25',
  '--generate-global-effects',
  '-Oz',
  '-Oz',
];
const REFUSAL = 'tl_refuse_missing_code';

/** Clears the bytes that nothing reads, so that they compress to nothing. */
function clearUnread({ data }) {
  // The rest of the C library's digits of 2/π are for `long double`.
  const BYTES_FOR_DOUBLES = 66 * 4;
  for (const { names, bytes } of data) {
    if (names[0] === 'ipio2') bytes.fill(0, BYTES_FOR_DOUBLES);
    // The name of a type is only ever compared by its address.
    if (names[0].startsWith('_ZTS')) bytes.fill(0);
  }
}

/** Either part can be fetched without the other, so what both use stays. */
function assignParts({ roots }, gates) {
  const withExtra = reachedFrom(roots, gates.gpu);
  const withGpu = reachedFrom(roots, gates.extra);
  return (node) => {
    if (node.isImported || (withExtra.has(node) && withGpu.has(node))) return 'core';
    return withExtra.has(node) ? 'extra' : 'gpu';
  };
}

/** Takes a part's constants out of the linked module, as runs of bytes with their addresses. */
function takeConstants({ data }, partOf) {
  const constants = data.filter(({ isConstant }) => isConstant);
  const addressesOf = ({ address, bytes }) => Array.from(bytes, (_, i) => address + i);
  // The linker lets one string be the end of another.
  const staying = new Set(constants.filter((node) => partOf(node) === 'core').flatMap(addressesOf));
  const runs = { extra: [], gpu: [] };
  const moving = constants.filter((node) => partOf(node) !== 'core');
  for (const node of moving.sort((a, b) => a.address - b.address)) {
    const last = runs[partOf(node)].at(-1);
    const added = last && node.bytes.subarray(last.start + last.bytes.length - node.address);
    if (node.address <= last?.start + last?.bytes.length)
      last.bytes = Buffer.concat([last.bytes, added]);
    else runs[partOf(node)].push({ start: node.address, bytes: Buffer.from(node.bytes) });
  }
  for (const node of moving) {
    addressesOf(node).forEach((address, i) => staying.has(address) || (node.bytes[i] = 0));
  }
  return runs;
}

/**
 * Binaryen imports a stand-in for each function that has moved. Those are the last imports, so they
 * can become the first functions under the same numbers, and throw as C++ does.
 */
function withRefusals(sections) {
  const cursor = new Cursor(bodyOf(sections, SECTION.import));
  const imports = cursor.list(() => ({
    from: cursor.text(),
    name: cursor.text(),
    kind: cursor.number(),
    type: cursor.number(),
  }));
  const first = imports.findIndex(({ from }) => PARTS.includes(from));
  const [kept, standIns] = [imports.slice(0, first), imports.slice(first)];
  const refusal = readExports(bodyOf(sections, SECTION.export)).find(
    ({ name }) => name === REFUSAL,
  ).index;
  // No locals, a call, `unreachable` and `end`.
  const code = sized([0, 0x10, ...number(refusal), 0, 0x0b]);
  const prepend = (items, body) => {
    const [count, rest] = readNumber(body);
    return Buffer.concat([number(items.length + count), ...items, rest]);
  };
  const encode = ({ from, name, kind, type }) =>
    Buffer.concat([sized(from), sized(name), number(kind), number(type)]);
  const bodies = {
    [SECTION.import]: prepend(kept.map(encode), number(0)),
    [SECTION.function]: prepend(
      standIns.map(({ type }) => number(type)),
      bodyOf(sections, SECTION.function),
    ),
    [SECTION.code]: prepend(
      standIns.map(() => code),
      bodyOf(sections, SECTION.code),
    ),
  };
  return sections.map(({ id, body }) => ({ id, body: bodies[id] ?? body }));
}

/** The second split lengthens the table, which the first part must then still accept. */
function withOpenTable({ id, body }) {
  if (id !== SECTION.table) return { id, body };
  // The number of tables and their type, no flag for a maximum, and the initial size.
  const [size] = readNumber(body.subarray(3));
  return { id, body: Buffer.concat([body.subarray(0, 2), number(0), number(size)]) };
}

await main(() => {
  const [binaryen, nm, linked, folder, ...objects] = process.argv.slice(2);
  const fileOf = (part) => join(folder, `${part}.wasm`);
  const core = fileOf('core');
  // With reference types, splitting would add a second table.
  const features = FEATURE_FLAGS.filter((flag) => !flag.endsWith('reference-types'));
  const tool = (name, ...args) => execFileSync(join(binaryen, name), [...args, ...features]);
  const optimise = (file, ...flags) => tool('wasm-opt', file, '-o', file, ...flags, ...OPTIMISE);

  const sections = readSections(readFileSync(linked));
  const graph = readLinkGraph(sections);
  const link = { nm, objects, map: readFileSync(linked.replace(/wasm$/, 'map'), 'utf8') };
  const gates = { gpu: gatesOf('gpu', graph, link), extra: gatesOf('extra', graph, link) };
  const partOf = assignParts(graph, gates);
  clearUnread(graph);
  const constants = takeConstants(graph, partOf);

  const names = graph.functions.map((_, i) => `f${i}`);
  const kept = sections.filter(({ id }) => id !== SECTION.custom).map(withOpenTable);
  writeBytes(core, writeModule([...kept, nameSection(names)]));
  for (const part of PARTS) {
    const list = join(folder, `${part}.txt`);
    writeText(list, names.filter((_, i) => partOf(graph.functions[i]) === part).join('\n'));
    const placeholders = `--placeholder-namespace=${part}`;
    tool(
      'wasm-split',
      core,
      '-g',
      `--split-funcs=@${list}`,
      placeholders,
      '-o1',
      core,
      '-o2',
      fileOf(part),
    );
    optimise(fileOf(part));
    const code = readSections(readFileSync(fileOf(part)));
    writeBytes(fileOf(part), writeModule([...code, dataSection(constants[part])]));
  }
  writeBytes(core, writeModule(withRefusals(readSections(readFileSync(core)))));
  optimise(core, '--zero-filled-memory');
});
