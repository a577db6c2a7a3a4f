// Feeding a model in the demo's explorer.
import { readFileSync } from 'node:fs';

import { describe, expect, test } from 'vitest';

import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';
import * as explorer from './support/explorer.mjs';

const { button, drop, echo, field, fixture, give, messageAt, near, node, numbersIn } = explorer;
const { openGraph, openModel, placeholder, recordedCall, run, settled, statusOfRun } = explorer;
const { stringsIn, type, valueOf } = explorer;

const npy = (name) => readFileSync(fixture(`npy/${name}.npy`));
const select = (page, what, label) => page.getByLabel(`${what} of x:0`).selectOption({ label });
const range = (length) => [...Array(length).keys()];

describe.skipIf(!chromiumPath)("the explorer's inputs", () => {
  const open = useDemo();

  test('take numbers as people write them, and say at the field what does not fit', async () => {
    const page = await open('');
    await openModel(page, fixture('models/linear'));
    for (const text of [
      '[[1, 2]]',
      '1, 2',
      '1\t2\n',
      '(1., +2,)',
      'array([[1., 2.]], dtype=float32)',
      'np.array([1, 2], dtype="float32")',
      'tf.Tensor(\n[[1. 2.]], shape=(1, 2), dtype=float32)',
      '[np.float32(1.0), np.float32(2.0)]',
      '<tf.Tensor: shape=(1, 2), dtype=float32, numpy=array([[1., 2.]], dtype=float32)>',
      ',0,1\n0,1,2\n',
      '\t1\t2',
      '1;2',
      '\t1, 2,\n',
      'width,height\n"1","2"',
      '{"instances": [{"x": [1, 2]}]}',
    ]) {
      await type(page, 'x', text);
      await run(page);
      expect(await valueOf(page, 'y'), text).toEqual([[6.5, 8.5, 12]]);
    }
    for (const [text, message] of [
      ['[[1, 2, 3]]', 'This has the shape 1×3, but the model takes float32 ?×2.'],
      ['1, two', '“two” is not a number.'],
      ['1,,2', 'A value is missing before a comma.'],
      ['1\t\t2\n3\t4\t', 'A value is missing before a tab.'],
      ['\t1\t2\n3\t4\t', 'A value is missing before a tab.'],
      ['1,5\t2,5', '“1,5” is not a number. Write a decimal point'],
      ['1,000 2,500', '“000 2” is not a number. Write a decimal point'],
      ['[1, 2, 3]\n[4, 5, 6]', 'This has the shape 2×3'],
      ['tf.Tensor([1. 2. 3.], shape=(3,), dtype=float32)\n'.repeat(4), 'This has the shape 4×3'],
      ['np.array([1, 2], dtype=np.float32) / np.float32(255)', '“/” is not a number.'],
      ['tf.constant(1.0, shape=(1, 2), dtype=tf.float32)', 'tf.constant(1.0” is not a number.'],
      ['[1, 2]], [[3, 4]', 'The brackets do not match.'],
      ['[[1, 2]', 'The brackets do not match.'],
      ['', 'Type the values'],
    ]) {
      await type(page, 'x', text);
      await soon(() => messageAt(page, 'x')).toContain(message);
      expect(await page.getByLabel('Values of x').getAttribute('aria-invalid')).toBe('true');
    }
    await page.getByLabel('Fill of x').selectOption('Ones');
    await page.getByLabel('Shape of x').fill('100000, 100000');
    await soon(() => messageAt(page, 'x')).toContain('more than 67,108,864 values');
  });

  test('keep every digit of an int64, and refuse a fraction', async () => {
    const page = await open('');
    await openGraph(page, echo('int64'));
    await type(page, 'x:0', '[1234567890123456789]');
    await run(page);
    expect(await explorer.textOf(page, 'y:0')).toBe('[1234567890123456789]');
    await type(page, 'x:0', '1.5');
    await soon(() => messageAt(page, 'x:0')).toContain('1.5');
  });

  test('are suggested in the shapes that a model declares', async () => {
    const shapes = { string: [2, 3], bool: [], int32: [null, null], uint8: [1, 3, null, null] };
    const page = await open('');
    const nodes = Object.entries(shapes).map(
      ([dtype, shape]) =>
        placeholder(dtype, dtype, shape) + node(`${dtype}_shape`, 'Shape', dtype, dtype),
    );
    await openGraph(page, nodes.join(''));
    await run(page);
    const fed = [];
    for (const dtype of Object.keys(shapes)) fed.push(await valueOf(page, `${dtype}_shape:0`));
    expect(fed).toEqual([[2, 3], [], [1, 16], [1, 3, 224, 224]]);

    for (const model of ['detector', 'recommender', 'v1_wide_and_deep', 'keras_transformer']) {
      await openModel(page, fixture(`models/${model}`));
      await button(page, 'Run').click();
      await explorer.region(page, 'Outputs').or(page.getByRole('alert')).waitFor();
      expect(await page.getByRole('alert').allTextContents(), model).toEqual([]);
    }
  });

  test('that declare no shape are suggested in the one that their nodes ask for', async () => {
    const constant = (name, dtype, shape, values) => {
      const dims = shape.map((size) => `dim { size: ${size} }`).join(' ');
      const tensor = `dtype: ${dtype} tensor_shape { ${dims} } ${values}`;
      const attrs = `attr { key: "dtype" value { type: ${dtype} } } attr { key: "value" value { tensor { ${tensor} } } }`;
      return node(name, 'Const', [], null, attrs);
    };
    const twos = (name, shape) => constant(name, 'DT_FLOAT', shape, 'float_val: 2');
    const window = `attr { key: "strides" value { list { i: [1, 1, 1, 1] } } } attr { key: "padding" value { s: "SAME" } }`;
    const page = await open('');
    const nodes = [
      placeholder('x') + twos('two', []) + node('doubled', 'Mul', ['x', 'two']),
      twos('filter', [1, 1, 1, 1]) + node('y', 'Conv2D', ['doubled', 'filter'], 'float32', window),
      placeholder('row') + twos('kernel', [5, 2]) + node('product', 'MatMul', ['row', 'kernel']),
      placeholder('flat') + constant('sizes', 'DT_INT32', [3], 'int_val: [-1, 2, 3]'),
      node('folded', 'Reshape', ['flat', 'sizes']),
      placeholder('training', 'bool') + node('flag', 'Identity', 'training', 'bool'),
    ];
    await openGraph(page, nodes.join(''));
    await run(page);
    const shapes = ['x', 'row', 'flat'].map((key) => page.getByLabel(`Shape of ${key}:0`));
    expect(await Promise.all(shapes.map((each) => each.inputValue()))).toEqual([
      '1, 224, 224, 1',
      '1, 5',
      '1, 2, 3',
    ]);
    expect(await valueOf(page, 'flag:0')).toBe(false);

    const grey = range(16).flatMap(() => [51, 51, 51, 255]);
    await give(page, 'x:0', 'grey.png', await explorer.pictureFile(page, 4, grey));
    await soon(() => numbersIn(page, 'y:0')).toEqual(near(Array(16).fill(0.8)));
  });

  test('take .npy, JSON, CSV and raw files', async () => {
    const page = await open('');
    await openGraph(page, echo('float32', [null, 3]));
    const rows = [
      [0, 1, 2],
      [3, 4, 5],
    ];
    for (const [name, contents, expected] of [
      ['big.npy', npy('float32-big-endian'), rows],
      ['list.json', '\ufeff[[1, 2, 3.5]]\r\n', [[1, 2, 3.5]]],
      ['named.json', '{"x": [[4, "-Infinity", 6]]}', [[4, '-Infinity', 6]]],
      [
        'table.csv',
        '7,8,9\r\n1e1,11,12\r\n',
        [
          [7, 8, 9],
          [10, 11, 12],
        ],
      ],
      ['floats.bin', Float32Array.from(rows.flat()).buffer, rows],
    ]) {
      await drop(field(page, 'x:0'), name, contents);
      await soon(() => valueOf(page, 'y:0')).toEqual(expected);
    }
    for (const [name, contents, message] of [
      ['cut.npy', npy('float32').subarray(0, -1), 'Not a valid .npy file'],
      ['odd.bin', new Uint8Array(7), 'has 7 bytes, but each float32 element takes 4'],
      ['song.mp3', new Uint8Array(12), 'is compressed sound'],
      ['arrays.npz', new Uint8Array(12), 'is not bare elements'],
      ['other.json', '{"z": [1, 2, 3]}', 'has no “x:0”'],
    ]) {
      await give(page, 'x:0', name, contents);
      await soon(() => field(page, 'x:0').locator('.failure').textContent()).toContain(message);
    }
  });

  test("take raw bytes, and give TensorFlow's answer for them", async () => {
    const { inputs, outputs } = recordedCall('keras_mobile_net');
    const page = await open('');
    await openModel(page, fixture('models/keras_mobile_net'));
    await give(page, 'image', 'batch.raw', inputs.image.bytes);
    expect(await numbersIn(page, 'output_0')).toEqual(near(outputs.output_0.values));
    expect(await messageAt(page, 'image')).toBe('Fed as 2×16×16×3.');
  });

  test('take a WAV file, as its bytes or as its samples', async () => {
    const wav = explorer.wavFile([0, 16384, -32768, 8192], 8000);
    const samples = [0, 0.5, -1, 0.25];
    const page = await open('');
    const passed = placeholder('x', 'string', []) + node('passed', 'Identity', 'x', 'string');
    await openGraph(page, passed + node('y', 'DecodeWav', 'passed', null));
    await soon(() => messageAt(page, 'x:0')).toBe('Choose a file, or drop one here.');
    await drop(explorer.region(page, 'Graph'), 'beep.wav', wav);
    expect([await numbersIn(page, 'y:0'), await valueOf(page, 'y:1')]).toEqual([samples, 8000]);

    await openGraph(page, echo('float32', [1, null]), 'samples.pbtxt');
    await give(page, 'x:0', 'beep.wav', wav);
    expect(await valueOf(page, 'y:0')).toEqual([samples]);
    expect(await messageAt(page, 'x:0')).toContain('8,000 Hz');
  });

  test('cut or pad a recording to the clip that the model takes', async () => {
    const levels = range(300).map((at) => 64 * (at + 1));
    const samples = levels.map((level) => level / 32768);
    const page = await open('');
    await openGraph(page, echo('float32', [null, 256, 1]));
    expect(await page.getByLabel('Fill of x:0').textContent()).not.toContain('Drawing');
    await give(page, 'x:0', 'long.wav', explorer.wavFile(levels, 44100));
    expect(await numbersIn(page, 'y:0')).toEqual(near(samples.slice(0, 256), 7));
    await soon(() => messageAt(page, 'x:0')).toContain('Without its last 44 samples.');
    await give(page, 'x:0', 'short.wav', explorer.wavFile(levels.slice(0, 200), 44100));
    const padded = [...samples.slice(0, 200), ...Array(56).fill(0)];
    await soon(() => numbersIn(page, 'y:0')).toEqual(near(padded, 7));
    await soon(() => messageAt(page, 'x:0')).toContain('With 56 samples of silence.');
    await give(page, 'x:0', 'two.wav', explorer.wavFile(range(512), 44100));
    await soon(() => messageAt(page, 'x:0')).toContain('Fed as 2×256×1.');
  });

  test('take the files that are meant for them', async () => {
    const page = await open('');
    const inputs = ['a', 'b'].map((name) => placeholder(name, 'float32', [null, 3]));
    await openGraph(page, inputs.join('') + node('y', 'Sub', ['b', 'a']));
    await type(page, 'a:0', '[[1, 1, 1]]');
    await drop(explorer.region(page, 'Graph'), 'b.npy', npy('float32'));
    expect(await numbersIn(page, 'y:0')).toEqual([-1, 0, 1, 2, 3, 4]);

    await drop(field(page, 'a:0'), 'labels.txt', 'cat\ndog\nfox');
    expect((await explorer.rankingOf(page, 'y:0'))[0]).toEqual(['fox', '1']);
    expect(await page.getByLabel('Values of a:0').inputValue()).toBe('[[1, 1, 1]]');
  });

  test("take strings as Python's list, or as the lines of a file", async () => {
    const page = await open('');
    await openGraph(page, echo('string', [null]));
    await type(page, 'x:0', String.raw`['say "1: a"', "it's, ]", b'don\'t',]`);
    await run(page);
    expect(await stringsIn(page, 'y:0')).toEqual(['say "1: a"', "it's, ]", "don't"]);
    await give(page, 'x:0', 'reviews.txt', '\ufeffgood\r\nbad\r\n');
    await soon(() => stringsIn(page, 'y:0')).toEqual(['good', 'bad']);
  });

  test('take text, a line for each string', async () => {
    const { inputs, outputs } = recordedCall('keras_sentiment');
    const page = await open('');
    await openModel(page, fixture('models/keras_sentiment'));
    await type(page, 'text', inputs.text.values.join('\n'), 'Text');
    await run(page);
    expect(await numbersIn(page, 'output_0')).toEqual(near(outputs.output_0.values));
  });

  test('take tf.Example records, with the features that the model parses', async () => {
    const { inputs, outputs } = recordedCall('recommender');
    const page = await open('');
    await openModel(page, fixture('models/recommender'));
    const suggested = JSON.parse(await page.getByLabel('tf.Example of examples').inputValue());
    expect(suggested).toEqual({ user: '', age: 1, seen: '' });

    // The model reads `age` as a float, though it is written as a whole number.
    const records = [
      { user: 'u1', age: 41, seen: ['Dune', 'Up'] },
      { user: 'u2', agee: 3 },
    ];
    await type(page, 'examples', JSON.stringify(records), 'tf.Example');
    await run(page);
    expect(await numbersIn(page, 'scores')).toEqual(near(outputs.scores.values));
    expect(await stringsIn(page, 'titles')).toEqual(outputs.titles.values.map(String));
    expect(await messageAt(page, 'examples')).toContain('does not read “agee”');
    await type(page, 'examples', '{"age": "old"}', 'tf.Example');
    await soon(() => messageAt(page, 'examples')).toContain('“age” takes float32 values');

    await give(page, 'examples', 'record.bin', inputs.examples.values[1]);
    await soon(() => numbersIn(page, 'scores')).toEqual(near(outputs.scores.values.slice(2)));
  });

  test('take a picture, resized and scaled as the visitor says', async () => {
    const page = await open('');
    // 8 rows of 16 pixels. Red grows along a row, green down a column.
    const pixels = range(8 * 16).flatMap((at) => [16 * (at % 16), 32 * (at >> 4), 51, 255]);
    const expected = (redAt, scale) =>
      near(range(16).flatMap((at) => [redAt(at % 4), 64 * (at >> 2) + 16, 51].map(scale)));
    const stretched = (column) => 64 * column + 24;
    const cropped = (column) => 64 + 32 * column + 8;
    await openGraph(page, echo('float32', [null, 4, 4, 3]));
    await give(page, 'x:0', 'ramp.png', await explorer.pictureFile(page, 16, pixels));
    expect(await numbersIn(page, 'y:0')).toEqual(expected(stretched, (level) => level / 255));
    expect(await messageAt(page, 'x:0')).toBe('Fed as 1×4×4×3. From 8×16 pixels.');

    await select(page, 'Fit', 'Crop the centre');
    await select(page, 'Scaling', '−1 to 1');
    await soon(() => numbersIn(page, 'y:0')).toEqual(
      expected(cropped, (level) => level / 127.5 - 1),
    );
    expect(await explorer.coloursOf(page, 'What x:0 gets')).toEqual(expected(cropped, Number));

    await select(page, 'Fit', 'Pad with black');
    await select(page, 'Resizing', 'Area');
    await select(page, 'Scaling', 'ImageNet, BGR (Caffe)');
    await settled(page);
    const [[top, second]] = await valueOf(page, 'y:0');
    const mean = [103.939, 116.779, 123.68];
    expect(top[0]).toEqual(near(mean.map((each) => -each)));
    expect(second[1]).toEqual(near([51, 48, 88].map((level, at) => level - mean[at])));
  });

  test('put a picture in the layout and dtype of the input, on white', async () => {
    const page = await open('');
    // Clear, but for a red first row.
    const pixels = range(16).flatMap((at) => (at < 4 ? [255, 0, 0, 255] : [0, 0, 0, 0]));
    const plane = (first, rest) => range(16).map((at) => (at < 4 ? first : rest));
    await openGraph(page, echo('uint8', [1, 3, null, null]));
    await give(page, 'x:0', 'line.webp', await explorer.pictureFile(page, 4, pixels, 'image/webp'));
    expect(await numbersIn(page, 'y:0')).toEqual(
      [plane(255, 255), plane(0, 255), plane(0, 255)].flat(),
    );

    await give(page, 'x:0', 'line.png', await explorer.pictureFile(page, 4, pixels));
    await page.getByLabel('Invert').check();
    await soon(() => numbersIn(page, 'y:0')).toEqual(
      [plane(0, 0), plane(255, 0), plane(255, 0)].flat(),
    );
    await page.getByLabel('Size of x:0').fill('6, 10');
    await soon(() => messageAt(page, 'x:0')).toContain('Fed as 1×3×6×10.');
    await give(page, 'x:0', 'notes.png', 'no picture');
    await soon(() => messageAt(page, 'x:0')).toContain('“notes.png” is not a picture');
  });

  test("survive the view's options, and mark an output that is not of them", async () => {
    const page = await open('');
    await openModel(page, fixture('models/linear'));
    await type(page, 'x', '[[1, 2]]');
    await run(page);
    const nodes = await page.locator('.graph .facts').textContent();
    await page.getByLabel('Unused nodes').check();
    await soon(() => page.locator('.graph .facts').textContent()).not.toBe(nodes);
    await settled(page);

    await page.getByLabel('Signature').selectOption('distance');
    await field(page, 'p').waitFor();
    await page.getByLabel('Signature').selectOption('serving_default');
    await page.getByLabel('Fill of x').selectOption('Zeros');
    expect(await statusOfRun(page)).toContain('Stale');
    await page.getByLabel('Fill of x').selectOption('Values');
    expect(await page.getByLabel('Values of x').inputValue()).toBe('[[1, 2]]');
    expect(await valueOf(page, 'y')).toEqual([[6.5, 8.5, 12]]);
  });

  test("can be run again once a node's endless value is stopped from the form", async () => {
    const page = await open('');
    await explorer.pickSample(page, 'Collatz loops, TensorFlow 2');
    await settled(page);
    await type(page, 'start:0', '0');
    await explorer.find(page, 'steps');
    await button(page, 'Compute its value').click();
    await page.getByRole('radio', { name: 'Run' }).check();
    const notice = page.getByText('A node’s value is still being computed.');
    await notice.waitFor();
    await button(page, 'Stop').click();
    await notice.waitFor({ state: 'detached' });
    await type(page, 'start:0', '7');
    await run(page);
    expect(await valueOf(page, 'steps:0')).toBe(16);
  });

  test('survive Stop, and choosing another model ends an endless run', async () => {
    const page = await open('');
    await explorer.pickSample(page, 'Collatz loops, TensorFlow 2');
    await settled(page);
    await type(page, 'start:0', '0');
    await button(page, 'Run').click();
    await explorer.find(page, 'NotEqual');
    expect(await explorer.textOf(page, 'NodeDef')).toContain('op: "NotEqual"');
    await page.getByRole('radio', { name: 'Run' }).check();
    await button(page, 'Stop').click();
    expect(await page.getByRole('alert').textContent()).toBe('The run was stopped.');
    expect(await page.getByLabel('Values of start:0').inputValue()).toBe('0');
    expect(await statusOfRun(page)).toContain('Stale');
    await type(page, 'start:0', '7');
    await run(page);
    expect(await valueOf(page, 'steps:0')).toBe(16);

    await type(page, 'start:0', '0');
    await button(page, 'Run').click();
    await button(page, 'Running…').waitFor();
    await openGraph(page, echo('float32', []));
    const models = () => page.workers().filter((each) => each.url().includes('explorer-worker'));
    await soon(models).toHaveLength(1);
    await type(page, 'x:0', '5');
    await run(page);
    expect(await valueOf(page, 'y:0')).toBe(5);
  });
});
