// Runs WebGPU tests on Mesa's software adapter, which unlike SwiftShader has shader-f16, wider
// subgroups and fused multiply-adds. Usage: npm run test:lavapipe [-- --dev] [FILE...]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { main, runNpmTool, ScriptError } from './lib/process.mjs';
import { ensureEnvironments, LAVAPIPE } from './setup/environments.mjs';

// Those whose shaders depend on the adapter's features, or whose answers might on its rounding.
const FILES = ['convolutions', 'narrow', 'products', 'resizing', 'rows', 'special-values'].map(
  (name) => `tests/webgpu/${name}.test.mjs`,
);

await main(async () => {
  const options = { dev: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [prefix = '/usr'] = await ensureEnvironments(LAVAPIPE);
  const drivers = join(prefix, 'share/vulkan/icd.d');
  const driver = readdirSync(drivers).find((name) => name.startsWith('lvp_icd'));
  if (!driver) throw new ScriptError(`there is no lavapipe in ${drivers}`);
  await buildPackage(values);
  await runNpmTool('vitest', ['run', ...(positionals.length ? positionals : FILES)], {
    // With no adapter, the tests fail instead of being skipped.
    env: { ...process.env, CI: '1', VK_ICD_FILENAMES: join(drivers, driver) },
  });
});
