// Fetching and feeding, by name, the tensors inside a model's functions.

import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { graphModelFiles } from '../support/graph-model.mjs';
import { callsOf, expectAnswers, MODELS } from '../support/models.js';
import { decode } from '../support/recorded.js';
import { tfliteFiles } from '../support/tflite-files.mjs';
import { expectNear, MODES, readCases } from '../support/training.js';

beforeAll(() => tl.init());

const INSIDE = 'StatefulPartitionedCall/StatefulPartitionedCall';
const load = (name: string) => tl.loadModel(join(MODELS, name));
const fetch = (model: tl.Model, inputs: tl.ModelInputs, name: string, signature?: string) =>
  model.run(inputs, { outputs: name, signature })[name];
const stepsOf = async (run: () => unknown) => (await tl.profile(run)).nodes.map(({ name }) => name);

const FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }';
const call = (name: string, input: string, callee: string) =>
  `{ name: "${name}" op: "StatefulPartitionedCall" input: "${input}"
     attr { key: "Tin" value { list { type: DT_FLOAT } } }
     attr { key: "Tout" value { list { type: DT_FLOAT } } }
     attr { key: "f" value { func { name: "${callee}" } } } }`;
const define = (name: string, nodes: string[], result: string) =>
  `function { signature { name: "${name}" input_arg { name: "x" type: DT_FLOAT }
                          output_arg { name: "y" type: DT_FLOAT } }
     ${nodes.map((node) => `node_def ${node}`).join(' ')} ret { key: "y" value: "${result}" } }`;

const LIBRARY = `library {
  ${define(
    'block',
    [
      `{ name: "square" op: "Square" input: "x" ${FLOAT} }`,
      `{ name: "parts" op: "Unpack" input: "x" ${FLOAT} attr { key: "num" value { i: 2 } } }`,
      `{ name: "out" op: "Neg" input: "square:y:0" ${FLOAT} }`,
    ],
    'out:y:0',
  )}
  ${define(
    'noisy',
    [
      `{ name: "shape" op: "Shape" input: "x" ${FLOAT} }`,
      `{ name: "noise" op: "RandomUniform" input: "shape:output:0"
         attr { key: "T" value { type: DT_INT32 } } attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "seed" value { i: 5 } } }`,
      `{ name: "out" op: "Neg" input: "noise:output:0" ${FLOAT} }`,
    ],
    'out:y:0',
  )} }`;

/** A frozen graph with the input `x`, and those nodes. */
function graphOf(...nodes: string[]) {
  const input = '{ name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }';
  const text = [input, ...nodes].map((node) => `node ${node}`).join(' ');
  return tl.loadModel(new TextEncoder().encode(`${text} ${LIBRARY}`));
}

const twice = () => graphOf(call('first', 'x', 'block'), call('second', 'first', 'block'));

