// Builds the WebAssembly module and puts it and its JavaScript glue where the package expects them.
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeText } from '../lib/files.mjs';
import { distDir, generatedDir, root } from '../lib/paths.mjs';
import { progress } from '../lib/process.mjs';
import { buildTargets, configure } from './cmake.mjs';

export const wasmBuildDir = join(root, 'build', 'wasm');

const GLUE_TYPES = `/** Instantiates the core. The caller knows the module's shape. */
export default function createCore<Core = unknown>(options: object): Promise<Core>;
`;

export function configureWasm({ env, cmakeVariables }) {
  return configure(wasmBuildDir, { command: ['emcmake', 'cmake'], variables: cmakeVariables, env });
}

export async function buildWasm(toolchain, { dev }) {
  const variant = dev ? 'dev' : 'release';
  await configureWasm(toolchain);
  progress(`compiling C++ to WebAssembly (${variant})`);
  await buildTargets(wasmBuildDir, [`tensorloom_${variant}`], toolchain.env);

  const output = join(wasmBuildDir, variant);
  mkdirSync(distDir, { recursive: true });
  copyFileSync(join(output, 'core.wasm'), join(distDir, 'tensorloom.wasm'));
  // js/ loads the binary itself. Left in, the glue's own URL for it would send users' bundlers
  // looking for a file that is not in the package.
  const glue = readFileSync(join(output, 'core.js'), 'utf8').replaceAll('import.meta.url', '""');
  writeText(join(generatedDir, 'core.js'), glue);
  writeText(join(generatedDir, 'core.d.ts'), GLUE_TYPES);
}
