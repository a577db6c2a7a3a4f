// Bundles a program in the consumer, as each bundler does with little or no configuration.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

import { build as esbuild } from 'esbuild';
import { build as viteBuild } from 'vite';
import { expect } from 'vitest';
import webpack from 'webpack';

import { consumer } from './consumer.mjs';

export function withVite(entry, outDir) {
  const rollupOptions = { input: entry, output: { entryFileNames: 'main.js' } };
  const build = { outDir, rollupOptions, emptyOutDir: false, reportCompressedSize: false };
  return viteBuild({ root: consumer, logLevel: 'error', build });
}

export async function withWebpack(entry, path) {
  const options = { mode: 'production', context: consumer, entry, performance: false };
  const stats = await promisify(webpack)({ ...options, output: { path } });
  expect(stats.hasErrors()).toBe(false);
}

export function withEsbuild(main, outdir) {
  const loader = { '.wasm': 'file' };
  const options = { bundle: true, loader, format: 'esm', splitting: true, minify: true };
  return esbuild({ ...options, entryPoints: { main }, outdir });
}

/** A file's code with all that it imports at once. */
function codeAtStart(main) {
  const paths = new Set([main]);
  let code = '';
  for (const path of paths) {
    const text = readFileSync(path, 'utf8');
    for (const [, name] of text.matchAll(/\b(?:from|import) ?["'](\.[^"']*\.js)["']/g))
      paths.add(join(dirname(path), name));
    code += text;
  }
  return code;
}

/** Returns the bundle's folder, and the code that a page loads before the program starts. */
export async function bundled(name, program, bundle) {
  const folder = join(consumer, `${name}-${bundle.name}`);
  writeFileSync(`${folder}.mjs`, program);
  mkdirSync(folder);
  await bundle(`${folder}.mjs`, folder);
  return { folder, code: codeAtStart(join(folder, 'main.js')) };
}
