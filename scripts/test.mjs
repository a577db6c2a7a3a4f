// Sets up, builds, and runs every test that needs no TensorFlow. Usage: npm test [-- --dev]
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { main, progress, runNode, runNpmTool } from './lib/process.mjs';
import { GOOGLETEST, isAvailable } from './setup/environments.mjs';

await main(async () => {
  await buildPackage(parseArgs({ options: { dev: { type: 'boolean' } } }).values);
  await runNpmTool('vitest', ['run']);
  await runNpmTool('jest', ['--roots', 'tests/commonjs']);
  if (isAvailable(GOOGLETEST)) {
    await runNode('scripts/test-native.mjs');
  } else {
    progress(`SKIPPED the native tests, which need ${GOOGLETEST.needs}`);
  }
});
