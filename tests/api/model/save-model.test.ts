import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { fixtureBytes, fixtureText } from '../support/fixtures.js';
import { graphModelFiles } from '../support/graph-model.mjs';
import { callsOf, expectCall, MODELS } from '../support/models.js';
import { batchAt, embeddingRun, filesIn, savedFixture, scratchFolder } from '../support/saving.js';
import { expectNear } from '../support/training.js';

const IDS = { inputSignature: [{ name: 'ids', dtype: 'int32', shape: [null] }] } as const;
const RECURRENT = savedFixture('tensorflow/recurrent');

const opsOf = ({ graph }: tl.Model) => graph.operations.map(({ type }) => type);
const named = ({ variables }: tl.Model, name: string) => variables.find((v) => v.name === name)!;

beforeAll(() => tl.init());

describe('model.save', () => {
  test('keeps the signatures, the names and the answers', async () => {
    const original = await tl.loadModel(RECURRENT);
    const copy = await tl.loadModel(await original.save());
    expect(copy.signatures).toEqual(original.signatures);
    expect(copy.variables.map(String)).toEqual(original.variables.map(String));
    const { state } = JSON.parse(fixtureText('saved/tensorflow/recurrent.json'));
    expectNear(copy.run([4, 0, 2]).state, state.flat());
  });

  test('writes what runs and assignments have changed', async () => {
    const model = await tl.loadModel(RECURRENT);
    model.run({}, { signature: 'count' });
    named(model, 'embedding/table').assignSlice('4', [1, 2, 3]);
    const copy = await tl.loadModel(await model.save());
    expect(copy.run({}, { signature: 'count' }).calls.array()).toBe(2);
    expectNear(copy.run([4]).state, [1, 2, 3].map(Math.tanh));
  });

  test('writes a Keras weight under both of its keys', async () => {
    const model = await tl.loadModel(join(MODELS, 'keras_attention'));
    const weight = model.variables.find(({ trainable }) => trainable)!;
    weight.assign(tl.fill(weight.shape as number[], 0.125));
    const tensors = await tl.readCheckpoint(await model.save());
    const keys = [...tensors]
      .filter(([, tensor]) => tensor.data()[0] === 0.125)
      .map(([key]) => key);
    expect(keys.map((key) => key.split('/')[0])).toEqual(['_all_variables', 'variables']);
  });

  test.each(readdirSync(MODELS))('lets %s go on after each call', async (name) => {
    let model = await tl.loadModel(join(MODELS, name));
    for (const call of callsOf(name)) {
      model = await tl.loadModel(await model.save());
      await expectCall(model, call);
    }
  });

  test('writes reference variables', async () => {
    const model = await tl.loadModel(savedFixture('tensorflow/linear'));
    named(model, 'bias').assign([10]);
    expect((await tl.loadModel(await model.save())).run([[1, 1]]).y.array()).toEqual([[13]]);
  });

  test('can replace the folder that the model came from, and keeps what it does not know', async () => {
    const folder = scratchFolder();
    cpSync(RECURRENT, folder, { recursive: true });
    mkdirSync(join(folder, 'assets.extra'));
    writeFileSync(join(folder, 'assets.extra', 'notes'), 'kept');
    // Field 1000, which no version of the format has.
    const unknownField = Buffer.from('\xc2\x3e\x06future', 'latin1');
    writeFileSync(join(folder, 'saved_model.pb'), unknownField, { flag: 'a' });
    const model = await tl.loadModel(folder);
    model.run({}, { signature: 'count' });
    await model.save(folder);

    const files = await (await tl.loadModel(folder)).save();
    expect(files).toEqual(filesIn(folder));
    expect(Buffer.from(files.get('assets.extra/notes')!).toString()).toBe('kept');
    expect(Buffer.from(files.get('saved_model.pb')!).includes(unknownField)).toBe(true);
    expect((await tl.loadModel(files)).run({}, { signature: 'count' }).calls.array()).toBe(2);
  });

  test('works where the saver has an op that is not supported', async () => {
    const files = filesIn(savedFixture('tensorflow/linear'));
    const text = Buffer.from(files.get('saved_model.pb')!).toString('latin1');
    files.set('saved_model.pb', Buffer.from(text.replaceAll('StringJoin', 'NoSuchJoin'), 'latin1'));
    const model = await tl.loadModel(files);
    named(model, 'bias').assign([10]);
    const copy = await tl.loadModel(await model.save());
    expect(copy.run([[1, 1]]).y.array()).toEqual([[13]]);
    expect(opsOf(copy)).toContain('NoSuchJoin');
  });

  test('makes a SavedModel of a TensorFlow.js model, without its fused ops', async () => {
    const copy = await tl.loadModel(await (await tl.loadModel(graphModelFiles())).save());
    expect(opsOf(copy).filter((op) => /Fused|Prelu/.test(op))).toEqual([]);
    expect(copy.run([[1, 1]]).y.array()).toEqual([[3.5, -0.625]]);
  });

  test('makes a SavedModel of a frozen graph', async () => {
    const frozen = await tl.loadModel(fixtureBytes('graphs/embedding_classifier.pb'));
    const { feeds, outputs } = JSON.parse(fixtureText('graphs/embedding_classifier.json'));
    const copy = await tl.loadModel(await frozen.save());
    expectNear(copy.run(feeds)['probabilities:0'], outputs['probabilities:0'].flat());
  });

  test('refuses a disposed model', async () => {
    const model = await tl.loadModel(RECURRENT);
    model.dispose();
    await expect(model.save()).rejects.toThrow(refusal('FAILED_PRECONDITION', 'disposed'));
  });
});

