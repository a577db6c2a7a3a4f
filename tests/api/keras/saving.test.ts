// Models are saved and opened again. tests/interop has Keras and TensorFlow open the same ones.

import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { saveWithFault } from '../support/failing-disk.js';
import { savableCasesOf, expectKerasAnswers, FAMILIES, loadCase } from '../support/keras-cases.js';
import { configIn, loadKeras } from '../support/keras-saving.js';
import { batchFor, feedsFor, Scale, WIRINGS } from '../support/keras-wirings.js';
import { scratchFolder } from '../support/saving.js';

const { input, layers, model: functional, sequential } = tl.keras;
const AS_KERAS = { format: 'keras' } as const;

const small = () => sequential([input({ shape: [3] }), layers.dense(2)]);
const valuesOf = ({ weights }: tl.keras.KerasModel) => weights.map((each) => each.array());

async function savedAndOpened(model: tl.keras.KerasModel, options?: tl.LoadModelOptions) {
  const saved = await model.save(AS_KERAS);
  const copy = await loadKeras(saved, options);
  expect(configIn(await copy.save(AS_KERAS))).toEqual(configIn(saved));
  return copy;
}

beforeAll(() => tl.init());

describe.each(FAMILIES)('%s', (family) => {
  test.each(savableCasesOf(family).map((each) => [each.name, each] as const))(
    '%s',
    async (_, each) => {
      using model = await loadCase(each);
      using copy = await savedAndOpened(model);
      await expectKerasAnswers(copy, each);
    },
  );
});

test.each(Object.entries(WIRINGS))('%s', async (_, make) => {
  using model = make();
  using copy = await savedAndOpened(model, { customObjects: { Scale } });
  const answersOf = (each: tl.Model) =>
    Object.values(each.run(feedsFor(each, batchFor(model)))).map((output) => output.array());
  expect(answersOf(copy)).toEqual(answersOf(model));
  expect(valuesOf(copy)).toEqual(valuesOf(model));
  expect(copy.trainableWeights).toHaveLength(model.trainableWeights.length);
});

describe('the destination', () => {
  test('is a .keras file by its name or by the format, and otherwise a SavedModel', async () => {
    const [model, folder] = [small(), scratchFolder()];
    await model.save(join(folder, 'new/a.keras'));
    await model.save(pathToFileURL(join(folder, 'new/b.keras')));
    await model.save(join(folder, 'new/c'), AS_KERAS);
    await model.save(join(folder, 'new'), AS_KERAS);
    const names = readdirSync(join(folder, 'new'));
    expect(names).toEqual(['a.keras', 'b.keras', 'c', 'model.keras']);
    for (const name of names)
      expect(valuesOf(await loadKeras(join(folder, 'new', name)))).toEqual(valuesOf(model));

    await model.save(join(folder, 'served'));
    expect(readdirSync(join(folder, 'served'))).toContain('saved_model.pb');
    expect((await model.save()).has('saved_model.pb')).toBe(true);
  });

  test('is refused if it is an .h5 file, a folder, or no place at all', async () => {
    const [model, folder] = [small(), scratchFolder()];
    mkdirSync(join(folder, 'a.keras'));
    const attempts: [() => Promise<unknown>, tl.ErrorCode, RegExp][] = [
      [() => model.save(join(folder, 'a.h5')), 'UNIMPLEMENTED', /\.h5 .*\.keras/],
      [() => model.save(join(folder, 'a.keras')), 'FAILED_PRECONDITION', /a folder has that name/],
      [() => model.save(3 as never), 'INVALID_ARGUMENT', /a path or a handle/],
      [() => model.save({ format: 'h5' } as never), 'INVALID_ARGUMENT', /format must be/],
      [() => model.save({ zipped: true } as never), 'INVALID_ARGUMENT', /no option 'zipped'/],
    ];
    for (const [save, code, text] of attempts)
      await expect(save()).rejects.toThrow(refusal(code, text));
    expect(readdirSync(folder, { recursive: true })).toEqual(['a.keras']);
  });

  test.each(['hiccup', 'death'] as const)(
    'is the old or the new file after a %s',
    async (fault) => {
      const [older, newer, path] = [small(), small(), join(scratchFolder(), 'a.keras')];
      for (let count = 0, metFault = true; metFault; count++) {
        await older.save(path);
        const ended = await saveWithFault(fault, count, () => newer.save(path));
        const allowed = ended.isSaved ? [newer] : [older, newer];
        expect(allowed.map(valuesOf)).toContainEqual(valuesOf(await loadKeras(path)));
        metFault = ended.metFault;
        expect(metFault || count > 2).toBe(true);
      }
    },
  );

  test('gets the values at the call, and those of the last call win', async () => {
    const [model, folder] = [small(), scratchFolder()];
    const before = valuesOf(model);
    const saves = [model.save(join(folder, 'a.keras')), model.save(join(folder, 'b.keras'))];
    model.weights[1].assign([1, 2]);
    saves.push(model.save(join(folder, 'b.keras')));
    model.dispose();
    await Promise.all(saves);
    expect(valuesOf(await loadKeras(join(folder, 'a.keras')))).toEqual(before);
    expect(valuesOf(await loadKeras(join(folder, 'b.keras')))).toEqual([before[0], [1, 2]]);
  });
});

