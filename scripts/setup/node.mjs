// Finds a Node that can run a build.
import { join } from 'node:path';

import { ScriptError } from '../lib/process.mjs';
import { EMSCRIPTEN, ensureEnvironments } from './environments.mjs';

const FIRST_WITH_RELAXED_SIMD = 21;

/** The running Node, or the toolchain's if `build` needs a newer one. */
export async function nodeFor(build) {
  const isNewEnough = parseInt(process.versions.node) >= FIRST_WITH_RELAXED_SIMD;
  if (isNewEnough || !build.startsWith('relaxed')) return process.execPath;
  const [emscripten] = await ensureEnvironments(EMSCRIPTEN);
  if (emscripten) return join(emscripten, 'bin', 'node');
  throw new ScriptError(`relaxed SIMD needs Node ${FIRST_WITH_RELAXED_SIMD} or later`);
}
