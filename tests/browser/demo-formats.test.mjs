// Models as people hold them, in the demo's explorer.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { zipSync } from 'fflate';
import { packTar } from 'modern-tar';
import { describe, expect, test } from 'vitest';

import { bytesOf, casesOf } from '../api/support/keras-cases.ts';
import { kerasFiles, recordingOf } from '../api/support/keras-files.ts';
import { littered, renamed, texts, together, under } from '../api/support/layouts.ts';
import { filesOf } from '../api/support/models.ts';
import { tfjsDense } from '../api/support/tfjs-models.ts';
import { tfliteFiles } from '../api/support/tflite-files.mjs';
import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';
import * as explorer from './support/explorer.mjs';
import { projectRoot } from './support/server.mjs';

const { boxes, button, choose, drop, fileOf, near, numbersIn, openModel } = explorer;
const { region, run, textOf, type, valueOf } = explorer;

const zipOf = (files) => zipSync(Object.fromEntries(files));
const picked = (files) => Array.from(files, ([name, bytes]) => fileOf(name, bytes));
const linear = filesOf('linear');
const keyOfInput = (page) => page.locator('.feed .name').first().textContent();

describe.skipIf(!chromiumPath)('the explorer', () => {
  const open = useDemo();

  test.each([
    ['Archive.zip', littered(under('linear/', linear))],
    ['MODEL.ZIP', under('export/1/', linear)],
  ])('opens %s', async (name, files) => {
    const page = await open('');
    await openModel(page, fileOf(name, zipOf(files)));
    await type(page, 'x', '[[1, 2]]');
    await run(page);
    expect(await valueOf(page, 'y')).toEqual([[6.5, 8.5, 12]]);
  });

  test("opens TensorFlow.js's files beside other JSON, and takes the labels in that", async () => {
    const model = renamed(tfjsDense(), (name) => name.replace('model.json', 'net.json'));
    const others = texts({ 'metadata.json': '{"labels": ["no", "yes"]}', 'package.json': '{}' });
    const page = await open('');
    await openModel(page, picked(together(model, others)));
    await type(page, 'x', '[[1, 2]]');
    await run(page);
    expect(await explorer.rankingOf(page, 'y')).toEqual([
      ['yes', '6'],
      ['no', '0'],
    ]);
  });

  test.each(['keras3', 'keras2_h5', 'keras2_tfjs'])(
    'lists and runs the layers of %s',
    async (writer) => {
      const name = `perceptron (${writer})`;
      const recording = recordingOf(name);
      const [x, y] = [recording.inputs, recording.outputs].map(([{ data }]) => [
        ...new Float32Array(new Uint8Array(Buffer.from(data, 'base64')).buffer),
      ]);
      const page = await open('');
      await choose(page, picked(kerasFiles(name)));
      await soon(() => keyOfInput(page)).toMatch(/^input_/);
      await type(page, await keyOfInput(page), String(x.slice(0, 3)));
      await run(page);
      expect(await numbersIn(page, 'dense_3')).toEqual(near(y.slice(0, 2)));
      expect(await boxes(page)).toContain('dense_2');
      expect(await page.getByRole('button', { name: /^dense_2 Dense/ }).count()).toBe(1);

      await page.getByRole('radio', { name: 'Layers' }).check();
      const names = await region(page, 'Layers').locator('bdi').allTextContents();
      expect(names).toEqual(expect.arrayContaining(recording.layers));
      await region(page, 'Layers')
        .getByRole('button', { name: /^dense_3 \?×2 Dense/ })
        .click();
      expect(JSON.parse(await textOf(page, 'Layer dense_3'))).toMatchObject({ units: 2 });
      const result = `${await page.locator('.node-title h2').textContent()}:0`;
      expect(await numbersIn(page, result)).toEqual(near(y.slice(0, 2)));
    },
  );

  test.each([
    ['sequences', 'initial_states (keras3)', '?×2, ?×2, ?×2'],
    ['unsavable_tf_functions', 'direct (keras2_h5)', '?×4×4×3'],
  ])(
    'opens %s %s, whose layers give several results or have no settings',
    async (family, name, shape) => {
      const recorded = casesOf(family).find((each) => each.name === name);
      const page = await open('');
      await openModel(page, fileOf(`model.${recorded.extension}`, bytesOf(recorded)));
      const keys = await page.locator('.feed .name').allTextContents();
      for (const [at, { data }] of recorded.inputs.entries())
        await explorer.give(page, keys[at], 'input.bin', Buffer.from(data, 'base64'));
      await explorer.settled(page);
      const first = await region(page, 'Outputs').locator('.name').first().textContent();
      const expected = new Uint8Array(Buffer.from(recorded.outputs[0].data, 'base64'));
      expect(await numbersIn(page, first)).toEqual(near([...new Float32Array(expected.buffer)]));
      await page.getByRole('radio', { name: 'Layers' }).check();
      expect(await region(page, 'Layers').locator('small').allTextContents()).toContain(shape);
    },
  );

  test('runs a TFLite file, with the labels that are packed at its end', async () => {
    const model = tfliteFiles().get('signatures');
    const labels = Buffer.from(zipOf(texts({ 'labels.txt': 'first\nsecond\n' })));
    // An archive that follows other bytes counts its offsets from the start of the file.
    const directoryAt = labels.readUInt32LE(labels.length - 6);
    labels.writeUInt32LE(model.length, directoryAt + 42);
    labels.writeUInt32LE(model.length + directoryAt, labels.length - 6);
    const page = await open('');
    await openModel(page, [
      fileOf('counter.tflite', Buffer.concat([model, labels])),
      fileOf('README.md', '# A counter'),
    ]);
    await type(page, 'amount', '[3, 4]');
    await run(page);
    expect(await explorer.rankingOf(page, 'total')).toEqual([
      ['second', '6'],
      ['first', '4'],
    ]);
  });

  test('takes the labels in a tar.gz', async () => {
    const files = under('./', together(linear, texts({ 'labels.txt': 'low\nmiddle\nhigh' })));
    const entries = Array.from(files, ([name, body]) => ({
      header: { name, size: body.length },
      body,
    }));
    const page = await open('');
    await openModel(page, fileOf('linear.tar.gz', gzipSync(await packTar(entries))));
    await type(page, 'x', '[[1, 2]]');
    await run(page);
    expect((await explorer.rankingOf(page, 'y'))[0]).toEqual(['high', '12']);
  });

  test('says which of two models it opened', async () => {
    const page = await open('');
    await choose(page, [
      fileOf('counter.tflite', tfliteFiles().get('signatures')),
      fileOf('frozen.pb', filesOf('v1_frozen_speller').get('frozen.pb')),
    ]);
    await page.getByText('Of your files, this is “frozen.pb”.').waitFor();
    await soon(() => explorer.trail(page)).toEqual(['frozen.pb']);
  });

  test('draws a lone saved_model.pb, and says why it cannot run', async () => {
    const page = await open('');
    await openModel(page, fileOf('saved_model.pb', linear.get('saved_model.pb')));
    await page.getByText('The graph is here, but not its weights').waitFor();
    await explorer.find(page, 'MatMul');
    expect(await textOf(page, 'NodeDef')).toContain('op: "MatMul"');
    await page.getByRole('radio', { name: 'Run' }).check();
    await button(page, 'Run').click();
    expect(await page.getByRole('alert').textContent()).toBe(
      "The weights are missing. The file 'variables/variables.index' does not exist.",
    );
  });

  test('does not let the browser leave for a file that is dropped beside it', async () => {
    const page = await open('');
    const isLeftToBrowser = await page.getByRole('banner').evaluate((masthead) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(['x'], 'model.pb'));
      const options = { dataTransfer, bubbles: true, cancelable: true };
      return ['dragover', 'drop'].map((name) =>
        masthead.dispatchEvent(new DragEvent(name, options)),
      );
    });
    expect(isLeftToBrowser).toEqual([false, false]);
  });

  test('says what is wrong with a file, and goes on with the model that it had', async () => {
    const page = await open('');
    await openModel(page, explorer.fixture('models/linear'));
    const photo = readFileSync(join(projectRoot, 'examples/photo/photo.jpg'));
    for (const [name, contents, message] of [
      ['cut.zip', zipOf(linear).subarray(0, 2000), "'cut.zip': The archive is cut off"],
      ['photo.jpg', photo, "'photo.jpg': This is not a model, but a JPEG picture"],
      ['notes.txt', 'Buy milk', "'notes.txt': This is not a model"],
      ['model.json', tfjsDense().get('model.json'), 'Choose the model’s files together'],
      ['broken.pbtxt', 'node { name: ', 'broken.pbtxt'],
    ]) {
      await drop(region(page, 'Graph'), name, contents);
      await soon(() => page.getByRole('alert').allTextContents()).toEqual([
        expect.stringContaining(message),
      ]);
    }
    await button(page, 'Dismiss').click();
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await type(page, 'x', '[[1, 2]]');
    await run(page);
    expect(await valueOf(page, 'y')).toEqual([[6.5, 8.5, 12]]);
  });
});
