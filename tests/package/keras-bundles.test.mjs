// Keras's layers, its readers, its writer and the TFLite loader each reach only a page that uses them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';

import { chromiumPath, launchChromium } from '../browser/support/chromium.mjs';
import { serve } from '../browser/support/server.mjs';
import { bundled, withEsbuild, withVite, withWebpack } from './support/bundlers.mjs';
import { consumer } from './support/consumer.mjs';

// Text that only that part has.
const MARKS = {
  layers: 'batch_shape',
  zip: 'invalid zip data',
  reader: 'Incorrect file signature',
  writer: 'H5F_ACC_TRUNC',
  tflite: 'FULLY_CONNECTED',
  flatbuffers: '__vector_len',
};

const partsIn = (code) => Object.keys(MARKS).filter((part) => code.includes(MARKS[part]));

const LOADING = `import * as tl from 'tensorloom';
  globalThis.load = async (files) => {
    const bytes = files.map(([name, text]) => [name, Uint8Array.from(text, (c) => c.charCodeAt())]);
    globalThis.model = await tl.loadModel(new Map(bytes));
  };`;

const BUILDING = `import * as tl from 'tensorloom';
  globalThis.build = () => tl.keras.sequential([tl.keras.layers.dense(1)]);`;

const DENSE = { name: 'd', units: 1, use_bias: false, batch_input_shape: [null, 1] };
const LAYERS_MODEL = {
  format: 'layers-model',
  modelTopology: {
    class_name: 'Sequential',
    config: { name: 's', layers: [{ class_name: 'Dense', config: DENSE }] },
  },
  weightsManifest: [
    { paths: ['w.bin'], weights: [{ name: 'd/kernel', shape: [1, 1], dtype: 'float32' }] },
  ],
};

describe.each([
  ['esbuild', withEsbuild],
  ['vite', withVite],
  ['webpack', withWebpack],
])('built by %s', (bundler, bundle) => {
  let loading;
  beforeAll(async () => void (loading = await bundled('loading', LOADING, bundle)));

  test('loadModel starts with no Keras or TFLite, and tl.keras with no code for files', async () => {
    expect(partsIn(loading.code)).toEqual([]);
    expect(partsIn((await bundled('building', BUILDING, bundle)).code)).toEqual(['layers']);
  });

  test.runIf(chromiumPath)('each part is fetched when it is first needed', async () => {
    const [browser, server] = await Promise.all([launchChromium([]), serve(loading.folder)]);
    onTestFinished(server.close);
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const scripts = [];
    page.on('response', (each) => each.url().endsWith('.js') && scripts.push(each.text()));
    const fetched = async () => partsIn((await Promise.all(scripts)).join());
    const load = (files) => page.evaluate((all) => globalThis.load(all), Object.entries(files));
    const fileNamed = (name) => ({ [name]: readFileSync(join(consumer, name), 'latin1') });
    await page.goto(server.url);
    await page.addScriptTag({
      url: '/main.js',
      type: bundler === 'webpack' ? undefined : 'module',
    });

    await load(fileNamed('frozen.pb'));
    expect(await fetched()).toEqual([]);
    await load({ 'model.json': JSON.stringify(LAYERS_MODEL), 'w.bin': '\0\0\0\0' });
    expect(await fetched()).toEqual(['layers']);
    await load(fileNamed('strokes.keras'));
    expect(await fetched()).toEqual(['layers', 'zip', 'reader']);
    await page.evaluate("model.save({ format: 'keras' }).then(() => {})");
    expect(await fetched()).toEqual(['layers', 'zip', 'reader', 'writer']);
    await load(fileNamed('model.tflite'));
    expect(await fetched()).toEqual(Object.keys(MARKS));
  });
});
