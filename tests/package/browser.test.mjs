// The installed package in Chromium: as it is, and through bundlers with their default settings.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { createServer } from 'vite';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import webpack from 'webpack';

import { chromiumPath } from '../browser/support/chromium.mjs';
import { watchLoaders } from '../browser/support/loaders.mjs';
import { ISOLATED } from '../browser/support/server.mjs';
import { consumer, exercised, installed, runTool } from './support/consumer.mjs';
import { newPage, served, useChromium, visit } from './support/pages.mjs';

const STRICT = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };
const CDN = { 'Access-Control-Allow-Origin': '*', 'Cross-Origin-Resource-Policy': 'cross-origin' };

/** Each kind of page: its headers, and how many threads it must get. */
const PAGES = [
  ['a plain page', {}, 1],
  ['an isolated page with a strict policy', { ...ISOLATED, ...STRICT }, 2],
];

function copyOnlyCode(folder) {
  const filter = (path) => !path.endsWith('.wasm');
  cpSync(join(installed, 'dist'), join(consumer, folder), { recursive: true, filter });
}

async function expectToWork(url, threads) {
  const inWorker = `${url}${url.includes('?') ? '&' : '?'}worker`;
  for (const each of [url, inWorker]) {
    expect(await visit(each), each).toEqual({ result: exercised(threads), errors: [] });
  }
}

describe.skipIf(!chromiumPath)('in the page and in a worker', () => {
  useChromium();

  test.each(PAGES)('a module script on %s', async (_, headers, threads) => {
    const site = await served(consumer, headers);
    await expectToWork(`${site}unbundled.html?from=/node_modules/tensorloom/dist`, threads);
  });

  test.each([
    ['a plain page', {}, 1],
    ['an isolated page', ISOLATED, 2],
  ])('a module script from another origin on %s', async (_, headers, threads) => {
    const cdn = await served(installed, CDN);
    await expectToWork(`${await served(consumer, headers)}unbundled.html?from=${cdn}dist`, threads);
  });

  test('a .wasm that is not served is named, with the option that fixes it', async () => {
    copyOnlyCode('partial');
    const site = await served(consumer);
    const { result } = await visit(`${site}unbundled.html?from=/partial`);
    expect(result.error).toContain(`${site}partial/tensorloom.wasm`);
    expect(result.error).toMatch(/404.*wasmUrl/);
  });

  test.each(PAGES)("Vite's development server, with %s", async (_, headers, threads) => {
    const server = { host: '127.0.0.1', port: 0, headers, hmr: false };
    const vite = await createServer({ root: consumer, server, logLevel: 'warn' });
    onTestFinished(() => vite.close());
    await vite.listen();
    await expectToWork(vite.resolvedUrls.local[0], threads);
  });

  test('code that has been moved as Vite 7 moves it finds its .wasm', async () => {
    const cache = 'node_modules/.vite/deps';
    copyOnlyCode(cache);
    await expectToWork(`${await served(consumer)}unbundled.html?from=/${cache}`, 1);
  });

  async function buildWithWebpack(outDir) {
    const options = { mode: 'production', context: consumer, entry: './bundled.mjs' };
    const output = { path: outDir };
    // Its advice on the size of files is all that it may have to say.
    const stats = await promisify(webpack)({ ...options, output, performance: false });
    expect(stats.toString('errors-warnings')).toBe('webpack compiled successfully');
    const page = readFileSync(join(consumer, 'index.html'), 'utf8');
    writeFileSync(
      join(outDir, 'index.html'),
      page.replace(/type="module" src=".*?"/, 'src="main.js"'),
    );
  }

  describe.each([
    ['vite', (outDir) => runTool('vite', 'build', '--outDir', outDir)],
    ['webpack', buildWithWebpack],
  ])('built by %s', (name, build) => {
    const outDir = join(consumer, `${name}-site`);
    beforeAll(() => build(outDir));

    test.each(PAGES)('on %s', async (_, headers, threads) => {
      await expectToWork(`${await served(outDir, headers)}index.html`, threads);
    });

    test('a page fetches only the loader that it uses', async () => {
      const page = await newPage();
      const fetchedLoaders = watchLoaders(page);
      await page.goto(`${await served(outDir)}index.html`);
      await page.locator('output:not(:empty)').waitFor({ timeout: 90_000 });
      expect(await fetchedLoaders()).toEqual(['GraphDef']);
    });
  });
});
