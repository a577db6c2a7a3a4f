// Runs tests/interop against real TensorFlow. Usage: npm run test:interop [-- --dev] [FILE...]
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { main, runNpmTool } from './lib/process.mjs';
import { findTensorFlowPython } from './setup/environments.mjs';

await main(async () => {
  const options = { dev: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const env = { ...process.env, TENSORLOOM_PYTHON: await findTensorFlowPython() };
  await buildPackage(values);
  await runNpmTool('vitest', ['run', ...(positionals.length ? positionals : ['tests/interop'])], {
    env,
  });
});
