// The ops of functional models, beyond their recorded answers.

import { strToU8, unzipSync, zipSync } from 'fflate';
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { casesOf, expectKerasAnswers, loadCase } from '../support/keras-cases.js';
import { configIn, loadKeras } from '../support/keras-saving.js';

const { input, layers, model: functional, ops } = tl.keras;
const AS_KERAS = { format: 'keras' } as const;

const answerOf = (model: tl.keras.KerasModel, x: tl.Operand) => model.apply(x).array();

const X = { class_name: '__keras_tensor__', config: { keras_history: ['x', 0, 0] } };

/** A file whose model applies `entries` to `x`, of shape `[null, 2]`. `"2.0"` is Python's float. */
async function loadWith(version: string, entries: Record<string, unknown>[], dtype = 'float32') {
  const x = input({ shape: [2] });
  using weightless = functional({ inputs: x, outputs: ops.negative(x) });
  const start = { class_name: 'InputLayer', config: { name: 'x', batch_shape: [null, 2], dtype } };
  const config = {
    layers: [start, ...entries],
    input_layers: [['x', 0, 0]],
    output_layers: [[entries.at(-1)!.name, 0, 0]],
  };
  const text = JSON.stringify({ class_name: 'Functional', config }).replace(/"(\d+\.0)"/g, '$1');
  const members = {
    ...unzipSync(await weightless.save(AS_KERAS)),
    'config.json': strToU8(text),
    'metadata.json': strToU8(JSON.stringify({ keras_version: version })),
  };
  return loadKeras(zipSync(members));
}

const kerasOp = (class_name: string, config: object, args: unknown[] = [X], kwargs = {}) => ({
  module: 'keras.src.ops.numpy',
  class_name,
  name: 'op',
  config,
  inbound_nodes: [{ args, kwargs }],
});

const tfFunction = (name: string, kwargs = {}, from = 'x') => ({
  class_name: 'TFOpLambda',
  name: `tf.${name}`,
  config: { name: `tf.${name}`, function: name },
  inbound_nodes: [[from, 0, 0, kwargs]],
});

beforeAll(() => tl.init());

