// Builds the WebAssembly modules and puts them and their JavaScript glue where the package expects them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeBytes, writeText } from '../lib/files.mjs';
import { distDir, generatedDir, root } from '../lib/paths.mjs';
import { progress } from '../lib/process.mjs';
import { buildTargets, configure, setVariables } from './cmake.mjs';
import { buildsOf, fileNameOf } from './variants.mjs';

export const wasmBuildDir = join(root, 'build', 'wasm');

const GLUE_TYPES = `/** Instantiates the core. The caller knows the module's shape. */
export default function createCore<Core = unknown>(options: object): Promise<Core>;
`;

export function configureWasm({ env, cmakeVariables }) {
  return configure(wasmBuildDir, { command: ['emcmake', 'cmake'], variables: cmakeVariables, env });
}

/**
 * Returns the folder of the link for each kind of SIMD. With `ops`, a list of families and files,
 * or without `gradients`, the links hold only that selection (see cmake/op_selection.cmake).
 */
export async function linkWasm(toolchain, { dev, relaxed: withRelaxed, ops, gradients = true }) {
  await configureWasm(toolchain);
  const isSelection = ops !== undefined || !gradients;
  if (isSelection) {
    const variables = { TENSORLOOM_OPS: ops?.join(';') ?? '*', TENSORLOOM_GRADIENTS: gradients };
    await setVariables(wasmBuildDir, variables, toolchain.env);
  }
  // A development build is one link, which stands in for relaxed SIMD unless that is asked for.
  const links = dev ? ['dev', withRelaxed ? 'dev_relaxed' : 'dev'] : ['release', 'relaxed'];
  const [simd, relaxed] = links.map((link) => (isSelection ? `selected_${link}` : link));
  progress(`compiling C++ to WebAssembly (${simd})`);
  await buildTargets(wasmBuildDir, [`tensorloom_${simd}`, `tensorloom_${relaxed}`], toolchain.env);
  return { simd: join(wasmBuildDir, simd), relaxed: join(wasmBuildDir, relaxed) };
}

export async function buildWasm(toolchain, options) {
  const folders = await linkWasm(toolchain, options);
  for (const [simd, folder] of Object.entries(folders)) {
    const module = readFileSync(join(folder, 'core.wasm'));
    const { plain, threads } = buildsOf(module, folder === folders.simd ? 'simd' : simd);
    writeBytes(join(distDir, fileNameOf(simd)), plain);
    writeBytes(join(distDir, fileNameOf(`${simd}-threads`)), threads);
  }

  // js/ loads the binary itself. Left in, the glue's own URL for it would send users' bundlers
  // looking for a file that is not in the package.
  const glue = readFileSync(join(folders.simd, 'core.js'), 'utf8').replaceAll(
    'import.meta.url',
    '""',
  );
  writeText(join(generatedDir, 'core.js'), glue);
  writeText(join(generatedDir, 'core.d.ts'), GLUE_TYPES);
}
