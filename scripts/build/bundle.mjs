// Bundles js/ into dist/. Node gets one CommonJS bundle behind thin wrappers, so that `import`,
// `require` and every entry point share one copy of the state; browsers get ES modules.
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';

import { build } from 'esbuild';

import { listFiles, writeText } from '../lib/files.mjs';
import { distDir, generatedDir, root } from '../lib/paths.mjs';
import { ScriptError } from '../lib/process.mjs';
import { modules, programs } from './entries.mjs';
import { markDeclarationsPure } from './pure-declarations.mjs';

const NODE_BUNDLE = 'node-bundle.cjs';

// esbuild calls a class that refers to itself `_Graph`. Its `keepNames` would undo that, but also
// names every closure as it is made, which costs more than a small op.
function restoreClassNames(code) {
  return code.replace(/\b(\w+) = class _\1\b[^{\n]*\{/g, "$& static name = '$1';");
}

async function bundleFor(platform, { finish = (code) => code, ...options }) {
  try {
    const result = await build({
      absWorkingDir: root,
      bundle: true,
      platform,
      target: 'es2022',
      write: false,
      // In place of tsconfig.json, whose `paths` would give every platform Node's code.
      tsconfigRaw: { compilerOptions: { target: 'ES2022', strict: true } },
      alias: { '#platform': `./js/platform/${platform}.ts` },
      logLevel: 'warning',
      ...options,
    });
    for (const { path, text } of result.outputFiles)
      writeText(path, finish(restoreClassNames(text)));
    return result;
  } catch (error) {
    throw error.errors ? new ScriptError(`bundling for ${platform} failed`) : error;
  }
}

/** Returns the names that each module exports. */
async function bundleForBrowsers() {
  const { metafile } = await bundleFor('browser', {
    entryPoints: modules.map(({ name, source }) => ({
      in: `js/${source}`,
      out: `${name}.browser`,
    })),
    outdir: distDir,
    format: 'esm',
    splitting: true,
    chunkNames: '[name]-[hash].browser',
    metafile: true,
    finish: markDeclarationsPure,
  });
  return (name) => metafile.outputs[`dist/${name}.browser.js`].exports;
}

// The bundle exports a function for each entry, which evaluates that entry on the first call.
function bundleForNode() {
  const loaders = [...modules, ...programs].map(
    ({ name, source }) => `exports.${name} = () => require('./${source}');`,
  );
  const contents = [`require('./platform/node-globals.ts');`, ...loaders].join('\n');
  return bundleFor('node', {
    stdin: { contents, resolveDir: join(root, 'js') },
    outfile: join(distDir, NODE_BUNDLE),
    format: 'cjs',
    // Dependencies' ES modules can be tree-shaken, and Jest cannot run a dynamic import.
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: {
      js: `'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;`,
    },
  });
}

function writeNodeWrappers(exportsOf) {
  const load = (name) => `require('./${NODE_BUNDLE}').${name}()`;
  for (const { name } of modules) {
    // Copied so that callers read plain properties, not the bundler's getters. Node would take a
    // spread for a re-export, and scan the whole bundle for names on `import`.
    writeText(join(distDir, `${name}.cjs`), `module.exports = Object.assign({}, ${load(name)});\n`);
    const names = exportsOf(name);
    writeText(
      join(distDir, `${name}.mjs`),
      `import entry from './${name}.cjs';\n` +
        names.map((each) => `const $${each} = entry.${each};\n`).join('') +
        `export { ${names.map((each) => `$${each} as ${each}`).join(', ')} };\n`,
    );
  }
  for (const { name } of programs) {
    writeText(join(distDir, `${name}.cjs`), `#!/usr/bin/env node\n${load(name)};\n`);
    chmodSync(join(distDir, `${name}.cjs`), 0o755);
  }
}

// The worker's script is a file for pages, and a string for Node and for pages that cannot load it.
async function bundleWorker() {
  const { outputFiles } = await bundleFor('browser', {
    entryPoints: ['js/wasm/threads/worker.ts'],
    outfile: join(distDir, 'tensorloom.worker.js'),
    minify: true,
  });
  writeText(
    join(generatedDir, 'worker-source.ts'),
    `export const workerSource: string = ${JSON.stringify(outputFiles[0].text)};\n`,
  );
}

export async function bundle() {
  for (const file of listFiles('dist', /\.browser\.js$/)) rmSync(join(root, file));
  await bundleWorker();
  await bundleForNode();
  writeNodeWrappers(await bundleForBrowsers());
}
