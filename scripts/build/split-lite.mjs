// Finishes a release link of the lite edition. The code that only WebGPU or a Keras file needs moves
// to a module of its own, which they fetch, and then both are optimised. Optimising first would
// inline some of that code into its callers, and merge some with functions that stay.
// Usage: split-lite.mjs BINARYEN_BIN NM LINK_FOLDER OUT_FOLDER OBJECT...
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

import { writeBytes, writeText } from '../lib/files.mjs';
import { main } from '../lib/process.mjs';
import { readNumber, readSections, SECTION, writeModule } from './wasm-format.mjs';
import { FEATURE_FLAGS, nameSection } from './wasm-functions.mjs';

// None of it may run in a worker, whose table never gets it.
const EXTRA_SOURCES = [
  // Nothing in these runs before there is a device.
  /\/src\/ops\/.*_gpu\.cc/,
  /\/src\/gpu\/(?!placed\.)/,
  /\/src\/runtime\/gpu\/(segments|survey)\./,
  /\/src\/runtime\/fused\/gpu_/,
  /\/src\/runtime\/passes\/(add_transfers|place|shader_epilogues)\./,
  // These build a graph out of layers.
  /\/src\/autodiff\/(?!tape\.|value\.)/,
  // What lite never calls, but its bindings name.
  /\/src\/formats\/bundle_writer\./,
];

const outputOf = (program, args) =>
  execFileSync(program, args, { encoding: 'utf8', maxBuffer: 2 ** 28 });

/** `OBJECT:SYMBOL` for the objects' own functions. An inline one, or a template, may be anyone's. */
function ownFunctions(nm, objects) {
  const symbols = outputOf(nm, ['--print-file-name', '--defined-only', ...objects]);
  const own = symbols.matchAll(/^(.+): \w+ [Tt] (_Z\w*tensorloom.*)$/gm);
  return new Set([...own].map(([, file, symbol]) => `${basename(file)}:${symbol}`));
}

/** The same for each function that the linker has written, in order. */
function linkedFunctions(map) {
  const code = map.slice(map.search(/ CODE$/m), map.search(/ DATA$/m));
  const lines = code.matchAll(/([^/(\s]+\.o|<internal>)\)?:\((.*)\)$/gm);
  return [...lines].map(([, object, symbol]) => `${object}:${symbol}`);
}

/** What the exports and the table lead to, short of `gates`. `graph` is Binaryen's, in DOT. */
function reachable(graph, gates) {
  const callees = new Map();
  for (const [, caller, callee] of graph.matchAll(/"(f\d+)" -> "(f\d+)"/g)) {
    if (!callees.has(caller)) callees.set(caller, []);
    callees.get(caller).push(callee);
  }
  const roots = graph.matchAll(/"(f\d+)" \[style="filled(, rounded"|", fillcolor="gray")/g);
  const isOpen = (name) => !gates.has(name);
  const reached = new Set([...roots].map(([, name]) => name).filter(isOpen));
  for (const name of reached) callees.get(name)?.filter(isOpen).forEach(reached.add, reached);
  return reached;
}

await main(() => {
  const [binaryen, nm, linked, folder, ...objects] = process.argv.slice(2);
  const inFolder = (name) => join(folder, name);
  const [whole, list, core, extra] = ['whole.wasm', 'extra.txt', 'core.wasm', 'extra.wasm'].map(inFolder);
  // With reference types, splitting would add a second table.
  const features = FEATURE_FLAGS.filter((flag) => !flag.endsWith('reference-types'));
  const tool = (name, ...args) => outputOf(join(binaryen, name), [...args, ...features]);

  const sections = readSections(readFileSync(join(linked, 'core.wasm')));
  const countOf = (id) => readNumber(sections.find((section) => section.id === id).body)[0];
  const functions = linkedFunctions(readFileSync(join(linked, 'core.map'), 'utf8'));
  if (functions.length !== countOf(SECTION.code)) throw new Error('the map is not of this module');
  // The core imports only functions, which have the first numbers.
  const imports = countOf(SECTION.import);
  const names = Array.from({ length: imports + functions.length }, (_, i) => `f${i}`);
  const kept = sections.filter(({ id }) => id !== SECTION.custom);
  writeBytes(whole, writeModule([...kept, nameSection(names)]));

  const isExtra = (object) => EXTRA_SOURCES.some((pattern) => pattern.test(object));
  const own = ownFunctions(nm, objects.filter(isExtra));
  const defined = names.slice(imports);
  const gates = new Set(defined.filter((_, i) => own.has(functions[i])));
  const staying = reachable(tool('wasm-opt', whole, '--quiet', '--print-call-graph'), gates);
  writeText(list, defined.filter((name) => !staying.has(name)).join('\n'));

  tool('wasm-split', whole, `--split-funcs=@${list}`, '-o1', core, '-o2', extra);
  const optimise = ['--low-memory-unused', '--generate-global-effects', '-Oz'];
  tool('wasm-opt', core, '-o', core, '--zero-filled-memory', ...optimise);
  tool('wasm-opt', extra, '-o', extra, ...optimise);
});
