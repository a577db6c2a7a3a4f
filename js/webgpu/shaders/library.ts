// The WGSL functions that any shader may call. It gets those that it uses and no others, because
// compiling is much of the time to a first result.

import { FLOAT_BITS } from './float-bits.js';
import { MATH_FUNCTIONS } from './functions.js';
import { INT64_FUNCTIONS } from './int64.js';

let functions: Map<string, string> | undefined;

function parse(source: string): [name: string, code: string][] {
  const declarations = source.replace(/^ *\/\/.*\n/gm, '').split(/^(?=fn )/m);
  return declarations.slice(1).map((code) => [code.slice(3, code.indexOf('(')), code]);
}

/** The library's functions that `code` calls, directly or not, and does not declare. */
export function functionsFor(code: string): string {
  functions ??= new Map([FLOAT_BITS, INT64_FUNCTIONS, ...MATH_FUNCTIONS].flatMap(parse));
  const declared = new Set(Array.from(code.matchAll(/\bfn (\w+)/g), ([, name]) => name));
  const sources = [code];
  for (const source of sources) {
    for (const [, name] of source.matchAll(/(\w+)\(/g)) {
      if (declared.has(name) || !functions.has(name)) continue;
      declared.add(name);
      sources.push(functions.get(name)!);
    }
  }
  return sources.slice(1).join('');
}
