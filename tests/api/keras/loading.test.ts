// The forms in which Keras's models come.

import { join } from 'node:path';

import { strFromU8, unzipSync, Zip, ZipDeflate, zipSync } from 'fflate';
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, expectTypeOf, test } from 'vitest';

import { cliJson, scratchFile } from '../support/cli.js';
import { invalid, refusal } from '../support/errors.js';
import {
  expectAnswersOf,
  expectToLoad,
  kerasFile,
  kerasFiles,
  membersOf,
  recordingOf,
  RECORDINGS,
  withJson,
} from '../support/keras-files.js';
import { bytesOf, serveFiles, writeFiles } from '../support/model-server.js';
import { decode } from '../support/recorded.js';

beforeAll(() => tl.init());

const load = (source: tl.FileSource) => tl.loadModel<tl.keras.KerasModel>(source);
const PERCEPTRON = 'perceptron (keras3)';

const WHOLE = RECORDINGS.filter(({ name }) => !/^(custom_code|subclassed)|_weights/.test(name));

test.each(WHOLE.map(({ name }) => name))("%s gives Keras's answers and layers", async (name) => {
  using model = await load(kerasFiles(name));
  await expectAnswersOf(name, model);
  expect(model.layers.map((layer) => layer.name)).toEqual(recordingOf(name).layers);
});

test.each(['keras3', 'keras2'])('%s: nested models share a layer', async (writer) => {
  using model = await load(kerasFiles(`shared_by_models (${writer})`));
  for (const name of ['left', 'right']) {
    const inner = model.getLayer(name) as tl.keras.KerasModel;
    expect(inner.getLayer('shared')).toBe(model.getLayer('shared'));
  }
  expect(model.weights).toHaveLength(10);
});

