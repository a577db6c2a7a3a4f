// Type-checks js/, web-demo/ and the manual's samples, which import files that only a build generates.
import { existsSync } from 'node:fs';

import { buildPackage } from './build/package.mjs';
import { distDir } from './lib/paths.mjs';
import { main, runNode, runNpmTool } from './lib/process.mjs';

await main(async () => {
  await buildPackage({ dev: true, js: existsSync(distDir), types: true });
  await runNpmTool('tsc', ['--project', 'tsconfig.json']);
  // The demo sees only the types that users get.
  await runNpmTool('tsc', ['--project', 'web-demo']);
  await runNode('scripts/check/sample-types.mjs');
});
