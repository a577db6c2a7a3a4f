// Which build a page gets, and whether its workers come up.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';

import { chromiumPath, launchChromium } from './support/chromium.mjs';
import { ISOLATED, projectRoot, serve } from './support/server.mjs';

const STRICT = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };
const PROGRAM = 'tests/browser/pages/threads.js';
const SUM = 1024 * 128 * 128;

describe.skipIf(!chromiumPath)('threads in a page', () => {
  let browser;
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  async function serveWith(headers) {
    const server = await serve(projectRoot, headers);
    onTestFinished(server.close);
    return server.url;
  }

  async function open(headers) {
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(await serveWith(headers));
    return page;
  }

  // As text, since Vitest rewrites the imports in a function.
  const runIn = (page, origin = '/') =>
    page.evaluate(`import(${JSON.stringify(origin + PROGRAM)}).then(({ result }) => result)`);

  const threaded = { build: expect.stringMatching(/-threads$/), runningThreads: 3, sum: SUM };

  test('a plain page downloads one build, without threads', async () => {
    const page = await open({});
    const downloads = [];
    page.on('request', (request) => downloads.push(request.url()));
    expect(await runIn(page)).toMatchObject({ threads: 1, sum: SUM });
    expect(downloads.filter((url) => /wasm|worker/.test(url))).toEqual([
      expect.stringMatching(/tensorloom\.relaxed\.wasm$/),
    ]);
  });

  test('an isolated page has threads, under a strict policy too', async () => {
    expect(await runIn(await open({ ...ISOLATED, ...STRICT }))).toMatchObject(threaded);
  });

  test('a Web Worker has threads', async () => {
    const page = await open({ ...ISOLATED, ...STRICT });
    const inWorker = (url) =>
      new Promise((resolve, reject) => {
        const worker = new globalThis.Worker(url, { type: 'module' });
        Object.assign(worker, { onmessage: ({ data }) => resolve(data), onerror: reject });
      });
    expect(await page.evaluate(inWorker, PROGRAM)).toMatchObject(threaded);
  });

  test('the package has threads when it comes from another origin', async () => {
    const origin = await serveWith({ 'Access-Control-Allow-Origin': '*' });
    expect(await runIn(await open(ISOLATED), origin)).toMatchObject(threaded);
  });

  test('a page that forbids workers computes on one thread', async () => {
    const page = await open({ ...ISOLATED, 'Content-Security-Policy': "worker-src 'none'" });
    expect(await runIn(page)).toMatchObject({ threads: 1, runningThreads: 1, sum: SUM });
  });
});
