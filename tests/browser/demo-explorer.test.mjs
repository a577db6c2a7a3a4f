// The demo's model explorer.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { describe, expect, test } from 'vitest';

import { recordingOf } from '../api/support/keras-files.ts';
import { tfliteFiles } from '../api/support/tflite-files.mjs';
import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';
import { projectRoot } from './support/server.mjs';

const fixture = (path) => join(projectRoot, 'tests/fixtures', path);

const input = (name) =>
  `node { name: "${name}" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }`;
const negation = (name, from) =>
  `node { name: "${name}" op: "Neg" input: "${from}" attr { key: "T" value { type: DT_FLOAT } } }`;

const button = (page, name) => page.getByRole('button', { name, exact: true });
const boxes = (page) => page.locator('.box:not(.outside) strong').allTextContents();
const trail = (page) =>
  page.getByRole('navigation', { name: 'Scopes' }).getByRole('button').allTextContents();
const textOf = (page, name) => page.getByRole('group', { name, exact: true }).textContent();
const numbersIn = async (page, name) =>
  (await textOf(page, name)).match(/-?\d[\d.e-]*/g).map(Number);

async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.locator('.explorer').dispatchEvent('drop', { dataTransfer });
}

async function find(page, query) {
  await page.getByRole('combobox', { name: 'Find a node' }).fill(query);
  await page.keyboard.press('Enter');
}

async function pickSample(page, label) {
  await page.getByLabel('Sample').selectOption({ label });
  await soon(() => trail(page)).toEqual([label]);
}

