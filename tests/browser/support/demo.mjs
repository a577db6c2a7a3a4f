// Builds and serves the demo for one test file, and opens its views.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

import { buildDemo } from '../../../scripts/build/demo.mjs';
import { serveDemo } from '../../../scripts/lib/serve-demo.mjs';
import { launchChromium } from './chromium.mjs';

const TIMEOUT = 60_000;

/** Expects of what `read` comes to give. */
export const soon = (read) => expect.poll(read, { timeout: TIMEOUT });

/** Returns `open(path, pageOptions)`. A test fails if its page has an uncaught error. */
export function useDemo(serve = serveDemo) {
  let folder, server, browser;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'tensorloom-demo-'));
    const site = join(folder, 'demo');
    await buildDemo(site);
    [server, browser] = await Promise.all([serve(site), launchChromium()]);
  });
  afterAll(async () => {
    await browser?.close();
    server?.close();
    rmSync(folder, { recursive: true });
  });

  return async (path, options) => {
    const page = await browser.newPage(options);
    const errors = [];
    page.setDefaultTimeout(TIMEOUT);
    page.on('pageerror', (error) => errors.push(error));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(server.url + path);
    return page;
  };
}
