// What refers to what in a module that was linked with `--emit-relocs`. Unlike a call graph, this
// knows whose code or data holds a function's address. The format is that of
// https://github.com/WebAssembly/tool-conventions/blob/main/Linking.md
import {
  bodyOf,
  Cursor,
  readBodies,
  readExports,
  readNumber,
  readSegments,
  SECTION,
} from './wasm-format.mjs';

const SEGMENT_NAMES = 5;
const SYMBOL_TABLE = 8;
const KIND = { function: 0, data: 1, section: 3 };
const FLAG = { undefined: 0x10, explicitName: 0x40 };
const TYPE_RELOCATION = 6;
const RELOCATIONS_WITH_ADDEND = [3, 4, 5, 11, 21];
const FUNCTION_EXPORT = 0;
const CALL = 0x10;

function customSection(sections, name) {
  const cursors = sections
    .filter(({ id }) => id === SECTION.custom)
    .map(({ body }) => new Cursor(body));
  return cursors.find((cursor) => cursor.text() === name);
}

function linkingPart(sections, type) {
  const linking = customSection(sections, 'linking');
  linking.number(); // The version.
  while (linking.number() !== type) linking.sized();
  return new Cursor(linking.sized());
}

function readSymbols(sections) {
  const table = linkingPart(sections, SYMBOL_TABLE);
  return table.list(() => {
    const [kind, flags] = [table.number(), table.number()];
    const isDefined = !(flags & FLAG.undefined);
    if (kind === KIND.data) {
      const name = table.text();
      if (!isDefined) return { name };
      return { name, segment: table.number(), offset: table.number(), size: table.number() };
    }
    const index = table.number();
    const hasName = kind !== KIND.section && (isDefined || flags & FLAG.explicitName);
    return { name: hasName ? table.text() : '', ...(kind === KIND.function && { index }) };
  });
}

/** Gives each owner, a range of the section's bytes, what its relocations refer to. */
function addRelocations(cursor, owners, nodes) {
  cursor.number(); // The section's index.
  const sorted = owners.toSorted((a, b) => a.start - b.start);
  let next = 0;
  let open = [];
  cursor.list(() => {
    const [type, offset, symbol] = [cursor.number(), cursor.number(), cursor.number()];
    if (RELOCATIONS_WITH_ADDEND.includes(type)) cursor.number();
    if (type === TYPE_RELOCATION || !nodes[symbol]) return;
    while (sorted[next]?.start <= offset) open.push(sorted[next++]);
    open = open.filter(({ end }) => offset < end);
    if (open.length === 0) throw new Error(`nothing holds the address of ${nodes[symbol].names}`);
    for (const owner of open) owner.uses.add(nodes[symbol]);
  });
}

/** The linker writes this function itself, with no relocations. It is a list of calls. */
function calleesOfConstructors(body) {
  const cursor = new Cursor(body.subarray(1));
  const callees = [];
  while (cursor.rest.length > 0) if (cursor.number() === CALL) callees.push(cursor.number());
  return callees;
}

/**
 * Each node has its `names` and the nodes that it `uses`. `functions` are by their numbers, and
 * include the imports. `data` have an `address`, and `isConstant`. `roots` are exported.
 */
export function readLinkGraph(sections) {
  const nodeFor = (bytes, section) => {
    const start = bytes.byteOffset - bodyOf(sections, section).byteOffset;
    return { bytes, start, end: start + bytes.length, names: [], uses: new Set() };
  };
  // The core imports only functions, which have the first numbers.
  const imports = Array.from({ length: readNumber(bodyOf(sections, SECTION.import))[0] }, () => ({
    names: [],
    uses: new Set(),
    isImported: true,
  }));
  const defined = readBodies(bodyOf(sections, SECTION.code)).map((body) =>
    nodeFor(body, SECTION.code),
  );
  const functions = [...imports, ...defined];

  const segments = readSegments(bodyOf(sections, SECTION.data));
  const info = linkingPart(sections, SEGMENT_NAMES);
  const segmentNames = info.list(() => [info.text(), info.number(), info.number()][0]);
  const data = [];
  const nodes = readSymbols(sections).map(({ name, index, segment, offset, size }) => {
    let node = functions[index];
    if (segments[segment]) {
      const { start, bytes } = segments[segment];
      node = nodeFor(bytes.subarray(offset, offset + size), SECTION.data);
      data.push(
        Object.assign(node, {
          address: start + offset,
          isConstant: segmentNames[segment] === '.rodata',
        }),
      );
    }
    node?.names.push(name);
    return node;
  });
  addRelocations(customSection(sections, 'reloc.CODE'), defined, nodes);
  addRelocations(customSection(sections, 'reloc.DATA'), data, nodes);
  const constructors = defined.find(({ names }) => names.includes('__wasm_call_ctors'));
  for (const index of calleesOfConstructors(constructors.bytes))
    constructors.uses.add(functions[index]);

  const exports = readExports(bodyOf(sections, SECTION.export)).filter(
    ({ kind }) => kind === FUNCTION_EXPORT,
  );
  const roots = exports.map(({ index }) => functions[index]);
  return { functions, data, roots };
}

/** What `roots` lead to without passing through one of `gates`. */
export function reachedFrom(roots, gates) {
  const reached = new Set(roots.filter((root) => !gates.has(root)));
  for (const node of reached) for (const used of node.uses) if (!gates.has(used)) reached.add(used);
  return reached;
}
