// Brings together the compilers, build tools and source dependencies that a C++ build needs.
import { delimiter, join } from 'node:path';

import { cacheDir, root } from '../lib/paths.mjs';
import { which } from '../lib/process.mjs';
import { BUILD_TOOLS, EMSCRIPTEN, ensureEnvironments } from './environments.mjs';
import { ensureSources } from './sources.mjs';

// Paths are made relative to the checkout, so that all checkouts share their cache hits.
const CCACHE_SETTINGS = {
  CCACHE_BASEDIR: root,
  CCACHE_NOHASHDIR: '1',
  CCACHE_DEPEND: '1',
  CCACHE_COMPILERTYPE: 'clang',
  CCACHE_SLOPPINESS: 'pch_defines,time_macros,include_file_mtime,include_file_ctime',
  CCACHE_PCH_EXTSUM: '1',
};

/** Returns the environment to run the tools in, and the CMake variables that locate the rest. */
export async function ensureToolchain() {
  const [emscripten, buildTools] = await ensureEnvironments(EMSCRIPTEN, BUILD_TOOLS);
  const env = { ...process.env, ...CCACHE_SETTINGS };
  const cmakeVariables = {
    TENSORLOOM_CACHE: cacheDir,
    CMAKE_CXX_COMPILER_LAUNCHER: which('ccache') ?? '',
  };
  if (emscripten) {
    env.PATH = [join(buildTools, 'bin'), join(emscripten, 'bin'), env.PATH].join(delimiter);
    env.EM_BINARYEN_ROOT = buildTools;
    cmakeVariables.TENSORLOOM_EIGEN_INCLUDE = join(emscripten, 'include', 'eigen3');
  }
  for (const [name, folder] of Object.entries(await ensureSources())) {
    cmakeVariables[`TENSORLOOM_${name.toUpperCase()}_SOURCE`] = folder;
  }
  return { env, cmakeVariables };
}
