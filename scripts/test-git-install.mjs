// Checks that `npm install` from a git URL builds the last commit, and that the result runs.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

import { makeConsumer } from '../tests/package/support/install.mjs';
import { root } from './lib/paths.mjs';
import { main, progress, run, runNode } from './lib/process.mjs';

await main(async () => {
  const commit = String(await run('git', ['rev-parse', 'HEAD'], { quiet: true })).trim();
  const url = `git+${pathToFileURL(root)}#${commit}`;
  const options = { cwd: makeConsumer(), quiet: true };
  try {
    progress(`installing ${url}`);
    await run('npm', ['install', '--no-audit', '--prefer-offline', url], options);
    const { squares } = JSON.parse(await runNode('import.mjs', [], options));
    assert.deepEqual(squares, [4, 9]);
    const summary = await runNode(
      'node_modules/.bin/tensorloom',
      ['inspect', 'frozen.pb'],
      options,
    );
    assert.match(String(summary), /Signature serving_default/);
    progress('the package installs from git, and runs');
  } finally {
    rmSync(options.cwd, { recursive: true });
  }
});
