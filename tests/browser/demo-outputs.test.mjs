// Reading a run's answer in the demo's explorer, and taking it away.
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { describe, expect, onTestFinished, test } from 'vitest';

import { chromiumPath } from './support/chromium.mjs';
import { soon, useDemo } from './support/demo.mjs';
import * as explorer from './support/explorer.mjs';
import { projectRoot } from './support/server.mjs';

const { button, coloursOf, downloaded, drop, echo, fileOf, fixture, give, near, node } = explorer;
const { openGraph, openModel, placeholder, rankingOf, region, run, settled, type } = explorer;

const range = (length) => [...Array(length).keys()];
const photo = (name) => readFileSync(join(projectRoot, 'examples/photo', name));
const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());
const CLIPBOARD = { permissions: ['clipboard-read', 'clipboard-write'] };

/** Runs the page's code in a folder that has `files` and the package. Gives the outputs by name. */
async function runCode(page, files) {
  const folder = mkdtempSync(join(tmpdir(), 'tensorloom-code-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(projectRoot, join(folder, 'node_modules/tensorloom'));
  for (const [name, contents] of Object.entries(files)) {
    if (typeof contents === 'string') cpSync(contents, join(folder, name), { recursive: true });
    else writeFileSync(join(folder, name), contents);
  }
  const offered = region(page, 'Code').getByRole('button', { name: /^Download/ });
  for (const name of await offered.allTextContents())
    writeFileSync(join(folder, name), await downloaded(page, `Download ${name}`));
  const printed = execFileSync(process.execPath, ['run.mjs'], { cwd: folder, encoding: 'utf8' });
  const lines = printed.trim().split('\n');
  return Object.fromEntries(
    lines.map((line) => /^(\S+) (.*)/.exec(line)).map(([, name, json]) => [name, JSON.parse(json)]),
  );
}

describe.skipIf(!chromiumPath)("the explorer's outputs", () => {
  const open = useDemo();

  test('can be read in full, copied and downloaded', async () => {
    const points = range(1500).map((at) => [at, at / 8, -at - 0.1]);
    const page = await open('', CLIPBOARD);
    await openGraph(page, echo('float32', [null, 3]));
    await give(page, 'x:0', 'points.json', JSON.stringify(points));
    const pages = [await explorer.textOf(page, 'y:0')];
    for (const number of ['2', '3']) {
      await page.getByLabel('Page of y:0').fill(number);
      pages.push(await explorer.textOf(page, 'y:0'));
    }
    expect(JSON.parse(pages.join(','))).toEqual(points);
    expect(await region(page, 'Value of y:0').textContent()).toContain('[1333, 1] to [1499, 2]');

    await button(page, 'Copy y:0').click();
    expect(JSON.parse(await clipboard(page))).toEqual(points);
    expect(JSON.parse(await downloaded(page, 'Download y:0 as .json'))).toEqual(points);
  });

  test.each(['float16', 'complex64', 'bool', 'int64', 'string'])(
    'download %s as NumPy writes it',
    async (dtype) => {
      const file = readFileSync(fixture(`npy/${dtype}.npy`));
      const page = await open('');
      await openGraph(page, echo(dtype === 'float16' ? 'half' : dtype));
      await give(page, 'x:0', 'x.npy', file);
      expect(await downloaded(page, 'Download y:0 as .npy')).toEqual(file);

      // What is downloaded as JSON can be fed again.
      await give(page, 'x:0', 'y.json', await downloaded(page, 'Download y:0 as .json'));
      await settled(page);
      expect(await downloaded(page, 'Download y:0 as .npy')).toEqual(file);
    },
  );

  test('show text as text, and other bytes as a download', async () => {
    const texts = ['Überraschend 映画', '<img src=x>\n"two" lines'];
    const page = await open('', CLIPBOARD);
    await openGraph(page, echo('string'));
    await type(page, 'x:0', JSON.stringify([...texts, { b64: '/wA=' }]));
    await run(page);
    expect(await explorer.stringsIn(page, 'y:0')).toEqual(texts);
    expect([...(await downloaded(page, 'Download the bytes of y:0 [2]'))]).toEqual([255, 0]);
    await type(page, 'x:0', texts[0], 'Text');
    await run(page);
    await button(page, 'Copy y:0').click();
    expect(await clipboard(page)).toBe(texts[0]);
  });

  test('rank class scores, with labels from the files that models come with', async () => {
    const page = await open('');
    await openGraph(page, placeholder('x', 'float32', [null, 3]) + node('y', 'Softmax', 'x'));
    await type(page, 'x:0', JSON.stringify([[1, 5, 4].map(Math.log), [7, 2, 1].map(Math.log)]));
    await run(page);
    const scores = ['50.0%', '40.0%', '10.0%'];
    const ranked = (names) => [1, 2, 0].map((index, at) => [names[index], scores[at]]);
    expect(await rankingOf(page, 'y:0')).toEqual(ranked(['Class 0', 'Class 1', 'Class 2']));

    for (const [name, text, names] of [
      ['names.txt', '\ufeffcat\r\n<b>dog</b>\r\n鳥\r\n', ['cat', '<b>dog</b>', '鳥']],
      ['numbered.txt', '0 Left\n1 Right hand\n2 None\n', ['Left', 'Right hand', 'None']],
      ['signs.txt', '30 km/h\n50 km/h\n70 km/h', ['30 km/h', '50 km/h', '70 km/h']],
      ['shifted.txt', 'background\na\nb\nc', ['a', 'b', 'c']],
      [
        'index.json',
        '{"1": ["n2", "eel"], "0": ["n1", "cod"], "2": ["n3", "ray"]}',
        ['cod', 'eel', 'ray'],
      ],
      ['indices.json', '{"oak": 2, "ash": 0, "elm": 1}', ['ash', 'elm', 'oak']],
      ['ids.csv', 'name,id\nfox,2\ncat,0\ndog,1\n', ['cat', 'dog', 'fox']],
      ['counts.csv', 'red,900\ntan,40\nblue,7\n', ['red', 'tan', 'blue']],
      [
        'wide.csv',
        'id,name,group,count\n0,ant,bug,9\n\n1,bee,bug,8\n2,elk,deer,4',
        ['ant', 'bee', 'elk'],
      ],
      ['class_indices.json', '{"1": 0, "10": 1, "2": 2}', ['1', '10', '2']],
      ['row.csv', 'up, down, level\n', ['up', 'down', 'level']],
      ['years.csv', '1990\n2000\n2010\n', ['1990', '2000', '2010']],
      [
        'dict.txt',
        `{0: 'koi, carp',\n 1: "jack-o'-lantern",\n 2: 'ox'}`,
        ['koi, carp', "jack-o'-lantern", 'ox'],
      ],
      ['coco.names', 'bus\ncar\nvan\n', ['bus', 'car', 'van']],
      [
        'map.csv',
        'index,mid,display_name\n0,/m/1,Hum\n1,/m/2,"Bark, loud"\n2,/m/3,Bell\n',
        ['Hum', 'Bark, loud', 'Bell'],
      ],
    ]) {
      await drop(region(page, 'Outputs'), name, text);
      await soon(() => rankingOf(page, 'y:0')).toEqual(ranked(names));
    }
    await page.getByLabel('Row of y:0').fill('1');
    expect((await rankingOf(page, 'y:0'))[0]).toEqual(['Hum', '70.0%']);

    await drop(region(page, 'Graph'), 'labels.txt', 'one\ntwo');
    await page.getByText('“labels.txt” has 2 labels, but there are 3 scores.').waitFor();
    await drop(region(page, 'Outputs'), 'broken.json', '{');
    expect(await page.getByRole('alert').textContent()).toContain(
      '“broken.json” is not a list of labels',
    );
  });

  test('rank whole numbers by all their digits', async () => {
    const page = await open('');
    await openGraph(page, echo('int64'));
    await type(page, 'x:0', '[9007199254740992, 9007199254740993]');
    await run(page);
    await page.getByRole('radio', { name: 'Ranked' }).check();
    expect(await rankingOf(page, 'y:0')).toEqual([
      ['Class 1', '9007199254740993'],
      ['Class 0', '9007199254740992'],
    ]);
  });

  test("name scores with the model's own classes, unless those differ by row", async () => {
    const page = await open('');
    const classes = placeholder('c', 'string') + node('classes', 'Identity', 'c', 'string');
    await openGraph(page, classes + echo('float32'));
    const rankingFor = async (names, scores) => {
      await type(page, 'c:0', JSON.stringify(names));
      await type(page, 'x:0', JSON.stringify(names.map(() => scores)));
      await run(page);
      return (await rankingOf(page, 'y:0')).join();
    };
    const names = ['ham', 'spam'];
    expect(await rankingFor([names, names], [0.25, 0.75])).toBe('spam,75.0%,ham,25.0%');
    expect(await rankingFor([names, names.toReversed()], [0.25, 0.75])).toBe(
      'Class 1,75.0%,Class 0,25.0%',
    );

    // Numbers that only come near to adding up are no scores.
    await type(page, 'x:0', '[0.25, 0.7]');
    await run(page);
    expect(await explorer.textOf(page, 'y:0')).toBe('[0.25, 0.7]');
  });

  test('name a photo with the labels that came with the model, and give code that does too', async () => {
    const page = await open('');
    const files = { 'ground.keras': photo('ground.keras'), 'photo.jpg': photo('photo.jpg') };
    await openModel(page, [
      fileOf('ground.keras', files['ground.keras']),
      fileOf('labels.txt', 'brick\ngrass\ngravel'),
    ]);
    await drop(region(page, 'Graph'), 'photo.jpg', files['photo.jpg']);
    expect((await rankingOf(page, ''))[0][0]).toBe('gravel');
    expect(await page.getByLabel(/^Scaling of/).inputValue()).toBe('0 to 255');
    const [[name, value]] = Object.entries(await runCode(page, files));
    expect(await explorer.numbersIn(page, name)).toEqual(near(value.flat(), 5));
  });

  test('show what is shaped like a picture as one', async () => {
    const levels = range(8 * 10 * 3).map((at) => (at * 7) % 256);
    const page = await open('');
    await openGraph(page, echo('float32', [1, 8, 10, 3]));
    await type(page, 'x:0', levels.map((level) => level / 127.5 - 1).join(' '));
    await run(page);
    expect(await coloursOf(page, 'Picture of y:0')).toEqual(levels);
    await give(page, 'x:0', 'y.png', await downloaded(page, 'Download y:0 as .png'));
    await page.getByText('Black is 0 and white is 1').waitFor();
    expect(await coloursOf(page, 'Picture of y:0')).toEqual(levels);

    const { inputs, outputs } = explorer.recordedCall('keras_segmenter');
    await openModel(page, fixture('models/keras_segmenter'));
    const row = (y) => range(6).map((x) => inputs.image.values.slice(18 * y + 3 * x).slice(0, 3));
    await type(page, 'image', JSON.stringify(range(8).map(row)));
    await run(page);
    await page.getByRole('radio', { name: 'Picture' }).check();
    await page.getByLabel('Channel of output_0').fill('1');
    const mask = outputs.output_0.values.filter((_, at) => at % 2 === 1);
    const [black, white] = (await page.getByText(/^Black is/).textContent())
      .match(/-?\d[\d.]*/g)
      .map(Number);
    const greys = (await coloursOf(page, 'Picture of output_0')).filter((_, at) => at % 3 === 0);
    expect(greys).toHaveLength(mask.length);
    greys.forEach((grey, at) =>
      expect(Math.abs(grey - (255 * (mask[at] - black)) / (white - black))).toBeLessThan(1),
    );
  });

  test('show a picture that strays a little outside its range within that', async () => {
    const page = await open('');
    await openGraph(page, echo('float32', [1, 8, 8, 1]));
    const stripes = range(62).map((at) => at % 2);
    await type(page, 'x:0', [-0.1, 1.2, ...stripes].join(' '));
    await run(page);
    expect(await coloursOf(page, 'Picture of y:0')).toEqual(
      [0, 1, ...stripes].flatMap((level) => Array(3).fill(255 * level)),
    );
    await type(
      page,
      'x:0',
      range(64)
        .map((at) => 1.25 * (at % 2))
        .join(' '),
    );
    await run(page);
    await page.getByText('Black is 0 and white is 1.25').waitFor();
    await type(page, 'x:0', [-0.01, ...Array(63).fill(0.4)].join(' '));
    await run(page);
    await page.getByText('Black is 0 and white is 1', { exact: true }).waitFor();
  });

  test('come with code that tells apart files of one name, and names the model among others', async () => {
    const graph = placeholder('a') + placeholder('b') + node('y', 'Sub', ['a', 'b']);
    const page = await open('');
    await openModel(page, [fileOf('graph.pbtxt', graph), fileOf('other.tflite', 'x')]);
    await give(page, 'a:0', '0.json', '[5, 5]');
    await give(page, 'b:0', '0.json', '[1, 2]');
    await soon(() => explorer.valueOf(page, 'y:0')).toEqual([4, 3]);
    const files = {
      'graph.pbtxt': Buffer.from(graph),
      '0.json': Buffer.from('[5, 5]'),
      'stray.pb': Buffer.from('x'),
    };
    expect(await runCode(page, files)).toEqual({ 'y:0': [4, 3] });
  });

  test("come with code that gives TensorFlow's answer", async () => {
    const { outputs } = explorer.recordedCall('recommender');
    const page = await open('');
    await openModel(page, fixture('models/recommender'));
    const records = [{ user: 'u1', age: 41, seen: ['Dune', 'Up'] }, { user: 'u2' }];
    await type(page, 'examples', JSON.stringify(records), 'tf.Example');
    await run(page);
    const { scores } = await runCode(page, { recommender: fixture('models/recommender') });
    expect(scores.flat()).toEqual(near(outputs.scores.values));
  });

  test('come with code that makes every kind of input again, whatever it is called', async () => {
    const inputs = {
      random: ['int32', [2, 3]],
      drawn: ['float32', [1, 64]],
      'say \\"hi\\"`${x}`': ['string', []],
      wide: ['int64', [null]],
      array: ['float32', [2, 3]],
      list: ['double', [2]],
      sound: ['float32', [null]],
    };
    const graph = Object.entries(inputs)
      .map(
        ([name, [dtype, shape]], at) =>
          placeholder(name, dtype, shape) + node(`y${at}`, 'Identity', name, dtype),
      )
      .join('');
    const files = {
      'graph.pbtxt': Buffer.from(graph),
      'it’s.npy': readFileSync(fixture('npy/float64.npy')),
      'list.json': Buffer.from('[0.1, 2]'),
      'beep.wav': explorer.wavFile([0, 16384], 8000),
    };
    const text = '"); process.exit(1); // `${1}` \\';
    const page = await open('');
    await openGraph(page, graph);
    await page.getByLabel('Fill of random:0').selectOption('Random');
    await page.getByLabel('Fill of drawn:0').selectOption('Drawing');
    await page.getByLabel('Drawing pad of drawn:0').click();
    await type(page, 'say "hi"`${x}`:0', text, 'Text');
    await type(page, 'wide:0', '-9007199254740993');
    await give(page, 'array:0', 'it’s.npy', files['it’s.npy']);
    await give(page, 'list:0', 'list.json', files['list.json']);
    await give(page, 'sound:0', 'beep.wav', files['beep.wav']);
    await settled(page);
    const repeated = await runCode(page, files);
    expect([repeated['y2:0'], repeated['y3:0']]).toEqual([text, ['-9007199254740993']]);
    expect(Math.min(...repeated['y1:0'][0])).toBeLessThan(1);
    for (const name of ['y0:0', 'y1:0', 'y4:0', 'y5:0', 'y6:0'])
      expect(await explorer.numbersIn(page, name)).toEqual(near(repeated[name].flat(), 6));
  });
});
