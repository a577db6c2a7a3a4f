// From a bare clone to a running example: sets up, builds, and runs the quickstart.
import { buildPackage } from './build/package.mjs';
import { main, runNode } from './lib/process.mjs';

await main(async () => {
  await buildPackage();
  await runNode('examples/quickstart.mjs');
});