describe('tl.keras.ops', () => {
  test('wires a model that keeps its shapes and constants, and can be saved', async () => {
    const x = input({ shape: [2, 2] });
    const weights = tl.tensor([1, 10]);
    const last = ops.multiply(ops.getItem(x, ':, -1'), weights);
    weights.dispose();
    const [first] = ops.split(ops.mean(x, { axis: 1 }), 2, { axis: 1 });
    const outputs = ops.einsum('bi,bj->bi', last, first, { name: 'scores' });
    using model = functional({ inputs: x, outputs });
    expect([outputs.name, outputs.shape, model.layers.length]).toEqual(['scores', [null, 2], 1]);
    using copy = await loadKeras(await model.save(AS_KERAS));
    for (const each of [model, copy])
      expect(answerOf(each, tl.reshape([1.5, 2, 2.5, 4], [1, 2, 2]))).toEqual([[5, 80]]);
  });

  test('computes on tensors, and leaves only a result of its own', () => {
    const x = tl.tensor([1, 2], { dtype: 'uint8' });
    const { numTensors } = tl.memory();
    const mean = ops.mean(ops.cast(x, 'uint8'));
    expect([mean.dtype, mean.array(), tl.memory().numTensors]).toEqual([
      'float32',
      1.5,
      numTensors + 2,
    ]);
    expect(ops.add(x, 255).array()).toEqual([0, 1]);
    expect(ops.add(x, 0.5).array()).toEqual([1.5, 2.5]);
    expect(ops.where([true, false], ops.cast(x, 'float16'), -1e9).array()).toEqual([1, -Infinity]);
  });

  test('has the ops that Keras 3 cannot run from a file', () => {
    const x = tl.tensor([[[1], [2], [3]]]);
    const spread = ops.convTranspose(x, [[[1]], [[10]]], { strides: 2, outputPadding: 1 });
    expect(ops.ravel(spread).array()).toEqual([1, 10, 2, 20, 3, 30, 0]);
    expect(ops.adaptiveMaxPool(x, 2).array()).toEqual([[[2], [3]]]);
    expect(ops.rot90([[1, 2, 3]], { k: 2 }).array()).toEqual([[3, 2, 1]]);
  });

  test('passes gradients to the layers before it', () => {
    const x = input({ shape: [2] });
    const dense = layers.dense(2, { useBias: false, kernelInitializer: 'ones' });
    using model = functional({
      inputs: x,
      outputs: ops.square(ops.getItem(dense.apply(x), ':, 1')),
    });
    using tape = new tl.GradientTape();
    const y = tape.record(() => model.apply(tl.tensor([[1, 2]])));
    expect((tape.gradient(y, dense.kernel) as tl.Tensor).array()).toEqual([
      [0, 6],
      [0, 12],
    ]);
  });

  test('drops a mask', () => {
    const ids = input({ shape: [2], dtype: 'int32' });
    const rows = layers
      .embedding(2, 1, { maskZero: true, embeddingsInitializer: 'ones' })
      .apply(ids);
    const scaled = ops.multiply(rows, [[2], [4]]);
    using model = functional({
      inputs: ids,
      outputs: layers.globalAveragePooling1d().apply(scaled),
    });
    expect(answerOf(model, [[1, 0]])).toEqual([[3]]);
  });

  test.each([
    [
      'an option that it lacks',
      (x) => ops.sum(x, { keepDims: false }),
      /ops.sum takes \(x, { axis, keepdims/,
    ],
    ['a missing argument', (x) => ops.reshape(x), /needs the argument 'newshape'/],
    ['an argument of another type', (x) => ops.concatenate(x), /wrong type, among xs/],
    [
      'a computed setting',
      (x) => ops.reshape(x, [ops.size(x)]),
      /newshape of Reshape must be a constant/,
    ],
    ['a variable', (x) => ops.add(x, tl.variable(1)), /layer of your own/],
    ['dtypes that do not mix', (x) => ops.add(x, 'a'), /cannot combine float32 and string/],
  ] as [string, (x: tl.keras.KerasTensor) => unknown, RegExp][])('refuses %s', (_, apply, text) => {
    expect(() => apply(input({ shape: [2] }))).toThrow(invalid(text));
  });
});

describe("Keras 3's ops", () => {
  test('may have their settings in the call, as earlier versions wrote them', async () => {
    const policy = { class_name: 'DTypePolicy', config: { name: 'float32' } };
    using older = await loadWith('3.0.5', [kerasOp('OnesLike', {}, [X], { dtype: 'bool' })]);
    expect(answerOf(older, [[0, 3]])).toEqual([[true, true]]);
    expect(configIn(await older.save(AS_KERAS))).toMatch(/"name": ?"op", ?"dtype": ?"bool"/);
    using later = await loadWith('3.6.0', [kerasOp('Negative', { dtype: policy })]);
    expect(answerOf(later, [[1, 3]])).toEqual([[-1, -3]]);
  });

  test('are told from layers without their modules, as in an .h5 file', async () => {
    const subtract = { ...kerasOp('Subtract', { name: 'op' }, [X, '128.0']), module: undefined };
    using model = await loadWith('3.5.0', [subtract], 'uint8');
    expect(answerOf(model, [[0, 255]])).toEqual([[-128, 127]]);
  });

  test.each([
    [kerasOp('Eig', {}), refusal('UNIMPLEMENTED', 'keras.ops.Eig')],
    [kerasOp('Sum', { where: 1 }), invalid("no argument 'where'")],
    [
      kerasOp('OneHot', { num_classes: 2, sparse: true }),
      refusal('UNIMPLEMENTED', 'sparse = true'),
    ],
    [kerasOp('Pad', { pad_width: 1, mode: 'edge' }), refusal('UNIMPLEMENTED', /mode = .edge/)],
    [kerasOp('GetItem', {}, [X, [0.5]]), invalid('An index must be an integer')],
    [kerasOp('Add', {}, [X, { class_name: '__lambda__' }]), invalid('__lambda__')],
  ])('are refused by their cause (%#)', async (entry, error) => {
    await expect(loadWith('3.15.0', [entry])).rejects.toThrow(error);
  });
});

describe("Keras 2's ops", () => {
  test('that Keras 3 lacks give their answers, and are named when saving fails', async () => {
    const [recorded] = casesOf('unsavable_tf_functions');
    using model = await loadCase(recorded);
    await expectKerasAnswers(model, recorded);
    await expect(model.save(AS_KERAS)).rejects.toThrow(
      refusal('UNIMPLEMENTED', /applies tf\.\w+.*SavedModel/),
    );
  });

  test('count as layers, and keep their names when saved', async () => {
    using model = await loadWith('2.15.0', [tfFunction('math.squared_difference', { y: 1 })]);
    expect(model.getLayer(1).name).toBe('tf.math.squared_difference');
    using copy = await loadKeras(await model.save(AS_KERAS));
    expect([copy.output.name, answerOf(copy, [[3, 0]])]).toEqual([model.output.name, [[4, 1]]]);
  });

  test("are saved with the optimizer's state in the new order of the layers", async () => {
    using model = await loadCase(casesOf('tf_functions').find(({ name }) => /between/.test(name))!);
    const [ids, targets] = [[[1, 2, 0]], [tl.ones([1, 2]), tl.ones([1, 3])]];
    const step = (each: tl.keras.KerasModel) => each.fit(ids, targets, { verbose: 0 });
    const kernelOf = (each: tl.keras.KerasModel) => each.getLayer('dense').weights[0].array();
    model.compile({ optimizer: 'adam', loss: 'mse' });
    await step(model);
    using copy = await loadKeras(await model.save(AS_KERAS));
    const shapesOf = ({ weights }: tl.keras.KerasModel) => weights.map(({ shape }) => shape);
    expect(shapesOf(copy)).not.toEqual(shapesOf(model));
    for (const each of [model, copy]) await step(each);
    expect(kernelOf(copy)).toEqual(kernelOf(model));
  });

  test('may draw random numbers', async () => {
    const draw = tfFunction('random.uniform', { minval: 2, maxval: 3 }, 'tf.compat.v1.shape');
    using model = await loadWith('2.15.0', [tfFunction('compat.v1.shape'), draw]);
    const [[a, b]] = answerOf(model, [[0, 0]]) as number[][];
    expect([Math.floor(a), Math.floor(b), a === b]).toEqual([2, 2, false]);
  });

  const IMPURE = [
    'ReadFile',
    'WriteFile',
    'RestoreV2',
    'ReadVariableOp',
    'LookupTableFindV2',
    'Print',
    'RandomUniform',
    'PartitionedCall',
    'Enter',
    'PyFunc',
  ];

  test.each(IMPURE)('cannot be %s', async (op) => {
    const config = { name: op, node_def: { op }, constants: {} };
    const node = {
      class_name: 'TensorFlowOpLayer',
      name: op,
      config,
      inbound_nodes: [[['x', 0, 0, {}]]],
    };
    for (const entry of [node, tfFunction(`raw_ops.${op}`)]) {
      await expect(loadWith('2.3.0', [entry], 'string')).rejects.toThrow(
        refusal('UNIMPLEMENTED', `tf.raw_ops.${op}`),
      );
    }
  });

  test.each([
    [tfFunction('io.read_file'), refusal('UNIMPLEMENTED', 'tf.io.read_file')],
    [tfFunction('nn.relu', { alpha: 2 }), invalid("no argument 'alpha'")],
    [
      { ...tfFunction('values'), class_name: 'InstanceProperty', config: { attr_name: 'values' } },
      refusal('UNIMPLEMENTED', 'RaggedTensor.values'),
    ],
  ])('are refused by their cause (%#)', async (entry, error) => {
    await expect(loadWith('2.15.0', [entry])).rejects.toThrow(error);
  });
});
