// Bundles js/ into dist/. Node gets CommonJS behind thin wrappers, so that `import`, `require` and
// every entry point share one copy of the state. Browsers and bundlers for servers get ES modules.
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';

import { build } from 'esbuild';

import { listFiles, writeText } from '../lib/files.mjs';
import { distDir, generatedDir, root } from '../lib/paths.mjs';
import { ScriptError } from '../lib/process.mjs';
import { modules, programs } from './entries.mjs';
import { BUNDLED_FILES, writeEsbuildEntry } from './esbuild-entries.mjs';
import { FULL_PARTS, indexAs, indexFor, readForModules, readForNode } from './full-entry.mjs';
import { splitH5wasm } from './h5wasm.mjs';
import { commonModulesTogether, opsApartForLite } from './lite-chunks.mjs';
import {
  fileOfPart,
  LAZY_PARTS,
  offer,
  partOf,
  takingFromOthers,
  withoutOtherParts,
} from './node-parts.mjs';
import { protobufInParts } from './protobuf-library.mjs';
import { markDeclarationsPure } from './pure-declarations.mjs';

const NODE_BUNDLE = fileOfPart('bundle');
const NODE_KERAS = fileOfPart('keras');
const KERAS_ENTRY = 'keras/index.js';

// esbuild calls a class that refers to itself `_Graph`. Its `keepNames` would undo that, but also
// names every closure as it is made, which costs more than a small op.
function restoreClassNames(code) {
  return code.replace(/\b(\w+) = class _\1\b[^{\n]*\{/g, "$& static name = '$1';");
}

const platformAlias = (platform) => ({ '#platform': `./js/platform/${platform}.ts` });

async function compile(platform, options) {
  try {
    return await build({
      absWorkingDir: root,
      bundle: true,
      platform,
      target: 'es2022',
      write: false,
      // In place of tsconfig.json, whose `paths` would give every platform Node's code.
      tsconfigRaw: { compilerOptions: { target: 'ES2022', strict: true } },
      alias: platformAlias(platform),
      logLevel: 'warning',
      ...options,
    });
  } catch (error) {
    throw error.errors ? new ScriptError(`bundling for ${platform} failed`) : error;
  }
}

async function bundleFor(platform, { finish = (code) => code, ...options }) {
  const result = await compile(platform, options);
  for (const { path, text } of result.outputFiles) writeText(path, finish(restoreClassNames(text)));
  return result;
}

/** `target` is `browser` or `server`. Returns the names that each module exports. */
async function bundleModules(target, h5wasm) {
  const parts = [
    ...modules,
    { name: 'keras', source: 'keras/index.ts' },
    BUNDLED_FILES,
    FULL_PARTS,
  ];
  // The libraries' builds for browsers need nothing of the platform.
  const options = {
    entryPoints: parts.map(({ name, source }) => ({
      in: `js/${source}`,
      out: `${name === 'index' ? 'core' : name}.${target}`,
    })),
    outdir: distDir,
    format: 'esm',
    splitting: true,
    chunkNames: `[name]-[hash].${target}`,
    metafile: true,
    plugins: [h5wasm, protobufInParts, opsApartForLite, indexAs(readForModules)],
    ...(target === 'server' && { alias: platformAlias('node'), external: ['node:*'] }),
  };
  const draft = await compile('browser', options);
  const plugins = [commonModulesTogether(draft.metafile, readForModules), ...options.plugins];
  const { metafile } = await bundleFor('browser', {
    ...options,
    plugins,
    finish: markDeclarationsPure,
  });
  writeText(join(distDir, `index.${target}.js`), indexFor(target));
  for (const name of ['index', 'lite']) writeEsbuildEntry(name, target);
  const exportsOf = (name) => metafile.outputs[`dist/${name}.${target}.js`].exports;
  return (name) => (name === 'index' ? [...exportsOf('core'), 'keras'] : exportsOf(name));
}

// Each is a file of its own, which Node reads only when a Keras file is opened or saved.
const FILE_LIBRARIES = { fflate: 'zip', jsfive: 'hdf5-reader', 'h5wasm/module': 'hdf5-writer' };

const librariesApart = {
  name: 'libraries-apart',
  setup({ onResolve }) {
    const filter = new RegExp(`^(${Object.keys(FILE_LIBRARIES).join('|')})$`);
    onResolve({ filter }, ({ path }) => ({
      path: `./node-${FILE_LIBRARIES[path]}.cjs`,
      external: true,
    }));
  },
};

function bundleLibrariesForNode(h5wasm) {
  // Their builds for browsers need nothing of the platform.
  return bundleFor('browser', {
    entryPoints: Object.entries(FILE_LIBRARIES).map(([library, name]) => ({
      in: library,
      out: `node-${name}`,
    })),
    outdir: distDir,
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
    define: { 'import.meta.url': '""' },
    plugins: [h5wasm],
  });
}

/** Adds the modules that it takes from other parts to `wanted`. */
async function bundlePart(part, lines, wanted) {
  await bundleFor('node', {
    stdin: { contents: lines.join('\n'), resolveDir: join(root, 'js') },
    outfile: join(distDir, fileOfPart(part)),
    format: 'cjs',
    // Dependencies' ES modules can be tree-shaken, and Jest cannot run a dynamic import.
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    plugins: [librariesApart, protobufInParts, indexAs(readForNode), withoutOtherParts(wanted)],
    define: { 'import.meta.url': 'bundleUrl' },
    banner: {
      js: `'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;`,
    },
    finish: takingFromOthers,
  });
}

// The bundle exports a function for each entry, which evaluates that entry on the first call.
async function bundleForNode() {
  const entries = [
    `require('./platform/node-globals.ts');`,
    ...[...modules, ...programs].map(
      ({ name, source }) => `exports.${name} = () => require('./${source}');`,
    ),
  ];
  const wanted = new Set([KERAS_ENTRY]);
  const offerOf = (part) => offer([...wanted].filter((path) => partOf(path) === part));
  // The first time only shows which modules it needs of the others.
  await bundlePart('bundle', entries, wanted);
  for (const part of LAZY_PARTS) await bundlePart(part, [offerOf(part)], wanted);
  await bundlePart('bundle', [...entries, offerOf('bundle')], wanted);
}

/** A statement that gives the entry a `keras`, whose members load their code when first read. */
const addLazyKeras = (names) => `const keras = (module.exports.keras = {});
for (const name of ${JSON.stringify(names)}) {
  let value;
  const get = () => (value ??= require('./${NODE_KERAS}').modules['${KERAS_ENTRY}']()[name]);
  Object.defineProperty(keras, name, { get, enumerable: true, configurable: true });
}
`;

function writeNodeWrappers(exportsOf) {
  const load = (name) => `require('./${NODE_BUNDLE}').${name}()`;
  for (const { name } of modules) {
    const extra = name === 'index' ? addLazyKeras(exportsOf('keras')) : '';
    // Copied so that callers read plain properties, not the bundler's getters. Node would take a
    // spread for a re-export, and scan the whole bundle for names on `import`.
    writeText(
      join(distDir, `${name}.cjs`),
      `module.exports = Object.assign({}, ${load(name)});\n${extra}`,
    );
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
  for (const file of listFiles('dist', /\.(browser|server|esbuild)\.js$/)) rmSync(join(root, file));
  await bundleWorker();
  const h5wasm = splitH5wasm();
  await bundleForNode();
  await bundleLibrariesForNode(h5wasm);
  await bundleModules('server', h5wasm);
  writeNodeWrappers(await bundleModules('browser', h5wasm));
}
