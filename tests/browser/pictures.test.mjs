// Pictures in a page, and the example that classifies one.
import { execFileSync } from 'node:child_process';

import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';

import { PICTURES } from '../api/support/pictures.mjs';
import { chromiumPath, launchChromium } from './support/chromium.mjs';
import { projectRoot, serve } from './support/server.mjs';

const MODEL = '/tests/fixtures/images/sum-colours.pb';
const JPEG = PICTURES['420.jpg'].bytes;

test('the example classifies its photo in Node', () => {
  const options = { cwd: projectRoot, encoding: 'utf8' };
  expect(execFileSync(process.execPath, ['examples/photo/classify.mjs'], options)).toBe('gravel\n');
});

describe.runIf(chromiumPath)('in a page', () => {
  let browser, server, otherServer;
  beforeAll(async () => {
    [browser, server, otherServer] = await Promise.all([launchChromium([]), serve(), serve()]);
  });
  afterAll(async () => {
    await browser?.close();
    server?.close();
    otherServer?.close();
  });

  /** `call` runs a function of pages/pictures.js. */
  async function open(path = '') {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    const decoders = [];
    page.on('request', (request) => request.url().endsWith('image.wasm') && decoders.push(request));
    await page.goto(server.url + path);
    // As text, since Vitest rewrites the imports in a function.
    const call = (name, ...args) =>
      page.evaluate(
        `import('/tests/browser/pages/pictures.js').then((all) => all.${name}(...${JSON.stringify(args)}))`,
      );
    return { page, call, decoders };
  }

  test('the example classifies its photo, and fetches no decoder', async () => {
    const { page, decoders } = await open('examples/photo/index.html');
    expect(await page.textContent('output:not(:empty)')).toBe('gravel');
    expect(decoders).toEqual([]);
  });

  test('fromPixels reads every kind of source at its natural size', async () => {
    const { call } = await open();
    const { decoded, read, clear } = await call('readEachSource', PICTURES['rgb8.png'].bytes);
    expect(Object.keys(read)).toHaveLength(8);
    for (const [name, pixels] of Object.entries(read)) expect(pixels, name).toEqual(decoded);
    // Nothing is left of the picture before.
    expect(new Set(clear.data)).toEqual(new Set([0]));
  });

  test('decode and fromPixels turn a photo in the same way', async () => {
    const { call, decoders } = await open();
    for (const name of Object.keys(PICTURES).filter((each) => each.startsWith('turned'))) {
      const [decoded, shown] = await call('readBothWays', PICTURES[name].bytes);
      expect(decoded, name).toEqual(shown);
    }
    expect(decoders).toHaveLength(1);
  });

  test('fromPixels says why it cannot read a source', async () => {
    const { call } = await open();
    const error = (code, text) => expect.stringMatching(`^OpError ${code}: .*${text}`);
    expect(await call('readBadSources', '/examples/photo/photo.jpg', otherServer.url)).toEqual({
      loading: error('FAILED_PRECONDITION', 'not loaded yet'),
      broken: error('FAILED_PRECONDITION', 'failed to load'),
      video: error('FAILED_PRECONDITION', 'no frame yet'),
      closed: error('FAILED_PRECONDITION', 'closed'),
      huge: error('RESOURCE_EXHAUSTED', '20000 by 20000'),
      long: error('RESOURCE_EXHAUSTED', '100000 by 1'),
      other: error('INVALID_ARGUMENT', 'takes an ImageData'),
      foreign: error('PERMISSION_DENIED', 'crossOrigin'),
      afterwards: [128, 128, 3],
    });
  });

  test('loadModel fetches the decoder for a model that has one of its ops', async () => {
    const { page, call, decoders } = await open();
    await call('runModel', '/tests/fixtures/graphs/embedding_classifier.pb', JPEG);
    expect(await call('decodeInOp', JPEG)).toMatch(/FAILED_PRECONDITION.*tl.image.loadDecoder/);
    expect(decoders).toEqual([]);

    await page.route('**/*.image.wasm', (route) => route.fulfill({ status: 404 }), { times: 1 });
    expect(await call('runModel', MODEL, JPEG)).toMatch(/UNAVAILABLE.*tensorloom.image.wasm/);
    const { data: sums } = await call('runModel', MODEL, JPEG);
    const { data } = await call('decodeInOp', JPEG);
    const sumOf = (channel) => data.reduce((sum, x, i) => (i % 3 === channel ? sum + x : sum), 0);
    expect(sums).toEqual([0, 1, 2].map(sumOf));
  });
});
