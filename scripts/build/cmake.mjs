// Configures a CMake build folder when its settings change, and builds targets in it.
// Commands that run side by side take turns with the folder, which Ninja does not see to.
import { rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';

import { hasText, writeText } from '../lib/files.mjs';
import { withLock } from '../lib/lock.mjs';
import { root } from '../lib/paths.mjs';
import { progress, run } from '../lib/process.mjs';

const definitionsOf = (variables) =>
  Object.entries(variables).map(([name, value]) => `-D${name}=${value}`);

/** `command` is how CMake is started: `['cmake']`, or behind a wrapper such as emcmake. */
export async function configure(folder, { command, variables, env }) {
  const definitions = definitionsOf(variables);
  const [program, ...args] = [...command, '-S', root, '-B', folder, '-GNinja', ...definitions];
  const stamp = join(folder, 'configured-with.json');
  await withLock(folder, async () => {
    if (hasText(stamp, JSON.stringify(args))) return;
    progress(`configuring ${relative(root, folder)}`);
    rmSync(stamp, { force: true });
    await run(program, [...args, '--fresh'], { env, quiet: true, name: 'CMake' });
    writeText(stamp, JSON.stringify(args));
  });
}

/** Changes variables of a configured folder, and keeps what has been compiled. */
export function setVariables(folder, variables, env) {
  const args = [...definitionsOf(variables), folder];
  return withLock(folder, () => run('cmake', args, { env, quiet: true, name: 'CMake' }));
}

/** Shows Ninja's status line on a terminal; anywhere else, only warnings and errors. */
export async function buildTargets(folder, targets, env) {
  const jobs = env.CMAKE_BUILD_PARALLEL_LEVEL || availableParallelism();
  const quiet = process.stdout.isTTY ? [] : ['--quiet'];
  const args = [`-j${jobs}`, '-k4', ...quiet, ...targets];
  await withLock(folder, () => run('ninja', args, { cwd: folder, env }));
}
