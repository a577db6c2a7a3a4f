// Puts a module's similar functions side by side, which changes no instruction and makes the
// module much smaller when compressed. Usage: order-functions.mjs WASM_OPT MODULE
import { readFileSync, writeFileSync } from 'node:fs';

import { main, run } from '../lib/process.mjs';
import { similarOrder } from './similar-order.mjs';
import {
  bodyOf,
  readBodies,
  readNumber,
  readSections,
  SECTION,
  writeModule,
} from './wasm-format.mjs';
import { FEATURE_FLAGS, nameSection } from './wasm-functions.mjs';

// The link has given these to the functions that are called most, and they keep them.
const ONE_BYTE_NUMBERS = 128;

await main(async () => {
  const [wasmOpt, path] = process.argv.slice(2);
  const sections = readSections(readFileSync(path));
  // The core imports only functions, which have the first numbers.
  const [imports] = readNumber(bodyOf(sections, SECTION.import));
  const kept = Math.max(imports, ONE_BYTE_NUMBERS);
  const order = similarOrder(readBodies(bodyOf(sections, SECTION.code)).slice(kept - imports));
  const places = [...Array(kept + order.length).keys()];
  order.forEach((index, place) => (places[kept + index] = kept + place));

  // Each is named so that it sorts to its place. wasm-opt renumbers the calls, and drops the names.
  const names = places.map((place) => `${place}`.padStart(7, '0'));
  writeFileSync(path, writeModule([...sections, nameSection(names)]));
  const passes = ['--reorder-functions-by-name', '--optimize-level=3', '--optimize-stack-ir'];
  await run(wasmOpt, [path, '-o', path, ...FEATURE_FLAGS, ...passes], { quiet: true });
});
