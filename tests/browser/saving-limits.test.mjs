// Saving to the origin-private file system with little room, or without `createWritable`.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

import { chromiumPath, launchChromium } from './support/chromium.mjs';
import { serve } from './support/server.mjs';

/** Runs in the page or the worker. Gives `'saved'`, or the error. */
async function save({ name, value, size = 1, kind = 'checkpoint' }) {
  const { tl } = globalThis;
  const root = await navigator.storage.getDirectory();
  const folder = await root.getDirectoryHandle(name, { create: true });
  const w = tl.variable(tl.fill([size], value));
  const asKeras = () =>
    tl.keras.sequential([tl.keras.input({ shape: [1] }), tl.keras.layers.dense(1)]);
  const traced = () => tl.trace(() => tl.add(tl.reduceMax(w), value), { inputSignature: [] });
  const savers = {
    checkpoint: () => tl.saveCheckpoint(folder, { w }),
    model: () => tl.saveModel(folder, traced()),
    keras: () => asKeras().save(folder, { format: 'keras' }),
    file: async () => asKeras().save(await root.getFileHandle('a.keras', { create: true })),
  };
  return savers[kind]().then(
    () => 'saved',
    ({ code, message }) => `${code}: ${message}`,
  );
}

/** The value that `save` was given, and what is directly in the folder. */
async function look({ name, kind = 'checkpoint' }) {
  const { tl } = globalThis;
  const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle(name);
  const reading =
    kind === 'model'
      ? tl.loadModel(folder).then((model) => model.run().output_0.array() / 2)
      : tl.readCheckpoint(folder).then((tensors) => tensors.get('w').data().at(-1));
  const names = await Array.fromAsync(folder.keys());
  return { value: await reading.catch(({ code }) => code), names: names.sort() };
}

const FILES = ['checkpoint', 'ckpt.data-00000-of-00001', 'ckpt.index'];

describe.runIf(chromiumPath)('the origin-private file system', () => {
  let browser, server;

  beforeAll(async () => {
    [browser, server] = await Promise.all([launchChromium([]), serve()]);
  });

  afterAll(async () => {
    await browser?.close();
    server?.close();
  });

  const START = `import(location.origin + '/dist/index.browser.js')
    .then((tl) => (globalThis.tl = tl).init())`;

  /** With storage of its own. */
  async function newPage() {
    const page = await browser.newPage();
    await page.goto(server.url);
    await page.evaluate(START);
    return page;
  }

  test.each(['checkpoint', 'model'])('needs room for only two of a %s', async (kind) => {
    const page = await newPage();
    const size = 1 << 20;
    const quota = { origin: new URL(server.url).origin, quotaSize: 2.2 * 4 * size };
    const session = await page.context().newCDPSession(page);
    await session.send('Storage.overrideQuotaForOrigin', quota);
    const args = { name: 'tight', size, kind };
    for (const value of [1, 2]) expect(await page.evaluate(save, { ...args, value })).toBe('saved');

    // Nor does a page that dies with the new data written leave a third.
    await page.evaluate(() => {
      const { close } = FileSystemWritableFileStream.prototype;
      FileSystemWritableFileStream.prototype.close = async function () {
        await close.call(this);
        await new Promise(() => (globalThis.isStuck = true));
      };
    });
    page.evaluate(save, { ...args, value: 3 }).catch(() => 'ended by the reload');
    await page.waitForFunction('globalThis.isStuck');
    await page.reload();
    await page.evaluate(START);
    expect(await page.evaluate(save, { ...args, value: 4 })).toBe('saved');

    const tooLarge = { ...args, value: 5, size: 2 * size };
    expect(await page.evaluate(save, tooLarge)).toMatch(/^RESOURCE_EXHAUSTED/);
    expect((await page.evaluate(look, args)).value).toBe(4);
    await page.close();
  });

  test('is refused untouched by a page without createWritable', async () => {
    const page = await newPage();
    await page.evaluate(() => delete FileSystemFileHandle.prototype.createWritable);
    for (const kind of ['checkpoint', 'model', 'keras', 'file']) {
      const outcome = await page.evaluate(save, { name: 'empty', value: 1, kind });
      expect(outcome).toMatch(/^UNIMPLEMENTED: .*createWritable.*Web Worker/);
    }
    expect(await page.evaluate(look, { name: 'empty' })).toEqual({ value: 'NOT_FOUND', names: [] });
    await page.close();
  });

  /** Runs in the worker. Past `changesLeft`, every change fails, as if the worker had died. */
  function imitateSafari(movesOverFiles) {
    const [file, folder] = [FileSystemFileHandle.prototype, FileSystemDirectoryHandle.prototype];
    delete file.createWritable;
    const { move } = file;
    file.move = async function (parent, name) {
      if (!movesOverFiles && (await parent.getFileHandle(name).catch(() => false)))
        throw new DOMException('It exists', 'UnknownError');
      return move.call(this, parent, name);
    };
    globalThis.changesLeft = Infinity;
    const changes = { move: file, createSyncAccessHandle: file, removeEntry: folder };
    for (const [name, owner] of Object.entries(changes)) {
      const change = owner[name];
      owner[name] = async function (...args) {
        if (globalThis.changesLeft <= 0) throw new Error('died');
        const result = await change.apply(this, args);
        globalThis.changesLeft--;
        return result;
      };
    }
  }

  test.each([
    ['checkpoint', true, 3],
    ['checkpoint', false, 1],
    ['model', false, 7],
  ])(
    'keeps a whole %s in a worker without it (moves over files: %s)',
    async (kind, moves, step) => {
      const page = await newPage();
      const starting = page.waitForEvent('worker');
      await page.evaluate(() => {
        globalThis.worker = new Worker(
          URL.createObjectURL(new Blob([''], { type: 'text/javascript' })),
        );
      });
      const worker = await starting;
      await worker.evaluate(START);
      await worker.evaluate(imitateSafari, moves);
      const allow = (count) => worker.evaluate((count) => (globalThis.changesLeft = count), count);
      const args = { name: 'drafts', kind };
      const values = [];
      for (let count = 0, outcome; outcome !== 'saved'; count += step) {
        // Each save starts from what the last death left.
        await allow(Infinity);
        expect(await worker.evaluate(save, { ...args, value: 1 })).toBe('saved');
        const { names } = await worker.evaluate(look, args);
        expect(names).toEqual(kind === 'model' ? ['saved_model.pb', 'variables'] : FILES);
        await allow(count);
        outcome = await worker.evaluate(save, { ...args, value: 2 });
        values.push((await page.evaluate(look, args)).value);
      }
      expect(values.join('')).toMatch(/^1{2,}2{2,}$/);
      await page.close();
    },
  );
});
