// Recurrent layers, beyond the answers that Keras recorded: states, cells of one's own, and training.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { loadKeras } from '../support/keras-saving.js';
import { expectNear, MODES, wave } from '../support/training.js';

beforeAll(() => tl.init());

const { layers, input, sequential } = tl.keras;
const valuesOf = (x: tl.Tensor) => Array.from(x.data() as Float32Array);
const run = (model: tl.keras.KerasModel, x: tl.Tensor) =>
  Object.values(model.run({ [model.inputs[0].name]: x }))[0];

function withWaves<Owner extends tl.keras.KerasModel>(model: Owner): Owner {
  model.setWeights(model.weights.map(({ shape }, i) => tl.mul(wave(shape as number[], i), 0.5)));
  return model;
}

/** Its state is the sum of the inputs and of any constants, and its output that state's total. */
class Total extends tl.keras.Layer {
  stateSize = 2;

  call(x: tl.Tensor, { states, constants = [] }: tl.keras.Call) {
    const sum = tl.addN([x, ...(states as tl.Tensor[]), ...(constants as tl.Tensor[])]);
    return [tl.reduceSum(sum, { axis: 1, keepDims: true }), [sum]];
  }
}

describe.each(MODES)('%s', (_, prepare) => {
  test("a cell of one's own, with constants and a mask", () => {
    const layer = layers.rnn(new Total(), { returnSequences: true, returnState: true });
    const apply = prepare((x, mask, extra) =>
      layer.apply<tl.Tensor[]>(x, { mask, constants: [extra] }),
    );
    const x = tl.tensor([1, 2, 3, 4, 5, 6, 7, 8], { shape: [1, 4, 2] });
    const [outputs, state] = apply(x, tl.tensor([[false, true, false, true]]), tl.ones([1, 2]));
    expect(valuesOf(outputs)).toEqual([0, 9, 9, 26]);
    expect(valuesOf(state)).toEqual([12, 14]);
  });

  test('a sequence without steps leaves the states as they are', () => {
    const layer = layers.gru(2, { returnSequences: true, returnState: true });
    const apply = prepare((x, initialState) => layer.apply<tl.Tensor[]>(x, { initialState }));
    const [outputs, state] = apply(tl.zeros([1, 0, 3]), tl.tensor([[1, 2]]));
    expect([outputs.shape, state.array()]).toEqual([[1, 0, 2], [[1, 2]]]);
  });

  test('dropout drops the same inputs at every step, and only in training', () => {
    const layer = layers.simpleRNN(1, {
      activation: 'linear',
      kernelInitializer: 'ones',
      recurrentInitializer: 'zeros',
      returnSequences: true,
      dropout: 0.5,
      seed: 1,
    });
    const apply = (training: boolean) =>
      prepare((x) => layer.apply(x, { training }))(tl.ones([64, 3, 1]));
    const rows = (y: tl.Tensor) => new Set((y.array() as number[][][]).map(String));
    expect(rows(apply(true))).toEqual(new Set(['0,0,0', '2,2,2']));
    expect(rows(apply(false))).toEqual(new Set(['1,1,1']));
  });

  test('recurrent dropout drops the same part of the state at every step', () => {
    const layer = layers.simpleRNN(1, {
      activation: 'linear',
      kernelInitializer: 'ones',
      recurrentInitializer: 'ones',
      recurrentDropout: 0.5,
      seed: 1,
    });
    const y = prepare((x) => layer.apply(x, { training: true }))(tl.ones([64, 3, 1]));
    expect(new Set(valuesOf(y))).toEqual(new Set([1, 7]));
  });

  test.each([
    ['an LSTM', () => layers.lstm(2, { returnSequences: true, dtype: 'float64' })],
    ['a GRU', () => layers.gru(2, { resetAfter: false, goBackwards: true, dtype: 'float64' })],
  ])('the gradient of %s with a mask is its slope', (_, make) => {
    const layer = make();
    const x = wave([2, 3, 2], 0, 'float64');
    const mask = tl.reshape([true, false, true, true, true, false], [2, 3]);
    const loss = (x: tl.Tensor) => tl.reduceSum(tl.square(layer.apply(x, { mask })));
    loss(x);
    const grads = prepare((x) => tl.valueAndGrads(() => loss(x), layer.weights).grads)(x);
    const start = layer.getWeights();
    const directions = start.map(({ shape }, i) => wave(shape as number[], i, 'float64'));
    const lossAt = (step: number) => {
      layer.setWeights(start.map((value, i) => tl.add(value, tl.mul(directions[i], step))));
      return loss(x).array() as number;
    };
    const along = directions.map((each, i) => tl.reduceSum(tl.mul(each, grads[i] as tl.Tensor)));
    expectNear(tl.addN(along), [(lossAt(1e-6) - lossAt(-1e-6)) / 2e-6]);
  });
});

