// What the scripts that hand a module's functions to Binaryen share.
import { number, readNumber, readSized, SECTION, sized } from './wasm-format.mjs';

const FUNCTION_NAMES = 1;

// A release link does not list its features. With them all, wasm-opt could write newer encodings.
export const FEATURE_FLAGS = [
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
].map((feature) => `--enable-${feature}`);

/** A section that gives the functions these names, in order. */
export function nameSection(names) {
  const entries = names.flatMap((name, i) => [number(i), sized(name)]);
  const list = Buffer.concat([number(names.length), ...entries]);
  const body = Buffer.concat([sized('name'), Buffer.of(FUNCTION_NAMES), sized(list)]);
  return { id: SECTION.custom, body };
}

/** By the functions' numbers. The module must have been linked with its names. */
export function readFunctionNames(sections) {
  const title = sized('name');
  const isNames = ({ id, body }) => id === SECTION.custom && body.indexOf(title) === 0;
  let rest = sections.find(isNames).body.subarray(title.length);
  while (rest[0] !== FUNCTION_NAMES) [, rest] = readSized(rest.subarray(1));
  const names = [];
  for (let [, list] = readNumber(readSized(rest.subarray(1))[0]); list.length > 0; ) {
    const [index, entry] = readNumber(list);
    let name;
    [name, list] = readSized(entry);
    names[index] = name.toString();
  }
  return names;
}