describe.skipIf(!chromiumPath)('the model explorer', () => {
  const open = useDemo();

  test('opens on a sample that is folded, run and timed, in an isolated page', async () => {
    const page = await open('');
    const probabilities = await numbersIn(page, 'best_caption:0');
    expect(probabilities.reduce((sum, each) => sum + each)).toBeCloseTo(1, 4);
    expect(await boxes(page)).toHaveLength(14);
    expect(await page.getByRole('button', { name: /^text_block_1 / }).textContent()).toMatch(
      /[µm]s$/,
    );
    expect(await page.evaluate('crossOriginIsolated')).toBe(true);

    const slowest = page.getByRole('region', { name: 'Time by node' }).getByRole('button').first();
    const name = await slowest.locator('.name').textContent();
    await slowest.click();
    await soon(() => page.locator('.box[aria-current=true] strong').textContent()).toBe(
      name.split('/').at(-1),
    );
  });

  test('works from the keyboard', async () => {
    const page = await open('');
    const focused = () => page.locator('.box:focus strong').textContent();
    await page.getByRole('region', { name: 'Time by node' }).waitFor();
    await page.getByRole('combobox', { name: 'Find a node' }).focus();
    for (const key of ['Tab', 'ArrowDown']) await page.keyboard.press(key);
    const scope = await focused();
    expect(scope).toMatch(/^(text_embedding|image_stem)$/);

    await page.keyboard.press('Enter');
    await soon(async () => (await trail(page)).at(-1)).toBe(scope);
    for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
    expect(await textOf(page, 'NodeDef')).toContain(`name: "${scope}/${await focused()}"`);
    await page.keyboard.press('Escape');
    await soon(focused).toBe(scope);
  });

  test('finds a node, and shows its shapes, NodeDef and OpDef', async () => {
    const page = await open('');
    await find(page, 'text_block_2 softmax');
    expect(await textOf(page, 'NodeDef')).toContain('name: "text_block_2/attention/Softmax"');
    expect(await textOf(page, 'OpDef')).toContain('name: "logits"');
    expect(await page.getByRole('region', { name: 'Outputs' }).textContent()).toContain(
      'float32 4×4×32×32',
    );
    await soon(async () => (await trail(page)).slice(1)).toEqual(['text_block_2', 'attention']);
  });

  test("gives TensorFlow's answers for the samples", async () => {
    const page = await open('');
    for (const label of ['Collatz loops, TensorFlow 1', 'Collatz loops, TensorFlow 2']) {
      await pickSample(page, label);
      expect([await textOf(page, 'steps:0'), await textOf(page, 'total:0')]).toEqual([
        '111',
        '387',
      ]);
    }
    await pickSample(page, 'Embedding classifier');
    expect(await numbersIn(page, 'probabilities:0')).toHaveLength(9);
    await pickSample(page, 'Recurrent SavedModel');
    expect(await numbersIn(page, 'state')).toHaveLength(3);
  });

  test('keeps every digit of an int64', async () => {
    const page = await open('');
    const graph = `
      node { name: "id" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } }
      node { name: "same" op: "Identity" input: "id" attr { key: "T" value { type: DT_INT64 } } }`;
    await page
      .locator('input[type=file]:not([webkitdirectory])')
      .setInputFiles({ name: 'echo.pbtxt', mimeType: 'text/plain', buffer: Buffer.from(graph) });
    await page.getByLabel('Fill of id:0').selectOption('JSON');
    await page.getByLabel('Value of id:0').fill('[1234567890123456789]');
    await page.keyboard.press('Enter');
    expect(await textOf(page, 'same:0')).toBe('[1234567890123456789]');
  });

  test.each(['keras3', 'keras2_h5', 'keras2_tfjs'])(
    'opens and runs a file of %s',
    async (writer) => {
      const name = `perceptron (${writer})`;
      const files = Object.entries(recordingOf(name).files).map(([name, text]) => ({
        name,
        mimeType: 'application/octet-stream',
        buffer: Buffer.from(text, 'latin1'),
      }));
      const [x, y] = ['inputs', 'outputs'].map((side) => {
        const bytes = Buffer.from(recordingOf(name)[side][0].data, 'base64');
        return [...new Float32Array(new Uint8Array(bytes).buffer)];
      });
      const page = await open('');
      await page.locator('input[type=file]:not([webkitdirectory])').setInputFiles(files);
      await page.getByLabel(/^Fill of input_/).selectOption('JSON');
      await page.getByLabel(/^Value of input_/).fill(JSON.stringify([x.slice(0, 3)]));
      await page.keyboard.press('Enter');
      expect(await numbersIn(page, 'dense_3')).toEqual(
        y.slice(0, 2).map((each) => expect.closeTo(each, 4)),
      );
      expect(await boxes(page)).toContain('dense_2');
    },
  );

  test('opens and runs a TFLite file', async () => {
    const buffer = Buffer.from(tfliteFiles().get('signatures'));
    const file = { name: 'counter.tflite', mimeType: 'application/octet-stream', buffer };
    const page = await open('');
    await page.locator('input[type=file]:not([webkitdirectory])').setInputFiles(file);
    await page.getByLabel('Fill of amount').selectOption('JSON');
    await page.getByLabel('Value of amount').fill('[3, 4]');
    await page.keyboard.press('Enter');
    expect(await numbersIn(page, 'total')).toEqual([4, 6]);
  });

  test('opens a folder, looks into its functions, and changes signature', async () => {
    const page = await open('');
    await page
      .locator('input[webkitdirectory]')
      .setInputFiles(fixture('saved/tensorflow/recurrent'));
    await page.getByLabel('Fill of ids').selectOption('JSON');
    await page.getByLabel('Value of ids').fill('[4, 0, 2]');
    await page.keyboard.press('Enter');
    const { state } = JSON.parse(readFileSync(fixture('saved/tensorflow/recurrent.json')));
    expect(await numbersIn(page, 'state')).toEqual(
      state[0].map((value) => expect.closeTo(value, 5)),
    );

    await find(page, 'tanh');
    expect(await textOf(page, 'NodeDef')).toContain('op: "Tanh"');
    await soon(() => page.locator('.box[aria-current=true]').textContent()).toMatch(/^Tanh.*s$/);

    await page.getByRole('radio', { name: 'Run' }).check();
    await page.getByLabel('Signature').selectOption('count');
    await page.getByLabel('Fill of ids').waitFor({ state: 'detached' });
    await button(page, 'Run').click();
    expect(await textOf(page, 'calls')).toBe('1');
    await button(page, 'Run').click();
    await soon(() => textOf(page, 'calls')).toBe('2');
  });

  test('shows a node named like markup as text', async () => {
    const name = '<img src=x onerror=window.wasRun=1>';
    const page = await open('');
    await drop(page, '<img src=y>.pbtxt', input('x') + negation(name, 'x'));
    await soon(() => boxes(page)).toEqual(['x', name]);
    await button(page, 'Run').click();
    await page.getByRole('region', { name: 'Time by node' }).getByText(name).waitFor();
    await page.getByRole('combobox', { name: 'Find a node' }).fill('<img');
    await page.getByRole('option', { name }).click();
    await page.getByRole('heading', { name }).waitFor();
    expect(await textOf(page, 'NodeDef')).toContain(name);
    expect(await page.locator('main img').count()).toBe(0);
    expect(await page.evaluate('window.wasRun')).toBeUndefined();
  });

  test('keeps 10,000 nodes without any scopes usable', async () => {
    const chain = Array.from({ length: 9999 }, (_, at) => negation(`n${at + 1}`, `n${at}`));
    const page = await open('');
    await drop(page, 'chain.pbtxt', input('n0') + chain.join(''));
    await page.getByText('10,000 nodes · 2 ops').waitFor();
    await find(page, 'n5678');
    await soon(() => boxes(page)).toContain('n5678');
    expect((await boxes(page)).length).toBeLessThanOrEqual(64);
    expect(await trail(page)).toHaveLength(3);
  });

  test('shows errors in place, and goes on working', async () => {
    const page = await open('');
    await pickSample(page, 'Embedding classifier');
    await textOf(page, 'probabilities:0');
    await drop(page, 'broken.pbtxt', 'node { name: ');
    expect(await page.getByRole('alert').textContent()).toContain('broken.pbtxt');
    await page.getByLabel('Value of ids:0').fill('[9]');
    await button(page, 'Run').click();
    await page.getByRole('alert').getByText('indices[0] = 9 is not in [0, 6)').waitFor();
  });

  test('stops a run that never ends', async () => {
    const page = await open('');
    await pickSample(page, 'Collatz loops, TensorFlow 2');
    await textOf(page, 'steps:0');
    await page.getByLabel('Value of start:0').fill('0');
    await button(page, 'Run').click();
    await button(page, 'Stop').click();
    await soon(() => page.getByLabel('Value of start:0').inputValue()).toBe('27');
    await page.getByLabel('Value of start:0').fill('7');
    await button(page, 'Run').click();
    expect(await textOf(page, 'steps:0')).toBe('16');
  });
});
