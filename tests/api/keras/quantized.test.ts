// Keras models with int8 weights. The family `quantized` of recorded cases has Keras's answers.

import { strToU8, unzipSync, zipSync } from 'fflate';
import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { bytesOf, casesOf, expectKerasAnswers, loadCase } from '../support/keras-cases.js';
import { configIn, loadKeras } from '../support/keras-saving.js';
import { expectClose, opsOf } from '../support/plans.js';
import { decode } from '../support/recorded.js';
import { wave } from '../support/waves.js';

beforeAll(() => tl.init());

const { layers, input, sequential } = tl.keras;
const caseOf = (name: string) =>
  casesOf('quantized').find((each) => each.name === `${name} (keras3)`)!;
const dtypesOf = (model: tl.keras.KerasModel) => model.weights.map(({ dtype }) => dtype);

const perceptron = (dtype: tl.keras.LayerOptions['dtype'] = 'float32') =>
  sequential([
    input({ shape: [6] }),
    layers.dense(8, { activation: 'tanh', dtype, name: 'hidden' }),
    layers.dense(2, { dtype, name: 'head' }),
  ]);

test.each([
  ['dense', 2],
  ['attention', 8],
  ['reversible_embeddings', 2],
])('%s runs as %d integer products, from a SavedModel too', async (name, count) => {
  const recorded = caseOf(name);
  using model = await loadCase(recorded);
  using exported = await tl.loadModel(await model.save());
  const x = decode(recorded.inputs[0]);
  for (const [key, y] of Object.entries(model.run(x))) expectClose(exported.run(x)[key], y, key);
  for (const each of [model, exported]) {
    const ops = await opsOf(() => each.run(x));
    expect(ops.filter((op) => op === '_DynamicRangeMatMul')).toHaveLength(count);
    expect(each.variables.filter(({ dtype }) => dtype === 'int8').length).toBeGreaterThanOrEqual(
      count,
    );
  }
});

test('a plan for any batch and length has the integer products too', async () => {
  using model = await loadCase(caseOf('attention'));
  // There are more lengths than a model keeps plans for.
  for (let length = 1; length <= 20; length++) model.run(tl.ones([1, length], { dtype: 'int32' }));
  const ops = await opsOf(() => expectKerasAnswers(model, caseOf('attention')));
  expect(ops).toContain('Shape');
  expect(ops.filter((op) => op === '_DynamicRangeMatMul')).toHaveLength(8);
});

test('attention of a fixed length multiplies integers, op by op too', async () => {
  const x = input({ shape: [3, 4] });
  using model = tl.keras.model(x, layers.multiHeadAttention(2, 3).apply(x, x));
  model.quantize('int8');
  const given = wave([2, 3, 4]);
  const count = async (op: string, run: () => unknown) =>
    (await tl.profile(run)).nodes.reduce((sum, node) => sum + (node.op === op ? node.calls : 0), 0);
  expect(await count('BatchMatMulV3', () => model.apply(given))).toBe(4);
  expect(await count('_DynamicRangeMatMul', () => model.run(given))).toBe(4);
  expectClose(model.predict(given), model.apply(given));
});

test('quantize gives each column the levels and the scale that Keras does', () => {
  using model = sequential([input({ shape: [3] }), layers.dense(2, { useBias: false })]);
  model.setWeights([
    [
      [0.5, 0],
      [-2, 0],
      [0.3, 0],
    ],
  ]);
  model.predict([[1, 2, 3]]);
  model.quantize('int8');
  const [kernel, scales] = model.getWeights();
  expect(kernel.array()).toEqual([
    [32, 0],
    [-127, 0],
    [19, 0],
  ]);
  expect(scales.array()).toEqual([63.5, expect.closeTo(1.27e9, -3)]);
  // The input's levels are 42, 85 and 127.
  expectClose(model.predict([[1, 2, 3]]), tl.tensor([[(-7038 * 3) / 127 / 63.5, 0]]));
});

test('quantize reaches every kind of layer, and its file gives the same answers', async () => {
  const ids = input({ shape: [4], dtype: 'int32' });
  const table = layers.reversibleEmbedding(9, 6, { tieWeights: false });
  const x = table.apply(ids);
  const mixed = layers
    .einsumDense('...b,bc->...c', 6)
    .apply(layers.multiHeadAttention(2, 3).apply(x, x));
  using model = tl.keras.model(ids, table.apply(mixed, { reverse: true }));
  model.setWeights(model.weights.map(({ shape }, i) => wave(shape, i)));
  const given = tl.tensor([[1, 8, 0, 3]], { dtype: 'int32' });
  const before = model.predict(given);
  model.quantize('int8');
  expect(dtypesOf(model).filter((dtype) => dtype === 'int8')).toHaveLength(7);
  const after = model.predict(given);
  const greatest = (values: tl.Tensor) => tl.reduceMax(tl.abs(values)).array() as number;
  expect(greatest(tl.sub(after, before))).toBeLessThan(0.05 * greatest(before));
  using again = await loadKeras(await model.save({ format: 'keras' }));
  expect(again.predict(given).array()).toEqual(after.array());
});

