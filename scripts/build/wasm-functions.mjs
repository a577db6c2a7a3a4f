// What the scripts that hand a module's functions to Binaryen share.
import { number, SECTION, sized } from './wasm-format.mjs';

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