test.each(['keras3', 'keras2_h5', 'keras2_tfjs'])('%s: a layer stays frozen', async (writer) => {
  using model = await load(kerasFiles(`partly_frozen (${writer})`));
  const names = model.nonTrainableWeights.map(({ name }) => name.replace(/.*\//, ''));
  expect(names).toEqual(['kernel', 'bias', 'moving_mean', 'moving_variance']);
});

test.each(['keras2', 'keras2_h5'])('%s: what add_loss gave a model is trained', async (writer) => {
  using model = await load(kerasFiles(`added_loss (${writer})`));
  const x = [[1, 2, 3]];
  const penalty = () =>
    tl.tidy(() => Number(model.getLayer('critic').apply(model.predict(x)).data()[0]) ** 2);
  const before = penalty();
  model.compile({ optimizer: 'sgd' });
  expect((await model.trainOnBatch(x)).loss).toBeCloseTo(before, 5);
  expect(penalty()).toBeLessThan(before);
  await expect(model.save({ format: 'keras' })).rejects.toEqual(
    refusal('UNIMPLEMENTED', /add_loss/),
  );
});

test('the layers of keras.applications train, and are saved as those of Keras 3', async () => {
  using model = await load(kerasFiles('application_parts (keras2_h5)'));
  const dropped = tl.tidy(() =>
    model
      .getLayer('depth')
      .apply(tl.ones([64, 2]), { training: true })
      .array(),
  );
  expect(new Set((dropped as number[][]).map(String))).toEqual(new Set(['0,0', '2,2']));
  const saved = await model.save({ format: 'keras' });
  const { layers } = JSON.parse(strFromU8(unzipSync(saved)['config.json'])).config;
  expect(layers[1].module).toBe('keras.src.applications.convnext');
  await expectToLoad('application_parts (keras2_h5)', saved);
});

test("a user's class is not taken for one of keras.applications with other settings", async () => {
  const files = withJson(membersOf('application_parts (keras3)'), 'config.json', ({ config }) =>
    Object.assign(config.layers[2], {
      module: null,
      registered_name: null,
      config: { name: 'depth', drop_prop: 0.5 },
    }),
  );
  await expect(load(files)).rejects.toEqual(
    refusal('UNIMPLEMENTED', /'StochasticDepth' \(a layer/),
  );
});

test('a model that was built by its first batch takes batches of any size', async () => {
  using model = await load(kerasFiles('built_by_a_batch (keras3)'));
  using x = tl.ones([5, 3]);
  using y = model.predict(x);
  expect(y.shape).toEqual([5, 2]);
  model.compile({ optimizer: 'sgd', loss: 'mse' });
  const { history } = await model.fit(x, y, { batchSize: 3, verbose: 0 });
  expect(history.loss[0]).toBeCloseTo(0, 6);
});

test('a batch keeps its size where a layer needs it', async () => {
  const x = tl.keras.input({ shape: [2, 1], batchSize: 3 });
  using model = tl.keras.sequential([x, tl.keras.layers.gru(1, { stateful: true })]);
  const saved = await model.save({ format: 'keras' });
  const { numTensors } = tl.memory();
  const loaded = await load(saved);
  expect(loaded.input.shape).toEqual([3, 2, 1]);
  loaded.dispose();
  expect(tl.memory().numTensors).toBe(numTensors);
});

/** Moves the directory's size and place into the records that zip64 adds. */
function asZip64(archive: Uint8Array): Uint8Array {
  const end = Buffer.from(archive.subarray(-22));
  const added = Buffer.alloc(56 + 20);
  added.writeUInt32LE(0x06064b50, 0);
  added.writeUInt32LE(44, 4);
  for (const at of [24, 32]) added.writeUInt32LE(end.readUInt16LE(8), at);
  added.writeUInt32LE(end.readUInt32LE(12), 40);
  added.writeUInt32LE(end.readUInt32LE(16), 48);
  added.writeUInt32LE(0x07064b50, 56);
  added.writeUInt32LE(archive.length - 22, 64);
  return Buffer.concat([archive.subarray(0, -22), added, end.fill(0xff, 8, 20)]);
}

/** With each member's sizes after it. */
function streamed(members: Map<string, Uint8Array>): Uint8Array {
  const parts: Uint8Array[] = [];
  const zip = new Zip((_, part) => parts.push(part));
  for (const [name, bytes] of members) {
    const member = new ZipDeflate(name);
    zip.add(member);
    member.push(bytes, true);
  }
  zip.end();
  return Buffer.concat(parts);
}

describe.each([PERCEPTRON, 'vocabulary (keras3)'])('%s', (name) => {
  const members = membersOf(name);
  const below = (top: string) => [...members].map(([key, bytes]) => [top + key, bytes] as const);

  test('zipped in other ways', async () => {
    const litter = { '__MACOSX/my model/._config.json': bytesOf('x'), 'my model/': bytesOf('') };
    await expectToLoad(name, zipSync(Object.fromEntries(members), { level: 9 }));
    await expectToLoad(name, zipSync({ ...litter, ...Object.fromEntries(below('my model/')) }));
    await expectToLoad(name, asZip64(kerasFile(name)));
    await expectToLoad(name, streamed(members));
  });

  test('as a folder', async () => {
    const [path, { url }] = [writeFiles(members), await serveFiles(members)];
    for (const source of [path, join(path, 'config.json'), url, `${url}/`, `${url}/config.json`]) {
      await expectToLoad(name, source);
    }
    await expectToLoad(name, new Map(below('dropped/')));
    await expectToLoad(name, new Map([...members].filter(([key]) => key !== 'metadata.json')));
  });
});

test('a config.json does not hide the model beside it', async () => {
  const name = 'perceptron (keras2_h5)';
  await expectToLoad(name, kerasFiles(name).set('config.json', bytesOf('{}')));
});

test('an HDF5 file may be named .keras, and lie inside a larger buffer', async () => {
  const name = 'perceptron (keras2_h5)';
  const padded = Buffer.concat([Buffer.alloc(3), kerasFile(name), Buffer.alloc(5)]);
  await expectToLoad(name, new Map([['model.keras', padded.subarray(3, -5)]]));
});

test('a vocabulary is frozen with its model', async () => {
  using model = await load(kerasFiles('vocabulary (keras3)'));
  using exported = await tl.loadModel(await model.save());
  using frozen = await tl.loadModel(tl.freeze(model));
  for (const each of [exported, frozen]) await expectAnswersOf('vocabulary (keras3)', each);
});

describe("a layers model's weights", () => {
  const name = 'perceptron (keras2_tfjs)';
  const renamed = (rename: (name: string) => string) =>
    withJson(kerasFiles(name), 'model.json', ({ weightsManifest }) => {
      for (const spec of weightsManifest[0].weights) spec.name = rename(spec.name);
    });

  test.each<[string, (name: string) => string]>([
    ['in the scope of the model', (each) => `sequential/${each}`],
    ['with a number after each', (each) => `${each}_1`],
    ['with no scope', (each) => each.replace(/.*\//, '')],
    ['as groups of a .keras file', (each) => each.replace('kernel', '0').replace('bias', '1')],
    [
      'as groups that Keras 2.13 counted in twos',
      (each) =>
        each
          .replace(/\d/, (count) => `${2 * +count}`)
          .replace('kernel', '0')
          .replace('bias', '1'),
    ],
    ['under an old name of the only layer that fits', (each) => each.replace('dense_3', 'old')],
  ])('%s', (_, rename) => expectToLoad(name, renamed(rename)));

  test('are not guessed among several that fit', async () => {
    const files = renamed((each) => each.replace('dense', 'old'));
    await expect(load(files)).rejects.toEqual(
      invalid(/no weight for 'dense\/kernel'.*'old\/kernel'/),
    );
  });

  test('may be quantized, and followed by those of an optimizer', async () => {
    const layer = { name: 'd', units: 1, use_bias: false, batch_input_shape: [null, 2] };
    const quantization = { dtype: 'uint8', scale: 0.5, min: -1 };
    const weights = [
      { name: 'd/kernel', shape: [2, 1], dtype: 'float32', quantization },
      { name: 'iter', shape: [], dtype: 'int32', group: 'optimizer' },
    ];
    const json = {
      modelTopology: { class_name: 'Sequential', config: [{ class_name: 'Dense', config: layer }] },
      weightsManifest: [{ paths: ['w'], weights }],
    };
    const files = {
      'model.json': bytesOf(JSON.stringify(json)),
      w: Uint8Array.of(0, 8, 1, 0, 0, 0),
    };
    using model = await load(new Map(Object.entries(files)));
    expect(model.run([[1, 10]]).d.array()).toEqual([[29]]);
  });
});

test('a load reports each file, and stops on a signal with nothing left over', async () => {
  const files = kerasFiles('perceptron (sharded)');
  const seen = new Map<string, number>();
  const onProgress = ({ file, loaded }: tl.LoadProgress) => void seen.set(file, loaded);
  (await tl.loadModel(files, { onProgress })).dispose();
  expect([...seen.keys()].sort()).toEqual([...files.keys()].sort());
  expect(Math.max(...seen.values())).toBe(Buffer.concat([...files.values()]).length);

  const members = membersOf('vocabulary (keras3)');
  const { numBytes } = tl.memory();
  for (const last of members.keys()) {
    const stop = new AbortController();
    const options = {
      signal: stop.signal,
      onProgress: ({ file }: tl.LoadProgress) => file === last && stop.abort(),
    };
    await expect(tl.loadModel(members, options)).rejects.toEqual(refusal('CANCELLED'));
  }
  expect(tl.memory().numBytes).toBeLessThanOrEqual(numBytes);
});

test("a path's extension gives the type", async () => {
  using model = await tl.loadModel(`${writeFiles(kerasFiles(PERCEPTRON))}/model.keras`);
  expectTypeOf(model).toEqualTypeOf<tl.keras.KerasModel>();
  expect(model).toBeInstanceOf(tl.keras.KerasModel);
});

test.each([
  ['keras3', 'run'],
  ['keras2_h5', 'inspect'],
  ['keras2_tfjs', 'bench'],
])('the command line opens %s to %s', (writer, command) => {
  const name = `perceptron (${writer})`;
  const [main] = [...kerasFiles(name)].map(([key, bytes]) => scratchFile(key, bytes));
  const [x, y] = [recordingOf(name).inputs[0], recordingOf(name).outputs[0]].map(decode);
  const feed = command === 'run' ? ['-i', `input_layer=${JSON.stringify(x.array())}`] : [];
  const result = cliJson([command, main, ...feed, ...(command === 'bench' ? ['--runs', '2'] : [])]);
  if (command === 'run') expect(result.dense_3[0][0]).toBeCloseTo(y.data()[0] as number, 5);
  else if (command === 'inspect')
    expect(result).toMatchObject({ unsupportedOps: [], variables: { length: 8 } });
  else expect(result).toMatchObject({ runs: 2 });
});
