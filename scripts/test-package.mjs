// Tests the packed tarball in the projects that may install it. Usage: npm run test:package [-- --dev] [FILE...]
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { main, runNpmTool } from './lib/process.mjs';
import { EMSCRIPTEN, ensureEnvironments, programIn } from './setup/environments.mjs';

await main(async () => {
  const options = { dev: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  await buildPackage({ ...values, types: true });
  // Emscripten brings a current Node.
  const [emscripten] = await ensureEnvironments(EMSCRIPTEN);
  const env = { TENSORLOOM_OTHER_NODE: programIn(emscripten, 'node'), ...process.env };
  const config = ['--config', 'tests/package/vitest.config.mjs'];
  await runNpmTool('vitest', ['run', ...config, ...positionals], { env });
});
