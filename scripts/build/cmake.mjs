// Configures a CMake build folder when its settings change, and builds targets in it.
import { rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';

import { hasText, writeText } from '../lib/files.mjs';
import { root } from '../lib/paths.mjs';
import { progress, run } from '../lib/process.mjs';

/** `command` is how CMake is started: `['cmake']`, or behind a wrapper such as emcmake. */
export async function configure(folder, { command, variables, env }) {
  const definitions = Object.entries(variables).map(([name, value]) => `-D${name}=${value}`);
  const [program, ...args] = [...command, '-S', root, '-B', folder, '-GNinja', ...definitions];
  const stamp = join(folder, 'configured-with.json');
  if (hasText(stamp, JSON.stringify(args))) return;
  progress(`configuring ${relative(root, folder)}`);
  rmSync(stamp, { force: true });
  await run(program, [...args, '--fresh'], { env, quiet: true, name: 'CMake' });
  writeText(stamp, JSON.stringify(args));
}

/** Shows Ninja's status line on a terminal; anywhere else, only warnings and errors. */
export async function buildTargets(folder, targets, env) {
  const jobs = env.CMAKE_BUILD_PARALLEL_LEVEL || availableParallelism();
  const quiet = process.stdout.isTTY ? [] : ['--quiet'];
  await run('ninja', [`-j${jobs}`, '-k4', ...quiet, ...targets], { cwd: folder, env });
}
