// esbuild does not follow `new URL(file, import.meta.url)`, and other bundlers do not take an import
// of a `.wasm` file for its URL. So esbuild gets entry points of its own, which import the files.
// package.json knows it as the bundler with the condition `module`, but no `production` or
// `development`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeText } from '../lib/files.mjs';
import { distDir } from '../lib/paths.mjs';

/** Must be bundled with the entry points, so that they share its state. */
export const BUNDLED_FILES = { name: 'bundled-files', source: 'wasm/bundled-files.ts' };

const IMPORT = /\b(?:from |import |import\()["']\.\/([^"']+\.js)["']/g;
const WASM_URL = /new URL\("\.\/([^"]+\.wasm)", import\.meta\.url\)/g;

// Only the format `esm` has `import.meta`.
const SCRIPT_URL = {
  browser:
    'import.meta.url ?? (globalThis.document?.currentScript?.src || globalThis.location?.href)',
  server: 'import.meta.url ?? pathToFileURL(__filename).href',
};

/** The `.wasm` files that a module in dist/ names, or any that it imports. */
function wasmFilesOf(entry) {
  const modules = new Set([entry]);
  const files = new Set();
  for (const module of modules) {
    const code = readFileSync(join(distDir, module), 'utf8');
    for (const [, name] of code.matchAll(IMPORT)) modules.add(name);
    for (const [, name] of code.matchAll(WASM_URL)) files.add(name);
  }
  return [...files].sort();
}

/** Writes `NAME.TARGET.esbuild.js`, which wraps `NAME.TARGET.js`. */
export function writeEsbuildEntry(name, target, bundledFiles = BUNDLED_FILES.name) {
  const entry = `${name}.${target}.js`;
  // esbuild shows the line when it lacks the flag.
  const paths = wasmFilesOf(entry).map(
    (file) => `  '${file}': () =>\n    /* Needs --loader:.wasm=file */ require('./${file}'),`,
  );
  const lines = [
    ...(target === 'server' ? [`import { pathToFileURL } from 'node:url';`] : []),
    `import { noteBundledFiles } from './${bundledFiles}.${target}.js';`,
    `export * from './${entry}';`,
    'noteBundledFiles({',
    ...paths,
    `}, ${SCRIPT_URL[target]});`,
  ];
  writeText(join(distDir, `${name}.${target}.esbuild.js`), `${lines.join('\n')}\n`);
}
