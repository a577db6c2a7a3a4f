// Type-checks js/ and web-demo/, which import files that only a build generates.
import { existsSync } from 'node:fs';

import { buildPackage } from './build/package.mjs';
import { distDir } from './lib/paths.mjs';
import { main, runNpmTool } from './lib/process.mjs';

await main(async () => {
  await buildPackage({ dev: true, js: existsSync(distDir), types: true });
  await runNpmTool('tsc', ['--project', 'tsconfig.json']);
  // The demo sees only the types that users get.
  await runNpmTool('tsc', ['--project', 'web-demo']);
});
