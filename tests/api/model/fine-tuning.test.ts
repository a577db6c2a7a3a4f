// Gradients through a loaded model, against scripts/tensorflow/make_fine_tuning_model.py.

import { fileURLToPath } from 'node:url';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { fixtureBytes } from '../support/fixtures.js';
import { expectNear, MODES, readCases } from '../support/training.js';

beforeAll(() => tl.init());

interface Case {
  signature: string;
  runs: { ids: number[]; loss: number; gradients: number[][] }[];
  learningRate: number;
  losses: number[];
}

const NAMES = ['embedding/table', 'cell/kernel', 'cell/bias'];
const CASES = readCases<Case>('fine_tuning');

const load = () =>
  tl.loadModel(
    fileURLToPath(new URL('../../fixtures/training/fine_tuning_model', import.meta.url)),
  );
const variablesOf = (model: tl.Model) =>
  NAMES.map((name) => model.variables.find((each) => each.name === name)!);
const lossOf = (model: tl.Model, signature: string, ids: tl.Operand) =>
  tl.reduceSum(tl.square(tl.sub(model.run({ ids }, { signature }).output_0, 1)));

const inputSignature = [{ dtype: 'int32', shape: [null] }] as const;
const ALL_MODES: typeof MODES = [
  ...MODES,
  ['under one trace for every length', (fn) => tl.trace(fn as never, { inputSignature }) as never],
];

describe.each(ALL_MODES)('%s', (_, prepare) => {
  test.each(CASES)("$signature has TensorFlow's gradients", async ({ signature, runs }) => {
    using model = await load();
    const variables = variablesOf(model);
    const differentiate = prepare((ids: tl.Tensor) =>
      tl.valueAndGrads(() => lossOf(model, signature, ids), variables),
    );
    for (const { ids, loss, gradients } of runs) {
      const { value, grads } = differentiate(tl.constant(ids));
      expectNear(value, [loss], 1e-5);
      expect(grads[0]).not.toBeInstanceOf(tl.Tensor);
      grads.forEach((gradient, i) =>
        expectNear(tl.convertToTensor(gradient ?? tl.zerosLike(variables[i])), gradients[i], 1e-5),
      );
    }
  });

  test.each(CASES)("$signature follows TensorFlow's losses", async (each) => {
    const { signature, runs, learningRate, losses } = each;
    using model = await load();
    using sgd = new tl.optimizers.SGD({ learningRate });
    const step = prepare((ids: tl.Tensor) =>
      sgd.minimize(() => lossOf(model, signature, ids), variablesOf(model)),
    );
    losses.forEach((loss, i) => {
      expectNear(step(tl.constant(runs[i % runs.length].ids)), [loss], 1e-5);
    });
  });

  test('only the chosen variables change, and a plain run sees it', async () => {
    using model = await load();
    const [table, kernel, bias] = variablesOf(model);
    const state = () => [table, kernel, bias].map((each) => each.array() as number[][]);
    const loss = () => lossOf(model, 'recurrent', [1, 3]);
    const [before, lossBefore] = [state(), loss().array() as number];
    using adam = new tl.optimizers.Adam();
    prepare(() => adam.minimize(loss, [table]))(tl.constant([0]));
    const after = state();
    expect(after.slice(1)).toEqual(before.slice(1));
    const isChanged = after[0].map((row, i) => String(row) !== String(before[0][i]));
    expect(isChanged).toEqual([false, true, false, true, false]);
    expect(loss().array()).toBeLessThan(lossBefore);
  });
});

test('a tape watches the variables of a model of its own accord', async () => {
  using model = await load();
  using tape = new tl.GradientTape();
  const { ids, gradients } = CASES[0].runs[0];
  const loss = tape.record(() => lossOf(model, CASES[0].signature, ids));
  expectNear(tape.gradient(loss, variablesOf(model)[1]) as tl.Tensor, gradients[1], 1e-5);
});

test('tl.gradients() differentiates the calls and loops of a graph', async () => {
  using model = await load();
  for (const { signature, runs } of CASES) {
    using graph = new tl.Graph();
    const [gradient] = graph.asDefault(() => {
      const ids = tl.placeholder('int32', { shape: [null], name: 'ids' });
      return tl.gradients(lossOf(model, signature, ids), variablesOf(model)[1]);
    });
    using session = new tl.Session(graph);
    for (const { ids, gradients } of runs) {
      expectNear(session.run(gradient as tl.Tensor, { ids }), gradients[1], 1e-5);
    }
  }
});

test('a first-generation loop is refused', async () => {
  using model = await tl.loadModel(fixtureBytes('graphs/collatz_v1.pb'));
  using run = tl.trace((start: tl.Tensor) => model.run({ start }, { outputs: 'steps:0' }));
  expect(() => run(tl.constant(3))).toThrow(refusal('UNIMPLEMENTED', 'first-generation loop'));
});

test('a name finds the variable that the signatures use', async () => {
  using model = await load();
  expect(model.variables.map(({ name }) => name).sort()).toEqual(NAMES.toSorted());
});

describe.each(MODES)('first-generation conditionals %s', (_, prepare) => {
  async function loadConditionals() {
    const model = await tl.loadModel(fixtureBytes('training/conditionals_v1.pb'));
    model.variables[0].assign(2);
    return model;
  }

  test("have TensorFlow's gradients", async () => {
    using model = await loadConditionals();
    const differentiate = prepare((x) => {
      const run = () => model.run({ x }, { outputs: 'y' }).y;
      const { value, grads } = tl.valueAndGrads(run, [x, model.variables[0]]);
      return tl.stack([value, ...grads.map((each) => each ?? 0)]);
    });
    for (const [x, ...expected] of readCases<number[]>('conditionals_v1')) {
      expectNear(differentiate(tl.tensor(x)), expected);
    }
  });

  test('follow a flag that is an input', async () => {
    using model = await loadConditionals();
    const run = prepare((noisy) => model.run({ x: 3, noisy }, { outputs: 'y' }).y);
    expect(run(tl.tensor(false)).array()).toBe(24);
    expect(run(tl.tensor(true)).array()).toBeLessThan(1);
  });
});

test("a trace gives a model's loop the shapes that stay fixed, and no others", async () => {
  using source = new tl.Graph();
  source.asDefault(() => {
    const x = tl.placeholder('float32', { shape: [null], name: 'x' });
    const [same, grown] = tl.whileLoop(
      (_, b) => tl.less(tl.size(b), 5),
      (a, b) => [tl.square(a), tl.concat([b, a], 0)],
      [x, x],
      { shapeInvariants: [[null], [null]] },
    );
    tl.identity(same, { name: 'same' });
    tl.identity(grown, { name: 'grown' });
  });
  using model = await tl.loadModel(source.toGraphDef());
  using run = tl.trace((x: tl.Tensor) => {
    const { same, grown } = model.run({ x }, { outputs: ['same', 'grown'] });
    return { grown, shapes: [same.shape, grown.shape] };
  });
  const { grown, shapes } = run(tl.tensor([2, 3]));
  expect(shapes).toEqual([[2], [null]]);
  expect(grown.array()).toEqual([2, 3, 2, 3, 4, 9]);
});
