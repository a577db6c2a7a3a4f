// Checkpoints and models in the origin-private file system.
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

/** Runs in the page. The model gives the version of its graph, and that of its weight. */
async function saveModel({ name, version }) {
  const { tl } = globalThis;
  const root = await navigator.storage.getDirectory();
  const weight = tl.variable(version);
  const traced = tl.trace(() => tl.stack([tl.tensor(version), weight]), { inputSignature: [] });
  await tl.saveModel(await root.getDirectoryHandle(name, { create: true }), traced);
}

/** Runs in the page. */
async function runModel(name) {
  const root = await navigator.storage.getDirectory();
  return globalThis.tl.loadModel(await root.getDirectoryHandle(name)).then(
    (model) => model.run().output_0.array(),
    ({ code }) => code,
  );
}

/** Runs in the page. Saves by the file's handle or its folder's, and gives the weight there. */
async function saveKeras({ weight, through }) {
  const { keras, loadModel } = globalThis.tl;
  const folder = await navigator.storage.getDirectory();
  const file = await folder.getFileHandle('model.keras', { create: true });
  const model = keras.sequential([keras.input({ shape: [1] }), keras.layers.dense(1)]);
  model.setWeights([[[weight ?? 0]], [0]]);
  if (through === 'file') await model.save(file);
  if (through === 'folder') await model.save(folder, { format: 'keras' });
  return (await loadModel(await file.getFile())).weights[0].array()[0][0];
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

  /** Starts `save`, and reloads the page in the middle of the write after so many. */
  async function closeDuring(count, save, args) {
    await page.evaluate((left) => {
      const { close } = FileSystemWritableFileStream.prototype;
      FileSystemWritableFileStream.prototype.close = function () {
        if (left-- > 0) return close.call(this);
        return new Promise(() => (globalThis.isStuck = true));
      };
    }, count);
    page.evaluate(save, args).catch(() => 'ended by the reload');
    await page.waitForFunction('globalThis.isStuck');
    await visit();
  }

  test.each([0, 1, 2, 3, 4, 5])(
    'keeps a whole checkpoint if write %i never ends',
    async (count) => {
      const name = `cut ${count}`;
      const before = await page.evaluate(train, { name, steps: 1, save: true });
      const after = await page.evaluate(train, { name, steps: 1 });
      await closeDuring(count, train, { name, steps: 1, save: true });
      expect([before, after]).toContainEqual(await page.evaluate(train, { name, steps: 0 }));
    },
  );

  test.each([0, 1, 2])('goes on if write %i of the first save never ends', async (count) => {
    const name = `first ${count}`;
    const after = await page.evaluate(train, { name, steps: 1 });
    await closeDuring(count, train, { name, steps: 1, save: true });
    expect([[1, 2, 3], after]).toContainEqual(await page.evaluate(train, { name, steps: 0 }));
    const saved = await page.evaluate(train, { name, steps: 1, save: true });
    expect(await page.evaluate(train, { name, steps: 0 })).toEqual(saved);
  });

  test.each([0, 1, 2])('has no model if write %i of the first never ends', async (count) => {
    const name = `first model ${count}`;
    await closeDuring(count, saveModel, { name, version: 1 });
    expect(await page.evaluate(runModel, name)).toBe('NOT_FOUND');
    await page.evaluate(saveModel, { name, version: 2 });
    expect(await page.evaluate(runModel, name)).toEqual([2, 2]);
  });

  test.each([0, 1, 2, 3, 4, 5])('keeps a whole model if write %i never ends', async (count) => {
    const name = `model ${count}`;
    await page.evaluate(saveModel, { name, version: 1 });
    await closeDuring(count, saveModel, { name, version: 2 });
    expect(await page.evaluate(runModel, name)).toEqual(count < 3 ? [1, 1] : [2, 2]);
    await page.evaluate(saveModel, { name, version: 3 });
    expect(await page.evaluate(runModel, name)).toEqual([3, 3]);
  });

  test.each(['file', 'folder'])("keeps a whole .keras file, by a %s's handle", async (through) => {
    expect(await page.evaluate(saveKeras, { weight: 1, through })).toBe(1);
    await closeDuring(0, saveKeras, { weight: 2, through });
    expect(await page.evaluate(saveKeras, {})).toBe(1);
    expect(await page.evaluate(saveKeras, { weight: 3, through })).toBe(3);
  });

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

  test('leaves the files beside a model that is saved over itself', async () => {
    const written = await page.evaluate(async () => {
      const { tl } = globalThis;
      const root = await navigator.storage.getDirectory();
      const open = () => root.getDirectoryHandle('in place', { create: true });
      await (await tl.loadModel('/tests/fixtures/saved/tensorflow/linear/')).save(await open());
      for (const name of ['notes.txt', 'fingerprint.pb'])
        await (await open()).getFileHandle(name, { create: true });
      const { createWritable } = FileSystemFileHandle.prototype;
      const names = [];
      FileSystemFileHandle.prototype.createWritable = function () {
        names.push(this.name);
        return createWritable.call(this);
      };
      await (await tl.loadModel(await open())).save(await open());
      FileSystemFileHandle.prototype.createWritable = createWritable;
      return names;
    });
    expect(written).toContain('saved_model.pb');
    expect(written).not.toContain('notes.txt');
  });
});
