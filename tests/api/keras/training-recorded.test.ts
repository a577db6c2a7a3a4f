// What scripts/tensorflow/make_keras_training.py recorded from Keras.

import { gunzipSync } from 'node:zlib';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { fixtureBytes } from '../support/fixtures.js';
import { expectHistory, expectNumbers, inCamelCase } from '../support/keras-training.js';

type Numbers = number | Numbers[];

interface Case {
  name: string;
  settings: object;
  data: string;
  weighted: boolean;
  value: Numbers;
  gradient: Numbers;
  key: string;
}

interface Run {
  name: string;
  file: string;
  x: Numbers;
  y: Numbers;
  options: object;
  history: Record<string, number[]>;
}

const recorded = JSON.parse(gunzipSync(fixtureBytes('training/keras.json.gz')).toString()) as {
  data: Record<string, [Numbers[], Numbers[], boolean[][]?]>;
  weights: number[];
  runs: Run[];
} & Record<'losses' | 'metrics' | 'parts' | 'optimizers' | 'restarts', Case[]>;

beforeAll(() => tl.init());

const titled = (cases: Case[]) =>
  cases.map((each) => {
    const { name = '', settings, data = '', weighted } = each;
    return [
      `${name} ${JSON.stringify(settings)} ${data}${weighted ? ', weighted' : ''}`,
      each,
    ] as const;
  });

function make<Made>(family: object, { name, settings }: Case, more = {}): Made {
  return new (Reflect.get(family, name))({ ...inCamelCase(settings), ...more });
}

class WithMask extends tl.keras.Layer {
  call = ([x]: tl.Tensor[]) => tl.identity(x);
  override computeMask = ([, mask]: tl.Tensor[]) => mask;
}

/** The targets, the predictions with their mask, and the weights. */
function operandsOf({ data, weighted }: Case, start = 0, end = Infinity) {
  const [y, p, mask] = recorded.data[data].map((each) => tl.tensor(each!.slice(start, end)));
  const masked = mask ? new WithMask().apply([p, mask]) : p;
  return [y, masked, weighted ? recorded.weights.slice(start, end) : undefined] as const;
}

test.each(titled(recorded.losses))('the loss %s', (_, each) => {
  const loss = make<tl.keras.losses.Loss>(tl.keras.losses, each);
  const [y, p, weights] = operandsOf(each);
  const { value, grads } = tl.valueAndGrads(() => loss(y, p, weights), [p]);
  expectNumbers(value.array(), each.value);
  expectNumbers(tl.convertToTensor(grads[0]!).array(), each.gradient, 1e-4);
});

test.each(titled(recorded.metrics))('the metric %s', (_, each) => {
  const metric = make<tl.keras.metrics.Metric>(tl.keras.metrics, each);
  metric.updateState(...operandsOf(each, 0, 5));
  metric.updateState(...operandsOf(each, 5));
  expect(metric.name).toBe(each.key);
  expectNumbers(metric.result(), each.value);
});

describe('in a traced step, for any size of batch', () => {
  const plain = ({ data, weighted }: Case) => weighted && recorded.data[data].length === 2;

  function passThrough({ data }: Case) {
    const [y, p] = recorded.data[data];
    const input = tl.keras.input({ shape: tl.tensor(p).shape!.slice(1) });
    return { y, p, model: tl.keras.sequential([input, tl.keras.layers.identity()]) };
  }

  const reduced = ({ value }: Case) => typeof value === 'number';

  test.each(titled(recorded.losses.filter(plain).filter(reduced)))('%s', async (_, each) => {
    const { y, p, model } = passThrough(each);
    using _model = model;
    model.compile({ loss: make<tl.keras.losses.Loss>(tl.keras.losses, each) });
    const { loss } = await model.evaluate(p, y, { sampleWeight: recorded.weights });
    expectNumbers(loss, each.value);
  });

  test.each(titled(recorded.metrics.filter(plain)))('the metric %s', async (_, each) => {
    const { y, p, model } = passThrough(each);
    using _model = model;
    const metric = make<tl.keras.metrics.Metric>(tl.keras.metrics, each);
    model.compile({ loss: (_, yPred) => tl.zerosLike(yPred), weightedMetrics: [metric] });
    const logs = await model.evaluate(p, y, { sampleWeight: recorded.weights, batchSize: 5 });
    expectNumbers(logs[each.key], each.value);
  });
});

test.each(titled(recorded.parts))('%s', (_, each) => {
  const part = make<(x: tl.Tensor) => tl.Tensor>(
    { ...tl.keras.regularizers, ...tl.keras.constraints },
    each,
  );
  expectNumbers(part(tl.tensor(recorded.data.reals[1])).array(), each.value);
});

describe.each(['eagerly', 'traced'])('%s', (mode) => {
  test.each(titled(recorded.optimizers))('%s', (_, each) => {
    const [target, start] = recorded.data.reals;
    using variable = tl.variable(start);
    using optimizer = make<tl.optimizers.Optimizer>(tl.optimizers, each, { learningRate: 0.1 });
    const step = () => optimizer.minimize(() => tl.squaredDifference(variable, target), [variable]);
    using traced = tl.trace(step);
    for (let i = 0; i < 5; i++) (mode === 'traced' ? traced : step)();
    expectNumbers(variable.array(), each.value);
  });
});

test.each(titled(recorded.restarts))('cosine decay with restarts%s', (_, { settings, value }) => {
  const schedule = tl.optimizers.schedules.cosineDecayRestarts(1, 3.3, inCamelCase(settings));
  expectNumbers(
    [...Array(16).keys()].map((step) => schedule(step).array()),
    value,
  );
});

describe.each(recorded.runs.map((each) => [each.name, each] as const))('%s', (_, run) => {
  const load = (bytes: Uint8Array) => tl.loadModel(bytes) as Promise<tl.keras.KerasModel>;
  const bytes = new Uint8Array(Buffer.from(run.file, 'latin1'));
  const expectSameTraining = async (model: tl.keras.KerasModel) =>
    expectHistory((await model.fit(run.x, run.y, inCamelCase(run.options))).history, run.history);

  test('goes on training from its file', async () => {
    using model = await load(bytes);
    await expectSameTraining(model);
  });

  test('goes on after it has been saved here', async () => {
    using first = await load(bytes);
    using second = await load(await first.save({ format: 'keras' }));
    await expectSameTraining(second);
  });
});
