// The whole build, from set-up to dist/.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

import { listFiles } from '../lib/files.mjs';
import { generatedDir } from '../lib/paths.mjs';
import { ScriptError, progress, runNode } from '../lib/process.mjs';
import { ensureNpmPackages } from '../setup/npm-packages.mjs';
import { ensureToolchain } from '../setup/toolchain.mjs';
import { emitDeclarations } from './declarations.mjs';
import { generateGpuCommandReaders } from './gpu-commands.mjs';
import { modules } from './entries.mjs';
import { generateLiteOpList } from './lite-op-list.mjs';
import { describeSources, isUpToDate, recordBuild } from './up-to-date.mjs';
import { buildWasm } from './wasm.mjs';

/**
 * `dev` links without optimising and by default emits no types; `js` keeps the last WebAssembly
 * build. `selection` is the `relaxed`, `ops` and `gradients` of `linkWasm`.
 */
export async function buildPackage({ dev = false, js = false, types = !dev, selection } = {}) {
  const start = performance.now();
  if (js && !existsSync(join(generatedDir, 'core.js'))) {
    throw new ScriptError('--js needs the WebAssembly of an earlier build: run once without it');
  }
  generateGpuCommandReaders();
  generateLiteOpList();
  const toolchain = await ensureToolchain();
  await ensureNpmPackages();
  if (!js) await buildWasm(toolchain, { dev, ...selection });
  const sources = describeSources();
  if (isUpToDate(sources, { types })) return progress('dist/ is up to date');
  // These are imported late: in a bare clone, their packages were installed only a moment ago.
  const { generateDescriptors } = await import('./descriptors.mjs');
  await generateDescriptors(toolchain);
  if (modules.length > 0) {
    const { bundle } = await import('./bundle.mjs');
    await bundle();
    for (const script of listFiles('scripts/generate', /\.mjs$/, { recursive: false })) {
      await runNode(script);
    }
    if (types) await emitDeclarations();
  }
  recordBuild(sources, { types });
  progress(`built dist/ in ${((performance.now() - start) / 1000).toFixed(1)} s`);
}