test.each([
  ['an LSTM', (options: object) => layers.lstm(3, options), [4]],
  ['a GRU', (options: object) => layers.gru(3, options), [4]],
  ['a convolutional LSTM', (options: object) => layers.convLstm1d(2, 2, options), [3, 2]],
])('the masks of the gates of %s keep their columns in order', (_, make, step) => {
  const rate = 1e-9;
  const layer = make({ dropout: rate, recurrentDropout: rate, seed: 1 });
  const x = wave([2, 3, ...step], 0);
  expectNear(layer.apply(x, { training: true }), valuesOf(layer.apply(x)));
});

test('a stateful layer goes on where it left off, until it is reset', () => {
  const start = (batchSize?: number) => input({ shape: [null, 2], batchSize });
  using whole = withWaves(sequential([start(), layers.lstm(3)]));
  const layer = layers.lstm(3, { stateful: true });
  using model = withWaves(sequential([start(2), layer]));
  const x = wave([2, 4, 2], 0);
  const [first, second] = tl.split(x, 2, { axis: 1 });
  const early = valuesOf(run(model, first));
  const midway = layer.states.map((state) => state.read());
  expectNear(run(model, second), valuesOf(run(whole, x)));
  layer.resetStates(midway);
  expectNear(model.apply(second), valuesOf(run(whole, x)));
  model.resetStates();
  expectNear(run(model, first), early);
  expect(() => layer.apply(wave([1, 2, 2], 0))).toThrow(invalid('must have 2 sequences'));
  expect(() => layer.resetStates([[1], [2]])).toThrow(invalid('has the shape (2, 3)'));
});

test('a cell alone computes one step', () => {
  const layer = layers.lstm(2, { returnState: true });
  const x = wave([2, 3], 0);
  const [, ...expected] = layer.apply<tl.Tensor[]>(tl.expandDims(x, 1));
  const states = [tl.zeros([2, 2]), tl.zeros([2, 2])];
  const [, next] = layer.cell.apply<[tl.Tensor, tl.Tensor[]]>(x, { states });
  next.forEach((state, i) => expectNear(state, valuesOf(expected[i])));
});

test("an LSTM's forget gate starts open", () => {
  const layer = layers.lstm(2);
  layer.apply(tl.ones([1, 1, 1]));
  expect(layer.cell.bias!.array()).toEqual([0, 0, 1, 1, 0, 0, 0, 0]);
});

test("cuDNN's layout has each gate's kernel transposed, and two biases", () => {
  const [theirs, ours] = [new layers.CuDNNGRU({ units: 2 }), layers.gru(2)];
  const x = wave([2, 3, 3], 0);
  for (const layer of [theirs, ours]) layer.apply(x);
  const [kernel, recurrent, bias] = withWaves(sequential([ours])).getWeights();
  const turn = (block: tl.Tensor) => tl.reshape(tl.transpose(block), block.shape as number[]);
  const turnGates = (all: tl.Tensor) => tl.concat(tl.split(all, 3, { axis: 1 }).map(turn), 1);
  theirs.setWeights([turnGates(kernel), turnGates(recurrent), tl.reshape(bias, [-1])]);
  expectNear(theirs.apply(x), valuesOf(ours.apply(x)));
  expect(() => theirs.getConfig()).toThrow(refusal('UNIMPLEMENTED', "cuDNN's layout"));
});

test('time may come first, which Keras 3 cannot be told', () => {
  const make = (timeMajor: boolean) => {
    const layer = layers.bidirectional(layers.gru(2, { timeMajor, returnSequences: true }));
    return withWaves(sequential([input({ shape: [null, 2] }), layer]));
  };
  const swap = (x: tl.Tensor) => tl.transpose(x, { perm: [1, 0, 2] });
  const x = wave([2, 3, 2], 0);
  expectNear(swap(run(make(true), swap(x))), valuesOf(run(make(false), x)));
  expect(() => make(true).layers[0].getConfig()).toThrow(refusal('UNIMPLEMENTED', 'time as its'));
});

test('states in the list of inputs are saved as the option', async () => {
  const inputs = [input({ shape: [3, 2] }), input({ shape: [2] }), input({ shape: [2] })];
  const layer = layers.rnn([layers.gruCell(2), layers.simpleRNNCell(2)]);
  using model = tl.keras.model({ inputs, outputs: layer.apply(inputs) });
  using copy = await loadKeras(await model.save({ format: 'keras' }));
  const [x, ...initialState] = [wave([1, 3, 2], 0), wave([1, 2], 1), wave([1, 2], 2)];
  expectNear(copy.apply([x, ...initialState]), valuesOf(layer.apply(x, { initialState })));
});