describe('what Keras could not open is refused, and the old file stays', () => {
  const disposed = () => {
    const model = small();
    model.dispose();
    return model;
  };
  const alwaysDropping = () => {
    const x = input({ shape: [3] });
    const outputs = layers.dropout(0.5, { name: 'noise' }).apply(x, { training: true });
    return functional({ inputs: x, outputs });
  };
  const withFunction = () =>
    sequential([input({ shape: [3] }), layers.dense(1, { activation: (x) => x, name: 'odd' })]);

  test.each([
    ['a function', withFunction, refusal('INVALID_ARGUMENT', /'odd'/)],
    ['training: true', alwaysDropping, refusal('UNIMPLEMENTED', /'noise'.*training: true/)],
    ['no input', () => sequential([layers.dense(1)]), refusal('FAILED_PRECONDITION', /no input/)],
    ['a disposed model', disposed, refusal('FAILED_PRECONDITION', /disposed/)],
  ])('%s', async (_, make, error) => {
    const path = join(scratchFolder(), 'a.keras');
    await small().save(path);
    const before = readFileSync(path);
    await expect(make().save(path)).rejects.toThrow(error);
    expect(readFileSync(path).equals(before)).toBe(true);
  });
});

test('saving leaks no tensor', async () => {
  using model = WIRINGS['weights of half precision']();
  const { numTensors } = tl.memory();
  await model.save(AS_KERAS);
  await model.save();
  expect(tl.memory().numTensors).toBeLessThanOrEqual(numTensors);
});

test("a SavedModel keeps the inputs' names that no node could have", async () => {
  const names = ['Age (years)', 'Age [years]', 'größe', 'plain'];
  const inputs = names.map((name) => tl.keras.input({ shape: [1], name }));
  const outputs = tl.keras.layers.concatenate({ name: 'all of them' }).apply(inputs);
  using model = tl.keras.model({ inputs, outputs });
  using saved = await tl.loadModel(await model.save());
  const feeds = Object.fromEntries(names.map((name, index) => [name, [[index]]]));
  expect(tl.tidy(() => saved.run(feeds)['all of them'].array())).toEqual([[0, 1, 2, 3]]);
});

test('names lose the slashes that Keras 3 refuses, and stay distinct', async () => {
  const { dense } = tl.keras.layers;
  const x = tl.keras.input({ shape: [1], name: 'in/put' });
  const inner = tl.keras.sequential([dense(2, { name: 'a/b' })], { name: 'c/d' });
  const outputs = ['a/b', 'a_b'].map((name) => dense(1, { name }).apply(inner.apply(x)));
  using model = tl.keras.model({ inputs: x, outputs });
  inner.dispose();
  model.compile({ optimizer: 'sgd', loss: { 'a/b': 'mse', a_b: 'mae' } });
  using loaded = await tl.loadModel<tl.keras.KerasModel>(await model.save({ format: 'keras' }));
  expect(loaded.layers.map(({ name }) => name)).toEqual(['in_put', 'c_d', 'a_b_1', 'a_b']);
  expect((loaded.getLayer('c_d') as tl.keras.KerasModel).getLayer(0).name).toBe('a_b_1');
  const lossOf = async (each: tl.keras.KerasModel) =>
    (await each.evaluate([[1]], [[[5]], [[7]]], { verbose: 0 })).loss;
  expect(await lossOf(loaded)).toBe(await lossOf(model));
});
