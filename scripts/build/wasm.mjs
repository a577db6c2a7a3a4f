// Builds the WebAssembly modules and puts them and their JavaScript glue where the package expects them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeBytes, writeText } from '../lib/files.mjs';
import { distDir, generatedDir, root } from '../lib/paths.mjs';
import { progress } from '../lib/process.mjs';
import { buildTargets, configure, setVariables } from './cmake.mjs';
import { buildsOf, buildsOfPart, fileNameOf, PART_STEMS, STEMS } from './variants.mjs';
import { writeModule } from './wasm-format.mjs';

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
 * With `lite`, that edition is linked too.
 */
export async function linkWasm(toolchain, options) {
  const { dev, relaxed: withRelaxed, ops, gradients = true, lite } = options;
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
  const liteLinks = links.map((link) => `lite_${link}`);
  const names = [simd, relaxed, 'image', ...(lite ? liteLinks : [])];
  const targets = names.map((name) => `tensorloom_${name}`);
  await buildTargets(wasmBuildDir, targets, toolchain.env);
  const foldersOf = (...pair) => ({
    simd: join(wasmBuildDir, pair[0]),
    relaxed: join(wasmBuildDir, pair[1]),
  });
  return { ...foldersOf(simd, relaxed), lite: foldersOf(...liteLinks) };
}

export async function buildWasm(toolchain, options) {
  const folders = await linkWasm(toolchain, { ...options, lite: true });
  for (const simd of ['simd', 'relaxed']) {
    const write = (stem, { plain, threads }) => {
      writeBytes(join(distDir, fileNameOf(simd, stem)), plain);
      writeBytes(join(distDir, fileNameOf(`${simd}-threads`, stem)), threads);
    };
    const linked = (folder, file) => readFileSync(join(folder[simd], file));
    const kind = folders[simd] === folders.simd ? 'simd' : simd;
    write(STEMS.full, buildsOf(linked(folders, 'core.wasm'), kind));
    write(STEMS.lite, buildsOf(linked(folders.lite, 'core.wasm'), kind, 'lite'));
    for (const [part, stem] of Object.entries(PART_STEMS)) {
      // A development link is not split.
      write(
        stem,
        buildsOfPart(options.dev ? writeModule([]) : linked(folders.lite, `${part}.wasm`)),
      );
    }
  }
  const decoder = 'tensorloom.image.wasm';
  writeBytes(join(distDir, decoder), readFileSync(join(wasmBuildDir, 'codec', decoder)));

  // js/ loads the binary itself. Left in, the glue's own URL for it would send users' bundlers
  // looking for a file that is not in the package.
  const glue = readFileSync(join(folders.simd, 'core.js'), 'utf8').replaceAll(
    'import.meta.url',
    '""',
  );
  writeText(join(generatedDir, 'core.js'), glue);
  writeText(join(generatedDir, 'core.d.ts'), GLUE_TYPES);
}
