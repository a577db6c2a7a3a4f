// Runs tests/interop against real TensorFlow. Usage: npm run test:interop [-- --dev] [FILE...]
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { main, runNpmTool } from './lib/process.mjs';
import { TENSORFLOW, ensureEnvironments, programIn } from './setup/environments.mjs';

async function findPython() {
  if (process.env.TENSORLOOM_PYTHON) return process.env.TENSORLOOM_PYTHON;
  const [tensorflow] = await ensureEnvironments(TENSORFLOW);
  return programIn(tensorflow, 'python3');
}

await main(async () => {
  const options = { dev: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const env = { ...process.env, TENSORLOOM_PYTHON: await findPython() };
  await buildPackage(values);
  await runNpmTool('vitest', ['run', ...(positionals.length ? positionals : ['tests/interop'])], {
    env,
  });
});
