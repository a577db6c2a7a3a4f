// The forms that versions of the TensorFlow.js converter have written.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { bytesOf } from '../support/model-server.js';
import { base64, constant, joinBytes, placeholder, tfjsFiles } from '../support/tfjs-models.js';

beforeAll(() => tl.init());

const T = { type: 'DT_FLOAT' };
const codes = (text: string) => [...bytesOf(text)];
const load = (node: object[], signature?: object) =>
  tl.loadModel(tfjsFiles({ modelTopology: { node }, signature }, [], new Uint8Array()));

/** Expects the same of the model, and of what it saves. */
async function expectOutput(model: tl.Model, x: tl.Operand, expected: unknown) {
  using saved = await tl.loadModel(await model.save());
  for (const each of [model, saved])
    expect(Object.values(each.run(x))[0].array()).toEqual(expected);
}

/** A fused convolution of one channel by -2, whose `Prelu` has a slope of 0.5. */
function fused(op: string, steps: string[], encode: (text: string) => unknown) {
  const args = steps.includes('Prelu') ? ['slope'] : [];
  const attr = {
    T,
    padding: { s: encode('SAME') },
    data_format: { s: encode('NHWC') },
    strides: { list: { s: [], i: ['1', '1', '1', '1'] } },
    fused_ops: { list: { s: steps.map(encode) } },
    ...(args.length > 0 && { num_args: { i: '1' } }),
  };
  const node = [
    placeholder('x', 'DT_FLOAT'),
    constant('w', 'DT_FLOAT', [1, 1, 1, 1]),
    constant('slope', 'DT_FLOAT', [1]),
    { name: 'y', op, input: ['x', 'w', ...args], attr },
  ];
  const weights = [
    { name: 'w', shape: [1, 1, 1, 1], dtype: 'float32' },
    { name: 'slope', shape: [1], dtype: 'float32' },
  ];
  return tfjsFiles({ modelTopology: { node } }, weights, joinBytes(Float32Array.of(-2, 0.5)));
}

test.each([
  ['FusedDepthwiseConv2dNative', ['NoOp', 'Relu'], 0],
  ['FusedDepthwiseConv2dNative', ['NoOp', 'Prelu'], -1],
  ['_FusedConv2D', ['NoOp', 'Prelu'], -1],
  ['_FusedConv2D', ['NoOp'], -2],
])('%s with the steps %j, in base64 or as bytes', async (op, steps, first) => {
  for (const encode of [base64, codes]) {
    using model = await tl.loadModel(fused(op, steps, encode));
    await expectOutput(model, [[[[1], [-3]]]], [[[[first], [6]]]]);
  }
});

test('bytes in a constant, and an empty string', async () => {
  const tensor = { dtype: 7, tensorShape: {}, stringVal: [codes('é')], tensorContent: [] };
  using model = await load([
    placeholder('x', 'DT_STRING'),
    { name: 'end', op: 'Const', attr: { dtype: { type: 7 }, value: { tensor } } },
    {
      name: 'y',
      op: 'StringJoin',
      input: ['x', 'end'],
      attr: { N: { i: 2 }, separator: { s: [] } },
    },
  ]);
  await expectOutput(model, 'caf', 'café');
});

test('an array that is not of bytes is refused', async () => {
  const loading = tl.loadModel(fused('_FusedConv2D', ['NoOp'], (text) => [...codes(text), 256]));
  await expect(loading).rejects.toEqual(invalid('Cannot parse the GraphDef'));
});

test('64-bit integers without quotes keep every digit', async () => {
  const text = `{"modelTopology": {"node": [{"name": "id", "op": "Const", "attr": {
    "dtype": {"type": 9},
    "value": {"tensor": {"dtype": 9, "tensorShape": {}, "int64Val": [1234567890123456789]}}
  }}]}}`;
  using model = await tl.loadModel(bytesOf(text));
  expect(model.run()['id:0'].array()).toBe(1234567890123456789n);
});

test('a quantized weight with a large range', async () => {
  const quantization = { dtype: 'uint8', min: -1e18, scale: 1e16 };
  const weights = [{ name: 'w', shape: [2], dtype: 'float32', quantization }];
  const modelTopology = { node: [constant('w', 'DT_FLOAT', [2])] };
  using model = await tl.loadModel(tfjsFiles({ modelTopology }, weights, Uint8Array.of(0, 100)));
  expect(model.run()['w:0'].array()).toEqual([Math.fround(-1e18), 0]);
});

test("a signature's inputs are those that can be fed", async () => {
  const inputs = {
    x: { name: 'x:0', dtype: 'DT_FLOAT' },
    'unused_control_flow_input:0': { name: 'unused_control_flow_input:0' },
    unused_control_flow_input_1: { name: 'unused_control_flow_input_1:0', dtype: 'DT_RESOURCE' },
    unused_control_flow_input_2: { name: 'unused_control_flow_input_2:0', dtype: 'DT_FLOAT' },
    unused_control_flow_input_3: { name: 'unused_control_flow_input_3:0', dtype: 'DT_FLOAT' },
  };
  const node = [
    placeholder('x', 'DT_FLOAT'),
    placeholder('unused_control_flow_input_3', 'DT_FLOAT'),
    { name: 'y', op: 'Neg', input: ['x'], attr: { T } },
  ];
  using model = await load(node, { inputs, outputs: { y: { name: 'y:0' } } });
  expect(Object.keys(model.signatures.serving_default.inputs)).toEqual(['x']);
  await expectOutput(model, 2, -2);
});