describe('a SavedModel', () => {
  const x = [[1, 2]];
  const product = `${INSIDE}/matmul`;

  test('gives a tensor inside nested calls, alone or with its outputs', async () => {
    using model = await load('linear');
    for (const name of [product, `${product}:0`, 'matmul']) {
      expect(fetch(model, x, name).array()).toEqual([[6, 9, 12]]);
      const results = await model.runAsync({ x }, { outputs: [name, 'y', 'w', 'x'] });
      expect(Object.entries(results).map(([key, value]) => [key, value.array()])).toEqual([
        [name, [[6, 9, 12]]],
        ['y', [[6.5, 8.5, 12]]],
        ['w', model.variables.find((each) => each.name === 'w')!.array()],
        ['x', x],
      ]);
    }
  });

  test('runs only what the fetch needs, and follows its variables', async () => {
    using model = await load('linear');
    const steps = await stepsOf(() => fetch(model, x, product));
    expect(steps).toContain(product);
    expect(steps.filter((name) => /add|^b/.test(name))).toEqual([]);
    for (const each of model.variables) each.assign(tl.onesLike(each));
    expect(fetch(model, x, product).array()).toEqual([[3, 3, 3]]);
  });

  test('takes a feed inside a function', async () => {
    using model = await load('linear');
    expect(model.run({ [product]: [[1, 1, 1]] }).y.array()).toEqual([[1.5, 0.5, 1]]);
    expect(() => fetch(model, {}, product)).toThrow(invalid("needs a value for 'x'"));
  });

  test('is left as it was, and frees all with itself', async () => {
    const before = tl.memory().numBytes;
    const model = await load('linear');
    const [graphDef, files] = [model.graph.toGraphDef(), await model.save()];
    fetch(model, x, product).dispose();
    expect(model.graph.toGraphDef()).toEqual(graphDef);
    expect(await model.save()).toEqual(files);
    expect(() => tl.freeze(model, { outputs: product })).toThrow(refusal('UNIMPLEMENTED', 'Trace'));
    model.dispose();
    expect(tl.memory().numBytes).toBe(before);
  });

  test('is fused as ever', async () => {
    using model = await load('keras_mobile_net');
    const [{ inputs, options }] = callsOf('keras_mobile_net');
    const feeds = new Map(Object.entries(inputs).map(([key, value]) => [key, decode(value)]));
    const warmSteps = async (outputs?: string) => {
      const run = () => model.run(feeds, { ...options, outputs });
      for (let i = 0; i < 3; i++) run();
      return stepsOf(run);
    };
    const whole = await warmSteps();
    const last = whole.find((name) => name.endsWith('Softmax')) ?? whole.at(-1)!;
    const part = await warmSteps(last);
    expect(part).toContain(last);
    expect(whole).toEqual(expect.arrayContaining(part));
    await expectAnswers(model, 'keras_mobile_net');
  });

  test('changes its tables only for the outputs that do', async () => {
    using model = await load('visit_counter');
    const pages = ['home'];
    const count = () => fetch(model, { pages }, 'add').item<bigint>();
    expect([count(), count()]).toEqual([6n, 6n]);
    const { add, counts } = model.run({ pages }, { outputs: ['add', 'counts'] });
    expect([add.item(), counts.item(), count()]).toEqual([6n, 6n, 7n]);
    expect(model.run({ pages }).counts.item()).toBe(7n);
  });

  describe.each(MODES)('%s', (_, prepare) => {
    test('is differentiated up to the tensor', async () => {
      using model = await load('linear');
      const gradients = prepare(
        (input: tl.Tensor) =>
          tl.valueAndGrads(() => fetch(model, input, product), [input, ...model.variables]).grads,
      )(tl.tensor(x));
      const names = ['x', ...model.variables.map(({ name }) => name)];
      const byName = names.map((name, i) => [name, (gradients[i] as tl.Tensor)?.array() ?? null]);
      expect(Object.fromEntries(byName)).toEqual({
        x: [[3, 12]],
        w: [
          [1, 1, 1],
          [2, 2, 2],
        ],
        b: null,
      });
    });

    test('keeps the custom gradients of its file', async () => {
      using model = await load('../training/custom_gradients_model');
      for (const [signature, at, ofX] of readCases<[string, number[], number[]]>(
        'custom_gradients',
      )) {
        const { name } = model.signatures[signature].outputs.output_0;
        const { op } = model.graph.tensor(name);
        const [outer] = tl.functionBodies(op);
        const call = outer.graph.operations.find(({ type }) => type.endsWith('Call'))!;
        const result = `${op.name}/${call.name}/${tl.functionBodies(call)[0].outputs[0].name}`;
        const [gradient] = prepare(
          (x: tl.Tensor) => tl.valueAndGrads(() => fetch(model, x, result, signature), [x]).grads,
        )(tl.tensor(at));
        expectNear(tl.convertToTensor(gradient!), ofX, 1e-5);
      }
    });
  });
});

