// Sets up, builds the package and the demo, and serves it.
// Usage: npm run demo [-- --port PORT | --build | --screenshot] [--dev] [--js]
import { join } from 'node:path';
import { parseArgs } from 'node:util';

import { buildPackage } from './build/package.mjs';
import { root } from './lib/paths.mjs';
import { main, progress } from './lib/process.mjs';

await main(async () => {
  const flag = { type: 'boolean' };
  const options = {
    port: { type: 'string', default: '8080' },
    build: flag,
    screenshot: flag,
    dev: flag,
    js: flag,
  };
  const { port, build, screenshot, dev, js } = parseArgs({ options }).values;
  await buildPackage({ dev, js });
  // Imported late: in a bare clone, their dependencies were installed only a moment ago.
  const { buildDemo } = await import('./build/demo.mjs');
  const { serveDemo } = await import('./lib/serve-demo.mjs');
  const folder = join(root, 'build', 'demo');
  await buildDemo(folder);
  progress(`built the demo's static files in ${folder}`);
  if (screenshot) {
    const { takeScreenshot } = await import('./lib/demo-screenshot.mjs');
    await takeScreenshot(folder, join(root, 'docs', 'demo.png'));
  } else if (!build) {
    progress(`open ${(await serveDemo(folder, Number(port))).url} (Ctrl+C stops it)`);
  }
});
