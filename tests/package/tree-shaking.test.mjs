// A program pays only for the part of the package that it imports.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { build as viteBuild } from 'vite';
import { describe, expect, onTestFinished, test } from 'vitest';
import webpack from 'webpack';

import { chromiumPath, launchChromium } from '../browser/support/chromium.mjs';
import { serve } from '../browser/support/server.mjs';
import { consumer } from './support/consumer.mjs';

const PROGRAMS = {
  errors: `import { OpError } from 'tensorloom'; globalThis.result = OpError;`,
  few: `
    import { init, linalg, matmul, tensor } from 'tensorloom';
    globalThis.result = init().then(() => {
      const x = tensor([[1, 2], [3, 4]]);
      return [matmul(x, linalg.inv(x)).array().flat().map(Math.round).join(), x.constructor.name];
    });`,
  whole: `import * as tl from 'tensorloom'; globalThis.result = tl;`,
};

function withVite(entry, outDir) {
  const rollupOptions = { input: entry, output: { entryFileNames: 'main.js' } };
  const build = { outDir, rollupOptions, emptyOutDir: false, reportCompressedSize: false };
  return viteBuild({ root: consumer, logLevel: 'error', build });
}

async function withWebpack(entry, path) {
  const options = { mode: 'production', context: consumer, entry, performance: false };
  const stats = await promisify(webpack)({ ...options, output: { path } });
  expect(stats.hasErrors()).toBe(false);
}

describe.each([
  ['vite', withVite],
  ['webpack', withWebpack],
])('%s', (bundler, bundle) => {
  const folderOf = (name) => join(consumer, `${bundler}-${name}`);
  const bundled = {};

  async function bundleProgram(name) {
    const entry = `${folderOf(name)}.mjs`;
    writeFileSync(entry, PROGRAMS[name]);
    mkdirSync(folderOf(name));
    await bundle(entry, folderOf(name));
    return readFileSync(join(folderOf(name), 'main.js'), 'utf8');
  }

  const codeOf = (name) => (bundled[name] ??= bundleProgram(name));

  test('keeps next to nothing that is not imported', async () => {
    expect((await codeOf('errors')).length).toBeLessThan(8000);
  });

  test('bundles a few ops to far less than the whole', async () => {
    const [few, whole] = [await codeOf('few'), await codeOf('whole')];
    console.log('SIZES', bundler, (await codeOf('errors')).length, few.length, whole.length);
    expect(few.length).toBeLessThan(0.65 * whole.length);
    // An engine may lack the symbol for `using`.
    expect(few).toMatch(/Symbol\.dispose\s*\?\?=/);
  });

  test.runIf(chromiumPath)('and they run', async () => {
    await codeOf('few');
    const [browser, server] = await Promise.all([launchChromium([]), serve(folderOf('few'))]);
    onTestFinished(server.close);
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(server.url);
    await page.addScriptTag({ url: '/main.js', type: bundler === 'vite' ? 'module' : undefined });
    expect(await page.evaluate('result')).toEqual(['1,0,0,1', 'Tensor']);
  });
});
