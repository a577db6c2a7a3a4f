// Lists the checkout's files through git, so that whatever it ignores is left out.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

import { root } from './paths.mjs';
import { ScriptError, run } from './process.mjs';

async function listed(command, ...args) {
  const output = await run('git', [command, '-z', ...args], { quiet: true });
  const files = output.toString().split('\0');
  return files.filter((file) => file && existsSync(join(root, file)));
}

const UNTRACKED = ['--others', '--exclude-standard'];

/** The files at or under `paths`, relative to the root; every file when `paths` is empty. */
export async function filesUnder(paths) {
  const absolute = paths.map((path) => resolve(path));
  const missing = absolute.find((path) => !existsSync(path));
  if (missing) throw new ScriptError(`${missing} does not exist`);
  return listed('ls-files', '--cached', ...UNTRACKED, '--', ...absolute);
}

/** The files that differ from where this branch left main, committed or not. */
export async function changedFiles() {
  return [
    ...(await listed('diff', '--name-only', '--merge-base', 'main')),
    ...(await listed('ls-files', ...UNTRACKED)),
  ];
}
