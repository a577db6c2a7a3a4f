// Builds the WebAssembly modules and puts them and their JavaScript glue where the package expects them.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeText } from '../lib/files.mjs';
import { distDir, generatedDir, root } from '../lib/paths.mjs';
import { progress } from '../lib/process.mjs';
import { buildTargets, configure } from './cmake.mjs';
import { buildsOf, fileNameOf } from './variants.mjs';

export const wasmBuildDir = join(root, 'build', 'wasm');

const GLUE_TYPES = `/** Instantiates the core. The caller knows the module's shape. */
export default function createCore<Core = unknown>(options: object): Promise<Core>;
`;

export function configureWasm({ env, cmakeVariables }) {
  return configure(wasmBuildDir, { command: ['emcmake', 'cmake'], variables: cmakeVariables, env });
}

export async function buildWasm(toolchain, { dev }) {
  // A development build is one link, which also stands in for the builds with relaxed SIMD.
  const links = dev ? { simd: 'dev', relaxed: 'dev' } : { simd: 'release', relaxed: 'relaxed' };
  await configureWasm(toolchain);
  progress(`compiling C++ to WebAssembly (${links.simd})`);
  const targets = Object.values(links).map((link) => `tensorloom_${link}`);
  await buildTargets(wasmBuildDir, targets, toolchain.env);

  mkdirSync(distDir, { recursive: true });
  for (const [simd, link] of Object.entries(links)) {
    const module = readFileSync(join(wasmBuildDir, link, 'core.wasm'));
    const { plain, threads } = buildsOf(module, dev ? 'simd' : simd);
    writeFileSync(join(distDir, fileNameOf(simd)), plain);
    writeFileSync(join(distDir, fileNameOf(`${simd}-threads`)), threads);
  }

  const output = join(wasmBuildDir, links.simd);
  // js/ loads the binary itself. Left in, the glue's own URL for it would send users' bundlers
  // looking for a file that is not in the package.
  const glue = readFileSync(join(output, 'core.js'), 'utf8').replaceAll('import.meta.url', '""');
  writeText(join(generatedDir, 'core.js'), glue);
  writeText(join(generatedDir, 'core.d.ts'), GLUE_TYPES);
}
