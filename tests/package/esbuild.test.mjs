// The installed package bundled by esbuild with its one flag, for pages and for Node.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { describe, expect, test } from 'vitest';

import { run } from '../../scripts/lib/process.mjs';
import { chromiumPath } from '../browser/support/chromium.mjs';
import { ISOLATED } from '../browser/support/server.mjs';
import { consumer, env, exercised, runInConsumer, toolPath } from './support/consumer.mjs';
import { served, useChromium, visit } from './support/pages.mjs';

const esbuild = (...args) =>
  runInConsumer(toolPath('esbuild'), '--bundle', '--log-level=warning', ...args);
const FLAG = '--loader:.wasm=file';

test('without the flag, the error shows it', async () => {
  await expect(esbuild('bundled-worker.mjs', '--outdir=unflagged')).rejects.toThrow(FLAG);
});

describe.skipIf(!chromiumPath)('in a page', () => {
  useChromium();

  test.each([
    ['a classic script', '', [], {}, 1],
    ['split modules', 'module', ['--format=esm', '--splitting', '--minify'], ISOLATED, 2],
    [
      'modules with a folder for assets',
      'module',
      ['--format=esm', '--asset-names=a/[hash]'],
      {},
      1,
    ],
  ])('as %s', async (name, type, args, headers, threads) => {
    const site = join(consumer, name);
    await esbuild('bundled.mjs', FLAG, `--outdir=${site}/js`, ...args);
    const script = `<script type="${type}" src="js/bundled.js"></script>`;
    writeFileSync(join(site, 'index.html'), `<output></output>${script}`);
    const { result } = await visit(`${await served(site, headers)}index.html`);
    expect(result).toEqual(exercised(threads));
  });
});

test.each([
  ['require.cjs', 'cjs', 'main.cjs'],
  ['import.mjs', 'esm', 'main.mjs'],
])('%s for Node, as %s, runs away from node_modules', async (source, format, main) => {
  await esbuild(
    source,
    FLAG,
    '--platform=node',
    `--format=${format}`,
    `--outfile=${format}/${main}`,
  );
  const cwd = join(consumer, '..');
  cpSync(join(consumer, format), join(cwd, format), { recursive: true });
  const output = await run(process.execPath, [join(format, main)], { cwd, env, quiet: true });
  expect(JSON.parse(output)).toEqual(exercised(2));
});