test('a mixed policy keeps its dtype', async () => {
  using model = perceptron('mixed_float16');
  model.quantize('int8');
  const file = await model.save({ format: 'keras' });
  expect(configIn(file)).toContain('"int8_from_mixed_float16"');
  using again = await loadKeras(file);
  const y = again.predict(wave([2, 6]));
  expect([y.dtype, y.array()]).toEqual(['float16', model.predict(wave([2, 6])).array()]);
});

test('the gradient is that of the weights that the levels stand for', () => {
  for (const layer of [
    layers.dense(3, { useBias: false }),
    layers.einsumDense('abc,cd->abd', [2, 3]),
  ]) {
    const x = wave([1, 2, 4]);
    layer.apply(x);
    layer.quantize('int8');
    const gradientOf = (f: () => tl.Tensor) => {
      using tape = new tl.GradientTape();
      tape.watch(x);
      return tape.gradient(
        tape.record(() => tl.mul(f(), [1, -2, 3])),
        x,
      ) as tl.Tensor;
    };
    const kernel = tl.div(tl.cast(layer.kernel, 'float32'), layer.kernelScale!);
    expectClose(
      gradientOf(() => layer.apply(x)),
      gradientOf(() => tl.matmul(x, kernel)),
    );
    layer.dispose();
  }
});

test('a model from a file goes on training what is not quantized, and leaks nothing', async () => {
  const [x, y] = [wave([16, 6]), wave([16, 2], 3)];
  const { tensors } = tl.memory();
  {
    using first = perceptron();
    first.compile({ optimizer: new tl.optimizers.Adam({ learningRate: 0.02 }), loss: 'mse' });
    await first.fit(x, y, { verbose: 0 });
    using model = await loadKeras(await first.save({ format: 'keras' }));
    first.optimizer!.dispose();
    await model.fit(x, y, { verbose: 0 });
    model.quantize('int8', { filters: ({ name }) => name === 'head' });
    expect(model.trainableWeights.map(({ name }) => name)).toEqual([
      'hidden/kernel',
      'hidden/bias',
      'head/bias',
    ]);
    const { history } = await model.fit(x, y, { epochs: 30, verbose: 0 });
    expect(history.loss.at(-1)).toBeLessThan(0.7 * history.loss[0]);
    using again = await loadKeras(await model.save({ format: 'keras' }));
    expect(await again.evaluate(x, y, { verbose: 0 })).toEqual(
      await model.evaluate(x, y, { verbose: 0 }),
    );
  }
  expect(tl.memory().tensors).toBe(tensors);
});

test('a kernel that other code may use stays float32', () => {
  class Own extends layers.Dense {}
  const own = [new Own({ units: 2 }), layers.spectralNormalization(layers.dense(2))];
  using model = sequential([input({ shape: [2] }), ...own]);
  model.quantize('int8');
  expect(new Set(dtypesOf(model))).toEqual(new Set(['float32']));
});

test('what cannot be quantized is refused, and then nothing is', () => {
  using model = perceptron();
  expect(() => model.quantize('int4' as never)).toThrow(refusal('UNIMPLEMENTED', 'int4'));
  expect(() => layers.dense(1).quantize('int8')).toThrow(
    refusal('FAILED_PRECONDITION', 'no weights yet'),
  );
  model.quantize('int8', { filters: ({ name }) => name === 'head' });
  const before = dtypesOf(model);
  expect(() => model.quantize('int8')).toThrow(
    refusal('FAILED_PRECONDITION', "'head': it is quantized already"),
  );
  expect(dtypesOf(model)).toEqual(before);
});

test("a file's own quantizer is refused by name", async () => {
  const file = bytesOf(caseOf('dense'));
  const config = strToU8(configIn(file).replaceAll('[-127, 127]', '[-64, 63]'));
  await expect(loadKeras(zipSync({ ...unzipSync(file), 'config.json': config }))).rejects.toThrow(
    refusal('UNIMPLEMENTED', 'AbsMaxQuantizer'),
  );
});
