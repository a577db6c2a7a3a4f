// Writes the API reference from the types, and fails if an export is undocumented. See typedoc.json.
import { existsSync } from 'node:fs';

import { buildPackage } from './build/package.mjs';
import { distDir } from './lib/paths.mjs';
import { main, progress, runNpmTool } from './lib/process.mjs';

await main(async () => {
  await buildPackage({ dev: true, js: existsSync(distDir) });
  await runNpmTool('typedoc', ['--logLevel', 'Warn']);
  progress('the API reference is at build/api/index.html');
});