describe('saveModel', () => {
  test('keys inputs and outputs, and writes assets', async () => {
    const scale = tl.variable(2, { name: 'my scale' });
    const spec = { dtype: 'float32', shape: [null] } as const;
    const named = tl.trace(
      ({ a, b }: Record<string, tl.Tensor>) => ({ sum: tl.add(a, b), a: tl.mul(a, scale) }),
      { inputSignature: [{ a: spec, b: spec }] },
    );
    const listed = tl.trace((x: tl.Tensor) => [tl.mul(x, scale), x]);
    listed(tl.tensor([1, 2]));
    const folder = scratchFolder();
    await tl.saveModel(folder, { named, listed }, { assets: { 'words.txt': 'é' } });

    const model = await tl.loadModel(folder);
    const { sum, a } = model.run({ a: [1], b: [5] }, { signature: 'named' });
    expect([sum.array(), a.array()]).toEqual([[6], [2]]);
    expect(model.run([3, 4], { signature: 'listed' }).output_0.array()).toEqual([6, 8]);
    expect(model.variables.map(({ name }) => name)).toEqual(['my_scale']);
    expect(Buffer.from(filesIn(folder).get('assets/words.txt')!).toString()).toBe('é');
  });

  test.each(
    Object.entries({
      SGD: () => new tl.optimizers.SGD({ learningRate: 0.1 }),
      Adam: () => new tl.optimizers.Adam({ learningRate: 0.1 }),
    }),
  )('exports a step of %s that goes on training, with public ops only', async (_, make) => {
    const run = embeddingRun(make());
    const [train, predict] = [tl.trace(run.step, IDS), tl.trace(run.predict, IDS)];
    train(batchAt(0));
    const model = await tl.loadModel(await tl.saveModel({ train, serving_default: predict }));
    for (const ids of [1, 2, 3].map(batchAt)) {
      expect(model.run(ids, { signature: 'train' }).output_0.array()).toBe(train(ids).array());
    }
    expect(model.run([0, 1]).output_0.array()).toEqual(predict([0, 1]).array());
    expect(opsOf(model).filter((op) => op.startsWith('_'))).toEqual([]);
  });

  test('exports a function that only updates', async () => {
    const total = tl.variable(1, { name: 'total' });
    const bump = tl.trace(() => void total.assignAdd(2), { inputSignature: [] });
    const model = await tl.loadModel(await tl.saveModel(bump));
    model.run();
    expect([model.variables[0].array(), total.array()]).toEqual([3, 1]);
  });

  test('exports a new head on a loaded model, with its loop and its conditional', async () => {
    const base = await tl.loadModel(RECURRENT);
    const head = tl.variable([[1], [2], [3]], { name: 'head' });
    const score = tl.trace((ids: tl.Tensor) => tl.matmul(base.run(ids).state, head), IDS);
    const model = await tl.loadModel(await tl.saveModel(score));
    expect(model.run([4, 0, 2]).output_0.array()).toEqual(score([4, 0, 2]).array());
  });

  test("exports and freezes a loaded model's table", async () => {
    const base = await tl.loadModel(savedFixture('tensorflow/words'));
    const total = tl.trace((words: tl.Tensor) => tl.reduceSum(base.run(words).scores), {
      inputSignature: [{ dtype: 'string' }],
    });
    for (const files of [await tl.saveModel(total), tl.freeze(total)]) {
      const outputs = (await tl.loadModel(files)).run(['good', 'bad', 'other']);
      expect(Object.values(outputs)[0].array()).toBe(-0.5);
    }
  });

  test('spells out fused ops', async () => {
    const attrs = { name: 'dense', num_args: 1, fused_ops: ['BiasAdd', 'Relu'] };
    const dense = (a: tl.Tensor) =>
      tl.rawOps._FusedMatMul({ a, b: [[1, -1]], args: [[0.5, 0.5]], ...attrs });
    const inputSignature = [{ dtype: 'float32', shape: [null, 1] }] as const;
    const model = await tl.loadModel(await tl.saveModel(tl.trace(dense, { inputSignature })));
    expect(opsOf(model)).not.toContain('_FusedMatMul');
    expect(model.run([[2]]).output_0.array()).toEqual([[2.5, 0]]);
  });

  test('refuses an op written in JavaScript, by name', async () => {
    const opDef = tl.OpDef.newBuilder()
      .setName('OnlyHere')
      .addInputArg('x: int32')
      .addOutputArg('y: int32');
    const onlyHere = tl.registerOp(opDef.build(), { kernel: ([x]) => [x] });
    const traced = tl.trace((x: tl.Tensor) => onlyHere({ x }), IDS);
    await expect(tl.saveModel(traced)).rejects.toThrow(invalid(/JavaScript: OnlyHere/));
    expect(() => tl.freeze(traced)).toThrow(invalid(/JavaScript: OnlyHere/));
  });

  test('refuses what it cannot export, and writes nothing', async () => {
    const folder = scratchFolder();
    const attempt = (...rest: unknown[]) =>
      expect(tl.saveModel(folder, ...(rest as [never]))).rejects;
    await attempt({ f: () => 1 }).toThrow(invalid('from trace()'));
    await attempt(tl.trace(tl.square)).toThrow(invalid('inputSignature'));
    await attempt(tl.trace(tl.square, IDS), { assets: { '../up': '' } }).toThrow(invalid('../up'));
    expect(filesIn(folder).size).toBe(0);
  });
});