test('TimeDistributed takes a model, and sequences of any length', () => {
  using inner = sequential([input({ shape: [2] }), layers.dense(3)]);
  using model = sequential([input({ shape: [null, 2] }), layers.timeDistributed(inner)]);
  const x = wave([2, 5, 2], 0);
  expect(model.output.shape).toEqual([null, null, 3]);
  expectNear(run(model, x), valuesOf(inner.apply(tl.reshape(x, [10, 2]))));
});

test('a convolutional LSTM takes images of any size', () => {
  const layer = layers.convLstm2d(2, 2, { strides: 2 });
  using model = sequential([input({ shape: [null, null, null, 2] }), layer]);
  const x = wave([1, 2, 5, 6, 2], 0);
  expect(run(model, x).shape).toEqual([1, 2, 3, 2]);
  expectNear(run(model, x), valuesOf(layer.apply(x)));
  expect(() => layer.apply(tl.ones([1, 2, 5, 6, 4]))).toThrow(invalid('was built for steps'));
});

test('a cell keeps its own dtype, and may have a layer with weights as its activation', () => {
  const dtype = 'float64';
  const cell = layers.simpleRNNCell(2, { dtype, activation: layers.pReLU({ dtype }) });
  using model = withWaves(sequential([input({ shape: [3, 2] }), layers.rnn([cell])]));
  const x = wave([2, 3, 2], 0);
  expect([model.weights.length, model.output.dtype]).toEqual([4, 'float32']);
  expectNear(run(model, x), valuesOf(model.apply(x)));
});

test('a model frees all that it made', () => {
  const x = wave([2, 3, 2], 0);
  const before = tl.memory().numTensors;
  tl.tidy(() => {
    const layer = layers.bidirectional(layers.rnn([layers.lstmCell(2)], { stateful: true }));
    using model = sequential([input({ shape: [3, 2], batchSize: 2 }), layer]);
    run(model, x);
    model.apply(x);
  });
  expect(tl.memory().numTensors).toBe(before);
});

test.each([
  ['units must be a positive integer', () => layers.lstm(1.5)],
  ['dropout must be in [0, 1]', () => layers.gru(1, { dropout: 2 })],
  ['with a batchSize', () => layers.gru(1, { stateful: true })],
  ['whose length is fixed', () => layers.gru(1, { unroll: true })],
  ['must be a layer with a stateSize', () => layers.rnn(layers.dense(1) as never)],
  ['must be a recurrent layer', () => layers.bidirectional(layers.dense(1) as never)],
  [
    'differ in goBackwards',
    () => layers.bidirectional(layers.gru(1), { backwardLayer: layers.gru(1) }),
  ],
  ['an input of rank 5', () => layers.convLstm2d(1, 1)],
])('refused: %s', (text, make) => {
  expect(() => make().apply(input({ shape: [null, 2] }))).toThrow(invalid(text));
});

test('states and masks must fit', () => {
  const apply = (options: object) => () => layers.lstm(2).apply(tl.ones([1, 3, 2]), { ...options });
  expect(apply({ initialState: tl.ones([1, 2]) })).toThrow(invalid('[batch,2], [batch,2]'));
  expect(apply({ mask: tl.tensor([[true]]) })).toThrow(invalid('a value for each step'));
});

test("TensorFlow.js's Bidirectional gives its state at a masked step, where Keras gives 0", async () => {
  const stored = (class_name: string, config: object) => ({ class_name, config });
  const sum = {
    name: 'sum',
    units: 1,
    activation: 'linear',
    use_bias: false,
    return_sequences: true,
  };
  const modelTopology = stored('Sequential', {
    layers: [
      stored('Masking', { name: 'masking', batch_input_shape: [null, 3, 1] }),
      stored('Bidirectional', { name: 'both', layer: stored('SimpleRNN', sum) }),
    ],
  });
  const weights = ['forward', 'backward']
    .flatMap((way) => [`both/${way}_sum/kernel`, `both/${way}_sum/recurrent_kernel`])
    .map((name) => ({ name, shape: [1, 1], dtype: 'float32' }));
  const json = JSON.stringify({ modelTopology, weightsManifest: [{ paths: ['w.bin'], weights }] });
  using model = await loadKeras(
    new Map([
      ['model.json', new TextEncoder().encode(json)],
      ['w.bin', new Uint8Array(Float32Array.of(1, 1, 1, 1).buffer)],
    ]),
  );
  expect(valuesOf(run(model, tl.tensor([[[1], [0], [2]]])))).toEqual([1, 3, 1, 2, 3, 2]);
  const saving = model.save({ format: 'keras' });
  await expect(saving).rejects.toThrow(refusal('UNIMPLEMENTED', 'its state at a masked step'));
});
