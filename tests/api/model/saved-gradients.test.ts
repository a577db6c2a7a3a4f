// Custom gradients in files, against scripts/tensorflow/make_custom_gradient_model.py.

import { fileURLToPath } from 'node:url';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { expectNear, MODES, readCases } from '../support/training.js';

beforeAll(() => tl.init());

type Case = [signature: string, x: number[], ofX: number[], ofWeight: number[]];

const CASES = readCases<Case>('custom_gradients');
const MISSING = refusal('UNIMPLEMENTED', 'which its file does not hold');

const load = (name = 'custom_gradients_model') =>
  tl.loadModel(fileURLToPath(new URL(`../../fixtures/training/${name}`, import.meta.url)));
const runnerOf = (model: tl.Model, signature?: string) => (x: tl.Tensor) =>
  Object.values(model.run({ x }, { signature }))[0];

describe.each(MODES)('%s', (_, prepare) => {
  const gradientsOf = (
    fn: (x: tl.Tensor) => tl.Tensor,
    at: number[],
    others: readonly tl.Variable[] = [],
  ) =>
    prepare((x: tl.Tensor) => tl.valueAndGrads(() => fn(x), [x, ...others]).grads)(
      tl.tensor(at),
    ).map((gradient) => tl.convertToTensor(gradient!));

  test.each(CASES)("%s has TensorFlow's gradients", async (signature, x, ofX, ofWeight) => {
    using model = await load();
    const run = runnerOf(model, signature);
    for (const fn of [run, tl.trace(run)]) {
      const gradients = gradientsOf(fn, x, model.variables);
      expectNear(gradients[0], ofX, 1e-5);
      expectNear(gradients[1], ofWeight, 1e-5);
    }
  });

  test('they survive saving the model again', async () => {
    using original = await load();
    using model = await tl.loadModel(await original.save());
    for (const [signature, x, ofX] of CASES) {
      expectNear(gradientsOf(runnerOf(model, signature), x)[0], ofX, 1e-5);
    }
  });

  test('a model that lacks one runs, and is not differentiated without it', async () => {
    using model = await load('custom_gradients_unsaved_model');
    const run = runnerOf(model, 'plain');
    expect(prepare(run)(tl.ones([3])).array()).toEqual([1.5, -2, 0.25]);
    expect(() => gradientsOf(run, [1, 2, 3])).toThrow(MISSING);
  });

  test('nor is an export of a gradient written in JavaScript', async () => {
    const through = tl.customGradient((x) => ({ value: tl.round(x), gradient: (dy) => dy }));
    const inputSignature = [{ dtype: 'float32', shape: [1], name: 'x' }] as const;
    const serving_default = tl.trace((x: tl.Tensor) => through(x), { inputSignature });
    using model = await tl.loadModel(await tl.saveModel({ serving_default }));
    expect(() => gradientsOf(runnerOf(model), [1.2])).toThrow(MISSING);
  });

  test("TensorFlow 1's override with Identity passes the gradient straight through", async () => {
    const float = 'value { type: DT_FLOAT }';
    using model = await tl.loadModel(
      new TextEncoder().encode(`
        node { name: "x" op: "Placeholder" attr { key: "dtype" ${float} } }
        node {
          name: "y" op: "Round" input: "x" attr { key: "T" ${float} }
          attr { key: "_gradient_op_type" value { s: "Identity" } }
        }`),
    );
    expect(gradientsOf(runnerOf(model), [1.2])[0].array()).toEqual([1]);
  });
});

test.each(CASES)("gradients() honours %s in the model's own graph", async (signature, x, ofX) => {
  using model = await load();
  const { inputs, outputs } = model.signatures[signature];
  const [gradient] = model.graph.asDefault(() =>
    tl.gradients([model.graph.tensor(outputs.output_0.name)], [model.graph.tensor(inputs.x.name)]),
  );
  const { name } = model.graph.asDefault(() => tl.convertToTensor(gradient!));
  expectNear(model.run({ [inputs.x.name]: x }, { outputs: [name] })[name], ofX, 1e-5);
});
