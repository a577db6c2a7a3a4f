// Builds the package into dist/.
// Usage: node scripts/build.mjs [--dev [--relaxed]] [--js] [--ops FAMILY,FAMILY/FILE...] [--no-gradients]
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { ScriptError, main } from './lib/process.mjs';

await main(() => {
  const flag = { type: 'boolean' };
  const options = {
    dev: flag,
    relaxed: flag,
    js: flag,
    ops: { type: 'string' },
    'no-gradients': flag,
  };
  const { dev, relaxed, js, ops, 'no-gradients': noGradients } = parseArgs({ options }).values;
  if (js && (ops !== undefined || noGradients)) {
    throw new ScriptError('--js links nothing, so it cannot take --ops or --no-gradients');
  }
  const selection = { relaxed, ops: ops?.split(','), gradients: !noGradients };
  return buildPackage({ dev, js, selection });
});
