// Checkpoints and SavedModels in the origin-private file system.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

import { chromiumPath, launchChromium } from './support/chromium.mjs';
import { serve } from './support/server.mjs';

/** Runs in the page. Trains from the checkpoint if there is one, and saves if asked. */
async function train({ name, steps, save }) {
  const { tl } = globalThis;
  const root = await navigator.storage.getDirectory();
  const folder = await root.getDirectoryHandle(name, { create: true });
  const weights = tl.variable([1, 2, 3]);
  const optimizer = new tl.optimizers.Adam({ learningRate: 0.1 });
  await tl.restoreCheckpoint(folder, { weights, optimizer }).catch((error) => {
    if (error.code !== 'NOT_FOUND') throw error;
  });
  const loss = () => tl.reduceSum(tl.square(weights));
  for (let step = 0; step < steps; step++) optimizer.minimize(loss, [weights]);
  if (save) await tl.saveCheckpoint(folder, { weights, optimizer });
  return weights.array();
}

describe.runIf(chromiumPath)('the origin-private file system', () => {
  let browser, server, page;

  async function visit() {
    await page.goto(server.url);
    // As text, since Vitest rewrites the imports in a function.
    await page.evaluate("import('tensorloom').then((tl) => (globalThis.tl = tl).init())");
  }

  beforeAll(async () => {
    [browser, server] = await Promise.all([launchChromium([]), serve()]);
    page = await browser.newPage();
    await visit();
  });

  afterAll(async () => {
    await browser?.close();
    server?.close();
  });

  test('lets a run go on, bit for bit, after the page is reloaded', async () => {
    const unbroken = await page.evaluate(train, { name: 'unbroken', steps: 6 });
    let resumed;
    for (let count = 0; count < 3; count++) {
      await visit();
      resumed = await page.evaluate(train, { name: 'resumed', steps: 2, save: true });
    }
    expect(resumed).toEqual(unbroken);
  });

  test.each([0, 1, 2, 3, 4, 5])(
    'keeps a whole checkpoint if write %i never ends',
    async (count) => {
      const name = `cut ${count}`;
      const before = await page.evaluate(train, { name, steps: 1, save: true });
      const after = await page.evaluate(train, { name, steps: 1 });
      await page.evaluate((left) => {
        const { close } = FileSystemWritableFileStream.prototype;
        FileSystemWritableFileStream.prototype.close = function () {
          if (left-- > 0) return close.call(this);
          return new Promise(() => (globalThis.isStuck = true));
        };
      }, count);
      page.evaluate(train, { name, steps: 1, save: true }).catch(() => 'ended by the reload');
      await page.waitForFunction('globalThis.isStuck');
      await visit();
      expect([before, after]).toContainEqual(await page.evaluate(train, { name, steps: 0 }));
    },
  );

  test('holds a SavedModel', async () => {
    const output = await page.evaluate(async () => {
      const { tl } = globalThis;
      const root = await navigator.storage.getDirectory();
      const folder = await root.getDirectoryHandle('model', { create: true });
      const model = await tl.loadModel('/tests/fixtures/saved/tensorflow/linear/');
      model.variables.find(({ name }) => name === 'bias').assign([10]);
      await model.save(folder);
      return (await tl.loadModel(folder)).run([[1, 1]]).y.array();
    });
    expect(output).toEqual([[13]]);
  });
});
