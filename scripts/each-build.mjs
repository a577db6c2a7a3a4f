// Runs a Node program once on each build in dist/. Usage: node scripts/each-build.mjs SCRIPT [ARG...]
import { BUILDS } from './build/variants.mjs';
import { main, progress, run } from './lib/process.mjs';
import { nodeFor } from './setup/node.mjs';

await main(async () => {
  for (const build of BUILDS) {
    progress(`on the build ${build}`);
    const env = { TENSORLOOM_THREADS: '3', ...process.env, TENSORLOOM_BUILD: build };
    await run(await nodeFor(build), process.argv.slice(2), { env, name: `the build ${build}` });
  }
});
