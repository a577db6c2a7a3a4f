// The common layers in training, their settings and their refusals.

import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { casesOf, loadCase } from '../support/keras-cases.js';
import { loadKeras } from '../support/keras-saving.js';
import { opsOf } from '../support/plans.js';
import { decode, expectRecorded } from '../support/recorded.js';
import { expectNear, MODES, wave } from '../support/training.js';

beforeAll(() => tl.init());

const { layers, input, sequential } = tl.keras;
const valuesOf = (x: tl.Tensor) => Array.from(x.data() as Float32Array);

describe.each(MODES)('training, %s', (_, prepare) => {
  for (const recorded of casesOf('layers').filter(({ training }) => training)) {
    test(`${recorded.name} has Keras's outputs, gradients and statistics`, async () => {
      using model = await loadCase(recorded);
      const step = prepare((x: tl.Tensor) => {
        using tape = new tl.GradientTape();
        tape.watch(x);
        const outputs = [tape.record(() => model.apply(x, { training: true }))].flat();
        const loss = tape.record(() => tl.addN(outputs.map((y) => tl.reduceSum(tl.sin(y)))));
        const gradients = tape.gradient(loss, [x, ...model.trainableWeights]) as tl.Tensor[];
        return { outputs, gradients };
      });
      const results = { ...step(decode(recorded.inputs[0])), weights: model.getWeights() };
      // Keras lists a wrapped kernel before the wrapper's own vector.
      if (recorded.name.startsWith('spectral')) results.weights.reverse();
      for (const key of ['outputs', 'gradients', 'weights'] as const) {
        const wanted = recorded.training![key];
        expect(results[key]).toHaveLength(wanted.length);
        for (const [i, each] of wanted.entries()) {
          await expectRecorded(results[key][i], each, `${key} ${i}`);
        }
      }
    });
  }
});

test('dropout without a seed drops anew in each call, and follows the global seed', () => {
  const layer = layers.dropout(0.25);
  const draw = () => valuesOf(layer.apply(tl.ones([4, 1000]), { training: true }));
  tl.random.setSeed(1);
  const [first, second] = [draw(), draw()];
  tl.random.setSeed(1);
  expect(draw()).toEqual(first);
  tl.random.setSeed(null);
  expect(second).not.toEqual(first);
  expect(new Set(first)).toEqual(new Set([0, Math.fround(4 / 3)]));
  expect(first.filter((value) => value === 0).length / first.length).toBeCloseTo(0.25, 1);
});

test('a layer that changes nothing still gives a tensor of its own', () => {
  const x = wave([2, 3], 0);
  for (const layer of [
    layers.dropout(0.5),
    layers.activation('linear'),
    layers.identity(),
    layers.add(),
  ]) {
    layer.apply(x).dispose();
    expect(x.isDisposed, layer.name).toBe(false);
  }
});

test("an embedding's gradient is sparse", () => {
  const layer = layers.embedding(1000, 2, { maskZero: true });
  using tape = new tl.GradientTape();
  const sum = tape.record(() => tl.reduceSum(layer.apply(tl.tensor([[7, 3]], { dtype: 'int32' }))));
  const gradient = tape.gradient(sum, layer.embeddings) as tl.IndexedSlices;
  expect(gradient.indices.array()).toEqual([7, 3]);
});

test('padding, batch normalization and an activation become part of a convolution', async () => {
  using model = sequential([
    input({ shape: [8, 8, 3] }),
    layers.zeroPadding2d(1),
    layers.conv2d(4, 3),
    layers.batchNormalization(),
    layers.reLU(6),
  ]);
  const run = () => model.run({ [model.inputs[0].name]: wave([1, 8, 8, 3], 0) });
  run();
  expect(await opsOf(run)).toEqual(['Conv2D+_ApplyScales+Relu6']);
});

test('a lambda takes an op, or a function of several inputs and options', async () => {
  using squares = sequential([input({ shape: [2] }), layers.lambda(tl.square)]);
  expect(squares.predict([[2, 3]]).array()).toEqual([[4, 9]]);
  await expect(squares.save({ format: 'keras' })).rejects.toThrow(
    refusal('UNIMPLEMENTED', 'a JavaScript function'),
  );
  const mix = layers.lambda(
    ([a, b], { training, share }) => (training ? a : tl.mul(b, share as number)),
    {
      arguments: { share: 0.5 },
    },
  );
  const pair = [tl.tensor([1.5]), tl.tensor([4.5])];
  expect([mix.apply(pair).array(), mix.apply(pair, { training: true }).array()]).toEqual([
    [2.25],
    [1.5],
  ]);
});

test.each([
  ['int4/128', 'int4/128_from_float32'],
  ['float8', { class_name: 'QuantizedFloat8DTypePolicy', config: { mode: 'float8' } }],
])('a layer that is quantized to %s is refused by name', async (mode, dtype) => {
  using model = sequential([input({ shape: [2] }), layers.dense(2, { name: 'head' })]);
  const files = unzipSync(await model.save({ format: 'keras' }));
  const stored = JSON.parse(strFromU8(files['config.json']));
  stored.config.layers[1].config.dtype = dtype;
  const changed = zipSync({ ...files, 'config.json': strToU8(JSON.stringify(stored)) });
  await expect(loadKeras(changed)).rejects.toThrow(
    refusal('UNIMPLEMENTED', `'head' is quantized to ${mode}`),
  );
});

