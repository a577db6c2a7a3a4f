// A program pays only for the part of the package that it imports.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';

import { chromiumPath, launchChromium } from '../browser/support/chromium.mjs';
import { serve } from '../browser/support/server.mjs';
import { bundled, withVite, withWebpack } from './support/bundlers.mjs';

const PROGRAMS = {
  errors: `import { OpError } from 'tensorloom'; globalThis.result = OpError;`,
  few: `
    import { init, linalg, matmul, tensor } from 'tensorloom';
    globalThis.result = init().then(() => {
      const x = tensor([[1, 2], [3, 4]]);
      return [matmul(x, linalg.inv(x)).array().flat().map(Math.round).join(), x.constructor.name];
    });`,
  text: `
    import { init, OpDef, opDef } from 'tensorloom';
    globalThis.result = init().then(() => OpDef.fromText(String(opDef('Abs').toBuilder().build())).name);`,
  whole: `import * as tl from 'tensorloom'; globalThis.result = tl;`,
};

// With the chunks that are loaded on demand.
let wholeSize = 0;
beforeAll(async () => {
  const { folder } = await bundled('whole', PROGRAMS.whole, withVite);
  for (const file of readdirSync(folder, { recursive: true })) {
    if (file.endsWith('.js')) wholeSize += statSync(join(folder, file)).size;
  }
});

test('next to nothing is kept that is not imported', async () => {
  expect((await bundled('errors', PROGRAMS.errors, withVite)).code.length).toBeLessThan(8000);
});

describe.each([
  ['vite', withVite],
  ['webpack', withWebpack],
])('a few ops, built by %s', (bundler, bundle) => {
  let few;
  beforeAll(async () => void (few = await bundled('few', PROGRAMS.few, bundle)));

  test('are far less than the whole', () => {
    expect(few.code.length).toBeLessThan((2 / 3) * wholeSize);
    // An engine may lack the symbol for `using`.
    expect(few.code).toMatch(/Symbol\.dispose\s*\?\?=/);
  });

  test.runIf(chromiumPath).each([
    ['few', ['1,0,0,1', 'Tensor']],
    ['text', 'Abs'],
  ])('%s: runs', async (name, expected) => {
    const { folder } = name === 'few' ? few : await bundled(name, PROGRAMS[name], bundle);
    const [browser, server] = await Promise.all([launchChromium([]), serve(folder)]);
    onTestFinished(server.close);
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(server.url);
    await page.addScriptTag({ url: '/main.js', type: bundler === 'vite' ? 'module' : undefined });
    expect(await page.evaluate('result')).toEqual(expected);
  });
});
