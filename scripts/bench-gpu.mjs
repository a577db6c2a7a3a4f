// Builds for release, installs the peers, and runs bench/gpu/run.mjs with this script's arguments.
import { join } from 'node:path';

import { buildPackage } from './build/package.mjs';
import { root } from './lib/paths.mjs';
import { main, runNode } from './lib/process.mjs';
import { ensureNpmPackages } from './setup/npm-packages.mjs';

await main(async () => {
  await buildPackage();
  await ensureNpmPackages(join(root, 'bench'));
  await runNode('bench/gpu/run.mjs', process.argv.slice(2));
});