test('what only Keras 2 has is refused by name on saving', async () => {
  for (const recorded of casesOf('layers').filter(({ isOnlyInKeras2 }) => isOnlyInKeras2)) {
    using model = await loadCase(recorded);
    await expect(model.save({ format: 'keras' })).rejects.toThrow(
      refusal('UNIMPLEMENTED', /Keras 3 has nothing like the layer '\w+'/),
    );
  }
});

test.each([
  ['glorotUniform', 'GlorotUniform', {}],
  [tl.initializers.constant(2), 'Constant', { value: 2 }],
  [tl.initializers.orthogonal({ gain: 2 }), 'Orthogonal', { gain: 2 }],
  [
    tl.initializers.lecunUniform({ seed: 1 }),
    'VarianceScaling',
    { distribution: 'uniform', seed: 1 },
  ],
  [
    { class_name: 'VarianceScaling', config: { distribution: 'normal', dtype: 'float32' } },
    'VarianceScaling',
    { distribution: 'truncated_normal' },
  ],
])('an initializer is stored as Keras 3 reads it: %#', (kernelInitializer, class_name, config) => {
  const stored = layers.dense(2, { kernelInitializer }).getConfig().kernel_initializer;
  expect(stored).toEqual({
    module: 'keras.initializers',
    class_name,
    config,
    registered_name: null,
  });
});

test('activations and initializers that Keras has no name for do not stop a model being saved', async () => {
  using model = sequential([
    input({ shape: [2] }),
    layers.dense(2, { kernelInitializer: (shape) => tl.fill(shape, 0.5), activation: 'gelu_new' }),
    layers.activation(tl.sin),
  ]);
  using copy = await loadKeras(await model.save({ format: 'keras' }));
  expectNear(copy.predict([[1, 1]]), [Math.sin(0.841192), Math.sin(0.841192)], 1e-6);
});

test("a seeded initializer gives Keras's weights, by an einsum's own inputs and outputs", () => {
  const kernelInitializer = tl.initializers.glorotUniform({ seed: 3 });
  const layer = layers.einsumDense('ab,bcd->acd', [2, 2], { kernelInitializer });
  layer.apply(tl.zeros([1, 1]));
  expectNear(layer.kernel.read(), [-0.6662216, 0.9625573, 0.0707114, 0.7471842], 1e-6);
});

test('orthogonal and identity make the matrices that Keras does', () => {
  const { orthogonal, identity } = tl.initializers;
  expectNear(
    orthogonal({ gain: 2, seed: 3 })([2, 3]),
    [-0.7870965, -1.1066544, 1.4682624, 1.4968325, 0.5417885, 1.2107675],
    1e-6,
  );
  const square = orthogonal()([64, 64]);
  expectNear(tl.matmul(square, square, { transposeA: true }), valuesOf(tl.eye(64)), 1e-6);
  expect(valuesOf(identity({ gain: 3 })([2, 3]))).toEqual([3, 0, 0, 0, 3, 0]);
  expect(() => orthogonal()([3])).toThrow(invalid('two axes'));
});

test.each<[() => tl.keras.Layer, number[], string]>([
  [() => layers.dense(2.5), [3], 'units must be a positive integer'],
  [() => layers.dense(2, { activation: 'rleu' }), [3], 'Unknown activation'],
  [() => layers.dense(2, { biasInitializer: 'zeroes' }), [3], 'Unknown initializer'],
  [() => layers.conv1d(2, 1, { dtype: 'int8_from_float32' as never }), [3], 'int8_from_float32'],
  [() => layers.conv2d(2, [1, 2, 3]), [4, 4, 1], 'kernelSize must be'],
  [() => layers.conv2d(2, 2, { padding: 'causal' }), [4, 4, 1], 'padding must be one of'],
  [() => layers.conv2d(2, 2, { dataFormat: 'NHWC' as never }), [4, 4, 1], 'dataFormat must be'],
  [() => layers.conv2d(2, 2), [4, 4], 'rank at least 4'],
  [() => layers.conv1d(3, 2, { groups: 2 }), [4, 4], 'groups, 2, must divide'],
  [() => layers.conv1d(3, 2, { strides: 2, dilationRate: 2 }), [4, 4], 'cannot both'],
  [() => layers.conv1dTranspose(3, 2, { outputPadding: 1 }), [4, 4], 'less than the strides'],
  [() => layers.maxPooling2d(0), [4, 4, 1], 'poolSize must be'],
  [() => layers.reshape([5, -1]), [4, 3], '12 elements cannot have the shape [5, -1]'],
  [() => layers.permute([1, 1]), [4, 3], 'dims must have each axis'],
  [() => layers.cropping1d(2), [4, 3], 'leaves nothing'],
  [() => layers.dropout(1.5), [3], 'rate must be in [0, 1]'],
  [() => layers.batchNormalization({ axis: 2 }), [3], 'has no axis 2'],
  [() => layers.groupNormalization(2), [3], '3 channels do not make 2 equal groups'],
  [() => layers.einsumDense('ab,bc->ad', 2), [3], "has 'd' in its output alone"],
  [() => layers.subtract(), [3], 'needs 2 inputs'],
  [() => layers.spectralNormalization(layers.flatten()), [3], 'neither a kernel nor embeddings'],
])('refuses %s', (make, shape, message) => {
  expect(() => make().apply(input({ shape }))).toThrow(invalid(message));
});

test.each([
  () => layers.conv1d(2, 1),
  () => layers.layerNormalization(),
  () => layers.groupNormalization(1),
])('%s refuses other channels than it was built for', (make) => {
  const layer = make();
  layer.apply(tl.zeros([1, 3, 2]));
  expect(() => layer.apply(tl.zeros([1, 3, 4]))).toThrow(invalid('built for inputs with 2'));
});
