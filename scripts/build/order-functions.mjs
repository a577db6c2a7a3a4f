// Puts a module's similar functions side by side, which changes no instruction and makes the
// module much smaller when compressed. Usage: order-functions.mjs WASM_OPT MODULE
import { readFileSync, writeFileSync } from 'node:fs';

import { main, run } from '../lib/process.mjs';
import { similarOrder } from './similar-order.mjs';
import { number, readNumber, readSections, SECTION, sized, writeModule } from './wasm-format.mjs';

const FUNCTION_NAMES = 1;
// The link has given these to the functions that are called most, and they keep them.
const ONE_BYTE_NUMBERS = 128;

// A release link does not list its features. With them all, wasm-opt could write newer encodings.
const FEATURES = [
  'bulk-memory',
  'exception-handling',
  'multivalue',
  'mutable-globals',
  'nontrapping-float-to-int',
  'reference-types',
  'relaxed-simd',
  'sign-ext',
  'simd',
  'threads',
];

function readBodies(code) {
  const bodies = [];
  for (let [, rest] = readNumber(code); rest.length > 0;) {
    const [size, body] = readNumber(rest);
    bodies.push(body.subarray(0, size));
    rest = body.subarray(size);
  }
  return bodies;
}

/** A section that names each function so that it sorts to its place. */
function nameSection(places) {
  const names = places.flatMap((place, i) => [number(i), sized(`${place}`.padStart(7, '0'))]);
  const list = Buffer.concat([number(places.length), ...names]);
  const body = Buffer.concat([sized('name'), Buffer.of(FUNCTION_NAMES), sized(list)]);
  return { id: SECTION.custom, body };
}

await main(async () => {
  const [wasmOpt, path] = process.argv.slice(2);
  const sections = readSections(readFileSync(path));
  const bodyOf = (id) => sections.find((section) => section.id === id).body;
  // The core imports only functions, which have the first numbers.
  const [imports] = readNumber(bodyOf(SECTION.import));
  const kept = Math.max(imports, ONE_BYTE_NUMBERS);
  const order = similarOrder(readBodies(bodyOf(SECTION.code)).slice(kept - imports));
  const places = [...Array(kept + order.length).keys()];
  order.forEach((index, place) => (places[kept + index] = kept + place));

  // wasm-opt renumbers the calls, and drops the names.
  writeFileSync(path, writeModule([...sections, nameSection(places)]));
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  const passes = ['--reorder-functions-by-name', '--optimize-level=3', '--optimize-stack-ir'];
  await run(wasmOpt, [path, '-o', path, ...features, ...passes], { quiet: true });
});
