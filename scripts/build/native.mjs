// Builds the core and its GoogleTest program for this machine, under the sanitizers.
import { join } from 'node:path';

import { root } from '../lib/paths.mjs';
import { progress } from '../lib/process.mjs';
import { GOOGLETEST, ensureEnvironments } from '../setup/environments.mjs';
import { buildTargets, configure } from './cmake.mjs';

/** Returns the folder that the programs are in. */
export async function buildNative({ env, cmakeVariables }, targets) {
  const folder = join(root, 'build', 'native');
  const [googletest] = await ensureEnvironments(GOOGLETEST);
  // Emscripten's environment brings a clang that also targets this machine, with the sanitizers.
  const variables = { ...cmakeVariables, CMAKE_CXX_COMPILER: 'clang++' };
  if (googletest) variables.CMAKE_PREFIX_PATH = googletest;
  if (googletest && process.platform === 'linux') variables.CMAKE_LINKER_TYPE = 'LLD';
  await configure(folder, { command: ['cmake'], variables, env });
  progress('compiling C++ natively, with AddressSanitizer and UBSan');
  await buildTargets(folder, targets, env);
  return folder;
}

/** Returns the path of the test program. */
export async function buildNativeTests(toolchain) {
  return join(await buildNative(toolchain, ['all']), 'tensorloom_tests');
}
