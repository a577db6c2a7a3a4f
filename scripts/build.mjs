// Builds the package into dist/. Usage: node scripts/build.mjs [--dev] [--js]
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { main } from './lib/process.mjs';

await main(() => {
  const { values } = parseArgs({ options: { dev: { type: 'boolean' }, js: { type: 'boolean' } } });
  return buildPackage(values);
});
