// Installs the npm dependencies of a bare clone.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { root } from '../lib/paths.mjs';
import { progress, run } from '../lib/process.mjs';

/** Installs the locked dependencies of the package in `folder` if any of them is missing. */
export async function ensureNpmPackages(folder = root) {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const names = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies });
  if (names.every((name) => existsSync(join(folder, 'node_modules', name)))) return;
  progress(`installing npm packages in ${folder}`);
  const options = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  await run('npm', ['ci', ...options, '--loglevel=error'], { cwd: folder });
}
