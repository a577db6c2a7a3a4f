// Builds the package into dist/.
// Usage: node scripts/build.mjs [--dev] [--js] [--ops FAMILY,FAMILY/FILE...] [--no-gradients]
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { ScriptError, main } from './lib/process.mjs';

await main(() => {
  const flag = { type: 'boolean' };
  const options = { dev: flag, js: flag, ops: { type: 'string' }, 'no-gradients': flag };
  const { dev, js, ops, 'no-gradients': noGradients } = parseArgs({ options }).values;
  if (js && (ops !== undefined || noGradients)) {
    throw new ScriptError('--js links nothing, so it cannot take --ops or --no-gradients');
  }
  return buildPackage({ dev, js, selection: { ops: ops?.split(','), gradients: !noGradients } });
});
