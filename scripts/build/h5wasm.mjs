// h5wasm holds 4 MB of WebAssembly as a string, which a user's bundler could put in every page. So
// that becomes a file beside our own, and `h5wasm/module` is the code that remains.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import ts from 'typescript';

import { writeBytes } from '../lib/files.mjs';
import { distDir, root } from '../lib/paths.mjs';
import { ScriptError } from '../lib/process.mjs';

const PATH = join(root, 'node_modules/h5wasm/dist/esm/hdf5_util.js');

/** Writes the WebAssembly to dist/, and returns a plugin for esbuild that gives the rest. */
export function splitH5wasm() {
  const code = readFileSync(PATH, 'utf8');
  const start = code.indexOf("'\0asm");
  if (start < 0) throw new ScriptError(`found no WebAssembly in ${PATH}`);
  const scanner = ts.createScanner(ts.ScriptTarget.Latest, false, 0, code, undefined, start);
  scanner.scan();
  writeBytes(join(distDir, 'tensorloom.hdf5.wasm'), Buffer.from(scanner.getTokenValue(), 'latin1'));
  const rest = `${code.slice(0, start)}''${code.slice(scanner.getTokenEnd())}`;
  const contents = `${rest}\nexport { Module as createLibrary };`;
  return {
    name: 'h5wasm',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^h5wasm\/module$/ }, () => ({ path: PATH }));
      onLoad({ filter: /hdf5_util\.js$/ }, () => ({ contents }));
    },
  };
}
