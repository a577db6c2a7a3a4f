// cuDNN's stacks of layers. graph-cases.test.ts compares single layers with Keras's.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { Dice } from '../support/random-graph.js';

beforeAll(() => tl.init());

const [STEPS, BATCH, INPUTS, UNITS] = [4, 2, 3, 5];
const MODES = [
  ['lstm', 4],
  ['gru', 3],
  ['rnn_tanh', 1],
  ['rnn_relu', 1],
] as const;

const dice = new Dice(1);
const random = (...shape: number[]) => tl.cast(dice.tensor(shape), 'float64');
const distance = (a: tl.Tensor, b: tl.Tensor) => tl.reduceMax(tl.abs(tl.sub(a, b))).array();

/** Two bidirectional layers, with the parts of each direction of each. */
function stack(rnn_mode: (typeof MODES)[number][0], gates: number) {
  const each = (...shape: number[]) => Array.from({ length: gates }, () => random(...shape));
  const passes = [INPUTS, INPUTS, 2 * UNITS, 2 * UNITS].map((width) => ({
    weights: [...each(UNITS, width), ...each(UNITS, UNITS)],
    biases: [...each(UNITS), ...each(UNITS)],
  }));
  const attrs = { rnn_mode, direction: 'bidirectional' } as const;
  const sizes = { num_layers: 2, num_units: UNITS, input_size: INPUTS };
  const weights = passes.flatMap((pass) => pass.weights);
  const biases = passes.flatMap((pass) => pass.biases);
  const params = tl.rawOps.CudnnRNNCanonicalToParams({ ...sizes, ...attrs, weights, biases });
  const [input_h, input_c] = [random(4, BATCH, UNITS), random(4, BATCH, UNITS)];
  const inputs = { input: random(STEPS, BATCH, INPUTS), input_h, input_c, params };
  return { passes, attrs, sizes, weights, inputs };
}

test.each(MODES)(
  'a stack of %s layers is its layers in turn, in both directions',
  (mode, gates) => {
    const { passes, attrs, sizes, weights, inputs } = stack(mode, gates);
    const states: tl.Tensor[] = [];
    const run = (pass: number, input: tl.Tensor) => {
      const parts = [...passes[pass].weights, ...passes[pass].biases];
      const params = tl.concat(
        parts.map((part) => tl.reshape(part, [-1])),
        0,
      );
      const [input_h, input_c] = [inputs.input_h, inputs.input_c].map((x) =>
        x.slice(`${pass}:${pass + 1}`),
      );
      const result = tl.rawOps.CudnnRNN({ input, input_h, input_c, params, rnn_mode: mode });
      states.push(result.output_h);
      return result.output;
    };
    let expected = inputs.input;
    for (const pass of [0, 2]) {
      expected = tl.concat(
        [run(pass, expected), run(pass + 1, expected.slice('::-1')).slice('::-1')],
        2,
      );
    }
    const { output, output_h } = tl.rawOps.CudnnRNNV2({ ...inputs, ...attrs });
    expect(distance(output, expected)).toBeLessThan(1e-12);
    expect(distance(output_h, tl.concat(states, 0))).toBeLessThan(1e-12);

    const { params } = inputs;
    const size = tl.rawOps.CudnnRNNParamsSize({ ...sizes, ...attrs, T: 'float64', S: 'int32' });
    expect(size.array()).toEqual(params.shape);
    const parts = tl.rawOps.CudnnRNNParamsToCanonical({
      ...sizes,
      ...attrs,
      params,
      num_params: 8 * gates,
    });
    expect(parts.weights.map((part) => part.array())).toEqual(weights.map((part) => part.array()));
  },
);

test.each(MODES)(
  'the gradient of %s layers agrees with differences, whatever pads them',
  (mode, gates) => {
    const { attrs, inputs } = stack(mode, gates);
    const isPadding = [0, 0, 0, 0, 0, 1, 0, 1].map(Boolean);
    inputs.input = tl.where(tl.tensor(isPadding, { shape: [STEPS, BATCH, 1] }), NaN, inputs.input);
    const loss = (given: typeof inputs) => {
      const result = tl.rawOps.CudnnRNNV3({ ...given, ...attrs, sequence_lengths: [STEPS, 2] });
      return tl.addN(
        [result.output, result.output_h, result.output_c].map((y) => tl.reduceSum(tl.sin(y))),
      );
    };
    for (const [name, x] of Object.entries(inputs)) {
      const gradient = tl.valueAndGrads(() => loss(inputs), [x]).grads[0] as tl.Tensor;
      const step = tl.mul(random(...(x.shape as number[])), 1e-6);
      const [above, below] = [tl.add(x, step), tl.sub(x, step)].map((y) =>
        loss({ ...inputs, [name]: y }),
      );
      const predicted = tl.mul(tl.reduceSum(tl.mul(gradient, step)), 2);
      expect(distance(tl.sub(above, below), predicted), name).toBeLessThan(1e-12);
    }
  },
);

test('what does not fit, or is not supported, is refused', () => {
  const { attrs, inputs } = stack('lstm', 4);
  const run = (changes: object) => () =>
    tl.rawOps.CudnnRNNV3({ ...inputs, ...attrs, sequence_lengths: [1, 1], ...changes });
  expect(run({ params: random(7) })).toThrow(invalid('The size of params'));
  expect(run({ sequence_lengths: [1, 5] })).toThrow(invalid('A sequence has length 5'));
  expect(run({ sequence_lengths: [1] })).toThrow(invalid('sequence_lengths'));
  expect(run({ dropout: 0.5 })).toThrow(refusal('UNIMPLEMENTED', 'Dropout'));
  expect(run({ num_proj: 2 })).toThrow(refusal('UNIMPLEMENTED', 'num_proj'));
});
