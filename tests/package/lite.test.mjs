// A page that imports only `tensorloom/lite` gets only its files.
import { readdirSync } from 'node:fs';

import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';

import { chromiumPath, launchChromium } from '../browser/support/chromium.mjs';
import { serve } from '../browser/support/server.mjs';
import { bundled, withEsbuild, withVite } from './support/bundlers.mjs';

const PROGRAM = `
  import * as tl from 'tensorloom/lite';
  import { enableWebGPU } from 'tensorloom/webgpu';
  globalThis.unused = [tl.loadModel, enableWebGPU];
  globalThis.result = tl.init().then(() => [tl.softmax([3, 3]).array(), tl.listOps().includes('Tan')]);`;

describe.each([
  ['esbuild', withEsbuild],
  ['vite', withVite],
])('built by %s', (_, bundle) => {
  let folder;
  beforeAll(async () => void ({ folder } = await bundled('lite', PROGRAM, bundle)));

  test('without WebGPU, no .wasm file of the full entry point is even copied', async () => {
    const alone = await bundled(
      'lite-alone',
      `import { init } from 'tensorloom/lite'; init();`,
      bundle,
    );
    const files = readdirSync(alone.folder, { recursive: true }).filter((file) =>
      /\.wasm$/.test(file),
    );
    expect(files.length).toBeGreaterThan(0);
    expect(files.filter((file) => !/tensorloom\.(lite|image)/.test(file))).toEqual([]);
  });

  test.runIf(chromiumPath)('it runs', async () => {
    const [browser, server] = await Promise.all([launchChromium([]), serve(folder)]);
    onTestFinished(server.close);
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const requested = [];
    page.on('request', (request) => requested.push(request.url()));
    await page.goto(server.url);
    await page.addScriptTag({ url: '/main.js', type: 'module' });
    expect(await page.evaluate('result')).toEqual([[0.5, 0.5], false]);
    const modules = requested.filter((url) => url.endsWith('.wasm'));
    expect(modules).toEqual([expect.stringMatching(/tensorloom\.lite\.relaxed/)]);
  });
});
