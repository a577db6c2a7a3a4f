// Type-checks js/, which imports files that only a build generates.
import { existsSync } from 'node:fs';

import { buildPackage } from './build/package.mjs';
import { distDir } from './lib/paths.mjs';
import { main, runNpmTool } from './lib/process.mjs';

await main(async () => {
  await buildPackage({ dev: true, js: existsSync(distDir) });
  await runNpmTool('tsc', ['--project', 'tsconfig.json']);
});
