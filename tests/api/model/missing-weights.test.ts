// A SavedModel that is loaded without its checkpoint or assets.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { serveFiles } from '../support/model-server.js';
import { callsOf, expectAnswers, expectCall, filesOf } from '../support/models.js';
import { tfjsDense } from '../support/tfjs-models.js';

beforeAll(() => tl.init());

const without = (name: string, absent: RegExp) =>
  new Map([...filesOf(name)].filter(([file]) => !absent.test(file)));
const load = (source: tl.FileSource) => tl.loadModel(source, { requireWeights: false });
const labelsOf = ({ variables }: tl.Model) =>
  variables.map(({ name, dtype, shape, trainable }) => ({ name, dtype, shape, trainable }));

describe.each([
  ['linear', /^variables/],
  ['linear', /00001-of/],
  ['keras_sentiment', /^(variables|assets)/],
  ['keras_mobile_net', /^variables/],
  ['recommender', /^variables/],
  ['visit_counter', /^variables/],
  ['sentence_encoder', /^(variables|assets)/],
  ['sentence_encoder', /^assets/],
  ['v1_wide_and_deep', /^variables/],
  ['v1_wide_and_deep', /^assets/],
  ['v1_partitioned_embedding', /^(variables|assets)/],
])('%s without %s', (name, absent) => {
  const files = without(name, absent);

  test('is refused by default, with the error that it otherwise keeps', async () => {
    using model = await load(files);
    expect(model.missingWeights).toEqual(refusal('NOT_FOUND', 'requireWeights: false'));
    await expect(tl.loadModel(files)).rejects.toEqual(
      refusal('NOT_FOUND', model.missingWeights!.message),
    );
  });

  test('shows what the whole model does', async () => {
    using model = await load(files);
    using whole = await load(filesOf(name));
    expect(whole.missingWeights).toBeUndefined();
    expect(model.signatures).toEqual(whole.signatures);
    expect(model.graph.operations).toHaveLength(whole.graph.operations.length);
    expect(labelsOf(model)).toEqual(labelsOf(whole));
  });

  test("gives TensorFlow's answer or none", async () => {
    using model = await load(files);
    const errors = new Set();
    for (const call of callsOf(name))
      await expectCall(model, call).catch((error) => errors.add(error));
    expect([...errors]).toEqual([model.missingWeights]);
    await expect(model.save()).rejects.toBe(model.missingWeights);
  });
});

test('every use of a missing variable is refused', async () => {
  using model = await load(filesOf('linear').get('saved_model.pb')!);
  const [variable] = model.variables;
  const x = tl.tensor([[1, 2]], { dtype: 'float32' });
  const uses = [
    () => model.runAsync({ x }),
    () => model.run({ x }, { outputs: 'StatefulPartitionedCall/StatefulPartitionedCall/matmul' }),
    () => model.run({}, { outputs: variable.name }),
    () => tl.trace((input: tl.Tensor) => model.run(input))(x),
    () => tl.valueAndGrads(() => model.run(x).y, [x]),
    () => tl.freeze(model),
    () => tl.saveCheckpoint(model),
    () => variable.array(),
    () => tl.square(variable),
    () => variable.assign(tl.zeros(variable.shape as number[])),
  ];
  for (const use of uses)
    await expect((async () => use())(), String(use)).rejects.toEqual(model.missingWeights);
});

test('a missing table is not saved as an empty one', async () => {
  using model = await load(without('visit_counter', /^variables/));
  await expect(tl.saveCheckpoint(model)).rejects.toEqual(model.missingWeights);
});

test('a run that needs no weights works, also under a tape', async () => {
  using model = await load(without('linear', /^variables/));
  const distance = (p: tl.Operand) =>
    model.run({ p, q: [[3, 4]] }, { signature: 'distance' }).distance;
  expect(distance([[0, 0]]).array()).toEqual([5]);
  const p = tl.tensor([[3, 0]], { dtype: 'float32' });
  const [gradient] = tl.valueAndGrads(() => distance(p), [p]).grads;
  expect((gradient as tl.Tensor).array()).toEqual([[0, -1]]);
});

test('variables keep their values if only an asset is missing', async () => {
  using model = await load(without('sentence_encoder', /^assets/));
  using whole = await load(filesOf('sentence_encoder'));
  expect(model.variables[0].array()).toEqual(whole.variables[0].array());
  await expectAnswers(whole, 'sentence_encoder');
});

test("a server's 404 is an absence, and its 403 is not", async () => {
  const files = without('linear', /^variables/);
  using model = await load((await serveFiles(files)).url);
  expect(model.missingWeights).toEqual(refusal('NOT_FOUND', 'variables.index'));
  const { url } = await serveFiles(
    files,
    'model',
    (name, response) => !files.has(name) && response.writeHead(403).end(),
  );
  await expect(load(url)).rejects.toEqual(refusal('PERMISSION_DENIED'));
});

test('damaged weights, and other formats without theirs, are still refused', async () => {
  const files = filesOf('sentence_encoder');
  files.get('variables/variables.data-00000-of-00001')![5] ^= 1;
  await expect(load(files)).rejects.toEqual(refusal('DATA_LOSS'));
  await expect(load(tfjsDense().get('model.json')!)).rejects.toEqual(refusal('NOT_FOUND', 'shard'));
});

test('nothing is left over', async () => {
  const { numBytes, numTensors } = tl.memory();
  const model = await load(without('sentence_encoder', /data-/));
  expect(model.variables).not.toEqual([]);
  model.dispose();
  expect(tl.memory().numBytes).toBeLessThanOrEqual(numBytes);
  expect(tl.memory().numTensors).toBeLessThanOrEqual(numTensors);
});

test('the option must be true or false', () =>
  expect(tl.loadModel(filesOf('linear'), { requireWeights: 'no' as never })).rejects.toEqual(
    invalid('requireWeights must be true or false'),
  ));
