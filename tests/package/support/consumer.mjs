// The project that installed the tarball, and the ways to run things in it.
import { join } from 'node:path';

import { inject } from 'vitest';

import { root } from '../../../scripts/lib/paths.mjs';
import { run } from '../../../scripts/lib/process.mjs';

export const consumer = inject('consumer');
export const installed = join(consumer, 'node_modules/tensorloom');

export { exercised } from './expected.mjs';

// Without the variables of this test run, which would change how the tools behave.
export const env = { PATH: process.env.PATH, HOME: process.env.HOME, NO_COLOR: '1' };

/** Returns the standard output, and throws if the program fails. */
export async function runInConsumer(program, ...args) {
  return String(await run(program, args, { cwd: consumer, env, quiet: true }));
}

/** The tools are the checkout's, but they work on the consumer and resolve from it. */
export const toolPath = (tool) => join(root, 'node_modules/.bin', tool);
export const runTool = (tool, ...args) => runInConsumer(process.execPath, toolPath(tool), ...args);