describe('freeze', () => {
  test.each([
    ['recurrent', [4, 0, 2]],
    ['linear', [[1, 2]]],
  ])('makes one GraphDef of the SavedModel %s', async (name, input) => {
    const model = await tl.loadModel(savedFixture(`tensorflow/${name}`));
    const frozen = await tl.loadModel(tl.freeze(model));
    const { inputs, outputs } = model.signatures.serving_default;
    const [[fed], [fetched]] = [inputs, outputs].map((side) => Object.values(side));
    const [expected] = Object.values(model.run(input));
    expect(frozen.run({ [fed.name]: input })[fetched.name].array()).toEqual(expected.array());
    expect(String(frozen.graph)).not.toMatch(/op: "(Var|ReadVar|Resource)/);
  });

  test("names a traced function's tensors by their keys", async () => {
    const { predict } = embeddingRun(new tl.optimizers.SGD());
    const frozen = tl.freeze(tl.trace((ids: tl.Tensor) => ({ y: predict(ids) }), IDS));
    const outputs = (await tl.loadModel(frozen)).run({ 'ids:0': [5] });
    expect(outputs['y:0'].array()).toEqual(predict([5]).array());
  });

  test('refuses an update', async () => {
    const model = await tl.loadModel(RECURRENT);
    expect(() => tl.freeze(model, { signature: 'count' })).toThrow(invalid('AssignAddVariableOp'));
  });
});