describe('calls', () => {
  const x = [2, 3];

  test('each call of one function has its own tensors', async () => {
    using model = await twice();
    const outputs = ['first/square', 'second/square', 'second/parts:1', 'second'];
    expect(Object.values(model.run({ x }, { outputs })).map((each) => each.array())).toEqual([
      [4, 9],
      [16, 81],
      -9,
      [-16, -81],
    ]);
    expect(() => fetch(model, { x }, 'square')).toThrow(invalid(/first\/square.*second\/square/));
  });

  test("a name that the graph's own node has is that node's", async () => {
    const namesake = `{ name: "first/square" op: "Neg" input: "x" ${FLOAT} }`;
    using model = await graphOf(call('first', 'x', 'block'), namesake);
    const results = model.run({ x }, { outputs: ['first/square', 'first/out'] });
    expect(Object.values(results).map((each) => each.array())).toEqual([
      [-2, -3],
      [-4, -9],
    ]);
  });

  test('a function may be called by its name', async () => {
    using model = await graphOf('{ name: "old" op: "block" input: "x" }');
    expect(fetch(model, { x }, 'old/square').array()).toEqual([4, 9]);
  });

  test('random numbers are drawn once, from the sequence of all runs', async () => {
    using plain = await graphOf(call('draw', 'x', 'noisy'));
    using model = await graphOf(call('draw', 'x', 'noisy'));
    const [first, second] = [0, 1].map(() => fetch(plain, { x }, 'draw').array());
    const results = model.run({ x }, { outputs: ['draw/noise', 'draw'] });
    expect([tl.negative(results['draw/noise']).array(), results.draw.array()]).toEqual([
      first,
      first,
    ]);
    expect(fetch(model, { x }, 'draw').array()).toEqual(second);
  });

  test('a first-generation loop beside a call still runs', async () => {
    using loop = await load('../graphs/collatz_v1.pb');
    const { inputs, outputs } = loop.signatures.serving_default;
    const text = `${loop.graph} node ${call('first', 'cast', 'block')}
      node { name: "cast" op: "Cast" input: "${Object.keys(outputs)[0]}"
             attr { key: "DstT" value { type: DT_FLOAT } } } ${LIBRARY}`;
    using model = await tl.loadModel(new TextEncoder().encode(text));
    const feeds = Object.fromEntries(Object.keys(inputs).map((name) => [name, 6]));
    const [steps] = Object.values(loop.run(feeds));
    expect(fetch(model, feeds, 'first/square').item()).toBe(Number(steps) ** 2);
  });
});

describe('refusals', () => {
  test.each([
    ['recurrent', 'while/Less', /inside a loop.*While node '.*\/while'/],
    [
      'recurrent',
      'StatefulPartitionedCall_3/StatefulPartitionedCall/while/cond/while/Less',
      /loop/,
    ],
    ['conditional', 'cond/mul:0', /'cond\/mul:0' is inside a branch.*If node/],
    ['switch', 'switch_case/indexed_case/Gather', /inside a branch.*Case node/],
  ])('%s: %s', async (signature, name, reason) => {
    using model = await load('../training/fine_tuning_model');
    expect(() => fetch(model, {}, name, signature)).toThrow(invalid(reason));
  });

  test('a first-generation loop gives only what enters and leaves it', async () => {
    using model = await load('../graphs/collatz_v1.pb');
    const { inputs } = model.signatures.serving_default;
    const feeds = Object.fromEntries(Object.keys(inputs).map((name) => [name, 6]));
    for (const name of ['while/Merge', 'while/NotEqual/y', 'while/add', 'while_1/while/Exit']) {
      expect(() => fetch(model, feeds, name)).toThrow(invalid(`'${name}:0' is inside a loop`));
    }
    expect(fetch(model, feeds, 'while/Enter').item()).toBe(6);
    expect(fetch(model, feeds, 'while/Exit_1').item()).toBe(8);
    const outputs = ['while/Enter', 'while/Enter_1', 'while/Exit_1'];
    const together = model.run(feeds, { outputs, timeoutInMs: 5000 });
    expect(outputs.map((name) => together[name].item())).toEqual([6, 0, 8]);
  });

  test.each([
    ['second/sqare', "like it: 'second/square'"],
    ['Parts', "like it: 'first/parts', 'second/parts'"],
    ['first/parts:2', 'that Unpack node has 2 outputs'],
    ['x:1', 'that Placeholder node has 1 output'],
    ['zzz', /its outputs are 'second:0'$/],
  ])('%s', async (name, message) => {
    using model = await twice();
    expect(() => fetch(model, { x: [2, 3] }, name)).toThrow(invalid(message));
  });
});

test.each<[string, () => tl.FileSource]>([
  ['SavedModel', () => join(MODELS, 'linear')],
  ['frozen', () => join(MODELS, '../graphs/embedding_classifier.pb')],
  ['TensorFlow.js', graphModelFiles],
  ['Keras', () => join(MODELS, '../../../examples/strokes.keras')],
  ['TFLite', () => tfliteFiles().get('classifier (float32)')],
  ['quantized TFLite', () => tfliteFiles().get('classifier (int8)')],
])('every step in the profile of a %s model can be fetched', async (_, source) => {
  using model = await tl.loadModel(source());
  const inputs = Object.entries(model.signatures.serving_default.inputs).map(
    ([key, { dtype, shape }]) =>
      [key, tl.ones(shape?.map((size) => size ?? 1) ?? [1], { dtype })] as const,
  );
  const feeds = new Map(inputs);
  const outputs = [...new Set(await stepsOf(() => model.run(feeds)))];
  expect(outputs.length).toBeGreaterThan(0);
  expect(Object.keys(model.run(feeds, { outputs }))).toEqual(outputs);
});
