// Builds for release, installs the peers, and runs a benchmark. Usage: bench.mjs PROGRAM [ARGUMENT...]
import { join } from 'node:path';

import { buildPackage } from './build/package.mjs';
import { root } from './lib/paths.mjs';
import { main, runNode } from './lib/process.mjs';
import { ensureNpmPackages } from './setup/npm-packages.mjs';

await main(async () => {
  const [program, ...args] = process.argv.slice(2);
  await buildPackage();
  await ensureNpmPackages(join(root, 'bench'));
  await runNode(program, args);
});
