// Finishes a release link of the lite edition. The code that only WebGPU or a Keras file needs moves
// to a module of its own, which they fetch, and then both are optimised. Optimising first would
// inline some of that code into its callers, and merge some with functions that stay.
// Usage: split-lite.mjs BINARYEN_BIN NM LINKED_MODULE OUT_FOLDER OBJECT...
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeBytes, writeText } from '../lib/files.mjs';
import { main, run } from '../lib/process.mjs';
import { FEATURE_FLAGS, nameSection, readFunctionNames } from './wasm-functions.mjs';
import { readSections, SECTION, writeModule } from './wasm-format.mjs';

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

/** The project's functions that only those sources define. A template's may be defined by many. */
function extraFunctions(nm, objects) {
  const definedIn = (files) => {
    const args = ['--defined-only', '--demangle', '--format=just-symbols', ...files];
    return new Set(execFileSync(nm, args, { encoding: 'utf8', maxBuffer: 2 ** 28 }).split('\n'));
  };
  const isExtra = (file) => EXTRA_SOURCES.some((pattern) => pattern.test(file));
  const inExtra = definedIn(objects.filter(isExtra));
  const elsewhere = definedIn(objects.filter((file) => !isExtra(file)));
  return (name) => name.includes('tensorloom::') && inExtra.has(name) && !elsewhere.has(name);
}

await main(async () => {
  const [binaryen, nm, linked, folder, ...objects] = process.argv.slice(2);
  const [whole, list, core, extra] = ['whole.wasm', 'extra.txt', 'core.wasm', 'extra.wasm'].map((name) =>
    join(folder, name),
  );
  const sections = readSections(readFileSync(linked));
  const names = readFunctionNames(sections);
  const isExtra = extraFunctions(nm, objects);
  // Binaryen takes a list of names, and a C++ name has commas.
  const kept = sections.filter(({ id }) => id !== SECTION.custom);
  writeBytes(whole, writeModule([...kept, nameSection(names.map((_, i) => `f${i}`))]));
  writeText(list, names.flatMap((name, i) => (isExtra(name) ? `f${i}` : [])).join('\n'));

  // With reference types it would add a second table.
  const features = FEATURE_FLAGS.filter((flag) => !flag.endsWith('reference-types'));
  const tool = (name, ...args) => run(join(binaryen, name), [...args, ...features], { quiet: true });
  await tool('wasm-split', whole, `--split-funcs=@${list}`, '-o1', core, '-o2', extra);
  const optimise = ['--low-memory-unused', '--zero-filled-memory', '--generate-global-effects', '-Oz'];
  await tool('wasm-opt', core, '-o', core, ...optimise);
  await tool('wasm-opt', extra, '-o', extra, '-Oz');
});
