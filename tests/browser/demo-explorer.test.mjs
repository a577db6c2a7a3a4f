// The graph in the demo's model explorer: drawing, search, times and nodes' values.
import { readFileSync } from 'node:fs';

import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';
import * as explorer from './support/explorer.mjs';

const { boxes, button, find, fixture, near, node, numbersIn, openGraph, openModel } = explorer;
const { pickSample, placeholder, region, run, settled, textOf, trail, type, valueOf } = explorer;

const ENCODER = 'Image and text encoder, untrained';
const MICROSECONDS = { µs: 1, ms: 1e3, s: 1e6 };

function microsecondsIn(text) {
  const [, isBelow, amount, unit] = /(<?)([\d.]+) (µs|ms|s)/.exec(text);
  return isBelow ? 0 : amount * MICROSECONDS[unit];
}

const sumOf = async (times) =>
  (await times.allTextContents()).reduce((sum, text) => sum + microsecondsIn(text), 0);

const heading = (page) => page.locator('.node-title h2').textContent();

describe.skipIf(!chromiumPath)("the explorer's graph", () => {
  const open = useDemo();

  test('folds a model by its scopes, and leads from a time to its node', async () => {
    const page = await open('');
    await pickSample(page, ENCODER);
    const probabilities = await numbersIn(page, 'best_caption:0');
    expect(probabilities.reduce((sum, each) => sum + each)).toBeCloseTo(1, 4);
    expect(await boxes(page)).toHaveLength(14);

    const slowest = region(page, 'Time by node').getByRole('button').first();
    const name = await slowest.locator('.name').textContent();
    await slowest.click();
    await soon(() => page.locator('.box[aria-current=true] strong').textContent()).toBe(
      name.split('/').at(-1),
    );

    await find(page, 'text_block_2 softmax');
    expect(await textOf(page, 'NodeDef')).toContain('name: "text_block_2/attention/Softmax"');
    expect(await textOf(page, 'OpDef')).toContain('name: "logits"');
    expect(await region(page, 'Outputs').textContent()).toContain('float32 4×4×32×32');
    await soon(async () => (await trail(page)).slice(1)).toEqual(['text_block_2', 'attention']);
  });

  test("gives TensorFlow's answers for the samples, with times that add up", async () => {
    const page = await open('');
    for (const label of ['Collatz loops, TensorFlow 1', 'Collatz loops, TensorFlow 2']) {
      await pickSample(page, label);
      expect([await valueOf(page, 'steps:0'), await valueOf(page, 'total:0')]).toEqual([111, 387]);
      await settled(page);
      const total = microsecondsIn(await explorer.statusOfRun(page));
      const rows = region(page, 'Time by node').locator('small');
      const [listed, between] = [await sumOf(rows), await sumOf(rows.last())];
      // Each figure is rounded to three digits, or to a microsecond.
      const rounding = total / 100 + 10;
      expect(Math.abs(listed - total)).toBeLessThan(rounding);
      const drawn = await sumOf(page.locator('.box .time'));
      expect(Math.abs(drawn + between - total)).toBeLessThan(rounding);
      expect(drawn).toBeGreaterThan(0);
    }
    await pickSample(page, 'Embedding classifier');
    expect(await numbersIn(page, 'probabilities:0')).toHaveLength(9);
    await pickSample(page, 'Recurrent SavedModel');
    expect(await numbersIn(page, 'state')).toHaveLength(3);
  });

  test('finds every name that the page shows', async () => {
    const page = await open('');
    await openModel(page, fixture('models/keras_tagger'));
    await type(page, 'tokens', '3 9 1');
    await run(page);
    const timed = await region(page, 'Time by node').locator('.name').allTextContents();
    expect(timed.some((name) => name.includes('/body/'))).toBe(true);
    const expected = [
      ['tokens', 'serving_default_tokens'],
      ['output_0', 'StatefulPartitionedCall_1'],
      ['serving_default_tokens:0', 'serving_default_tokens'],
      ['embedding/embeddings', 'embedding/embeddings_1'],
      ...timed.map((name) => [name, name]),
    ];
    const drawn = await boxes(page);
    for (const [query, name] of expected) {
      await find(page, query);
      await soon(() => heading(page)).toBe(name);
    }
    for (const label of drawn) {
      await page.getByRole('combobox', { name: 'Find a node' }).fill(label);
      await soon(() => page.getByRole('listbox').textContent()).toContain(label);
    }
  });

  test("finds fused ops and layers with no node, and keeps the list's place", async () => {
    await tl.init();
    const { input, layers, model, sequential } = tl.keras;
    const x = input({ shape: [4], name: 'inner_input' });
    const dense = layers.dense(4, { activation: 'relu', name: 'fused' });
    const tail = Array.from({ length: 40 }, () => layers.dropout(0.5));
    const inner = model({ inputs: x, outputs: dense.apply(x) });
    using nested = sequential([input({ shape: [4] }), inner, ...tail, layers.dense(1)]);
    const page = await open('');
    await openModel(page, explorer.fileOf('nested.keras', await nested.save({ format: 'keras' })));
    await run(page);
    const title = await region(page, 'Time by node')
      .getByTitle(/\+Relu/)
      .getAttribute('title');
    const [, name, op] = /(.*): (\S+),/.exec(title);
    for (const [query, found] of [
      [op, name],
      ['inner_input', 'InputLayer, with no node'],
    ]) {
      await page.getByRole('combobox', { name: 'Find a node' }).fill(query);
      await soon(() => page.getByRole('listbox').textContent()).toContain(found);
    }

    await page.getByRole('radio', { name: 'Layers' }).check();
    const last = region(page, 'Layers').getByRole('button').last();
    await last.click();
    await page.getByRole('radio', { name: 'Layers' }).check();
    await soon(() => last.evaluate((row) => row.getBoundingClientRect().top < innerHeight)).toBe(
      true,
    );
  });

  test('shows the value of a node, a variable, and each pass through a loop', async () => {
    const { inputs, outputs } = explorer.recordedCall('keras_tagger');
    const page = await open('');
    await openModel(page, fixture('models/keras_tagger'));
    await type(
      page,
      'tokens',
      `[[${inputs.tokens.values.slice(0, 4)}], [${inputs.tokens.values.slice(4)}]]`,
    );
    await run(page);
    const valueShown = async () => numbersIn(page, `${await heading(page)}:0`);
    const inspect = async (query, name) => {
      await find(page, query);
      await soon(() => heading(page)).toMatch(name);
    };

    await inspect('Softmax', /Softmax$/);
    expect(await valueShown()).toEqual(near(outputs.output_0.values, 5));
    await inspect('dense/kernel', /^dense\/kernel_1$/);
    expect(await valueShown()).toHaveLength(6 * 5);
    await inspect('embedding/embeddings', /embeddings_1$/);
    const table = await valueShown();

    // The forward layer's input at each step is the embedding of that step's tokens.
    await inspect('forward_gru body TensorListGetItem', /forward_gru.*body.*TensorListGetItem$/);
    for (const step of [0, 2]) {
      await page.getByLabel(/^Pass of /).fill(String(step + 1));
      const tokens = [inputs.tokens.values[step], inputs.tokens.values[4 + step]];
      await soon(valueShown).toEqual(tokens.flatMap((id) => table.slice(4 * id, 4 * id + 4)));
    }
    expect(await region(page, 'Value').textContent()).toContain('of 4');
  });

  test.each([
    [2, 'while_1/body/while/body/cond/else_branch/mul'],
    [1, 'while_1/while/cond/mul'],
  ])('steps through a branch in a loop in a loop of TensorFlow %i', async (version, tripled) => {
    const page = await open('');
    await pickSample(page, `Collatz loops, TensorFlow ${version}`);
    await settled(page);
    await type(page, 'start:0', '3');
    await run(page);
    // From 3 the sequence triples 3 and 5. From 1 and 2 it triples nothing.
    await find(page, tripled);
    expect(await valueOf(page, `${tripled}:0`)).toBe(9);
    await page.getByLabel(`Pass of ${tripled}`).fill('2');
    await soon(() => valueOf(page, `${tripled}:0`)).toBe(15);

    await page.getByRole('radio', { name: 'Run' }).check();
    await type(page, 'start:0', '2');
    await page.getByRole('radio', { name: 'Node' }).check();
    await button(page, 'Compute its value').click();
    await page.getByText('the run does not reach this node').waitFor();
  });

  test("shows what TensorFlow 1's loops hand on, and which branch they leave out", async () => {
    const page = await open('');
    await pickSample(page, 'Collatz loops, TensorFlow 1');
    await settled(page);
    // The sequence goes from 27 to 82.
    await find(page, 'while/NextIteration');
    expect(await valueOf(page, 'while/NextIteration:0')).toBe(82);

    const switched = node('switch', 'Switch', ['x', 'flag']) + node('taken', 'Neg', 'switch:0');
    const merged = node(
      'y',
      'Merge',
      ['taken', 'left'],
      'float32',
      'attr { key: "N" value { i: 2 } }',
    );
    const inputs = placeholder('x') + placeholder('flag', 'bool');
    await openGraph(page, inputs + switched + node('left', 'Abs', 'switch:1') + merged);
    await run(page);
    await find(page, 'left');
    await page.getByText('the run does not reach this node').waitFor();
  });

  test.each([
    ['v1_partitioned_embedding', 'HashTable'],
    ['v1_frozen_speller', 'hash_table'],
  ])('calls the table of %s a handle', async (model, table) => {
    const page = await open('');
    await openModel(page, fixture(`models/${model}`));
    await find(page, table);
    await soon(() => heading(page)).toBe(table);
    await button(page, 'Compute its value').click();
    await region(page, 'Value').getByText('It is a handle').waitFor();
  });

  test('changes signature, and runs a model with state only when asked', async () => {
    const page = await open('');
    await openModel(page, fixture('saved/tensorflow/recurrent'));
    await type(page, 'ids', '[4, 0, 2]');
    await page.keyboard.press('Enter');
    const { state } = JSON.parse(readFileSync(fixture('saved/tensorflow/recurrent.json')));
    expect(await numbersIn(page, 'state')).toEqual(near(state[0], 5));

    await page.getByLabel('Signature').selectOption('count');
    await page.getByLabel('Fill of ids').waitFor({ state: 'detached' });
    await run(page);
    expect(await valueOf(page, 'calls')).toBe(1);
    await find(page, 'calls');
    await button(page, 'Compute its value').waitFor();
    await page.getByRole('radio', { name: 'Run' }).check();
    await button(page, 'Run').click();
    await soon(() => valueOf(page, 'calls')).toBe(2);
  });

  test('shows a node named like markup as text', async () => {
    const name = '<img src=x onerror=window.wasRun=1>';
    const page = await open('');
    await openGraph(page, placeholder('x') + node(name, 'Neg', 'x'), '<img src=y>.pbtxt');
    await soon(() => boxes(page)).toEqual(['x', name]);
    await run(page);
    await region(page, 'Time by node').getByText(name).waitFor();
    await page.getByRole('combobox', { name: 'Find a node' }).fill('<img');
    await page.getByRole('option', { name }).click();
    await page.getByRole('heading', { name }).waitFor();
    expect(await textOf(page, 'NodeDef')).toContain(name);
    expect(await page.locator('main img').count()).toBe(0);
    expect(await page.evaluate('window.wasRun')).toBeUndefined();
  });

  const sumOfEarlier = (at) => {
    const inputs = [1, 7, 13, 29, 47, 101, 333, 1001].map((back) => `n${Math.max(0, at - back)}`);
    return node(`n${at}`, 'AddN', inputs, 'float32', 'attr { key: "N" value { i: 8 } }');
  };
  test.each([
    ['a chain', (at) => node(`n${at}`, 'Neg', `n${at - 1}`)],
    ['a fan of outputs', (at) => node(`n${at}`, 'Neg', 'n0')],
    ['a tangle', sumOfEarlier],
  ])('draws a bounded part of 10,000 nodes in %s', async (_, nodeAt) => {
    const nodes = Array.from({ length: 9999 }, (_, at) => nodeAt(at + 1));
    const page = await open('');
    await openGraph(page, placeholder('n0') + nodes.join(''));
    await page.getByText('10,000 nodes · 2 ops').waitFor();
    await type(page, 'n0:0', '0');
    await run(page);
    await find(page, 'n5678');
    await soon(() => boxes(page)).toContain('n5678');
    expect(await numbersIn(page, 'n5678:0')).toEqual(near([0]));
    expect((await boxes(page)).length).toBeLessThanOrEqual(64);
    expect(await trail(page)).toHaveLength(3);
    expect(await page.locator('main *').count()).toBeLessThan(2500);
  });
});
