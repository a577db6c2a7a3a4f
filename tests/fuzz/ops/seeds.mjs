// The calls that the tests compare with TensorFlow's answers, as graphs of constants and ops.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

import * as tl from 'tensorloom';

import { PROGRAMS } from './seed-programs.mjs';

function readCases(name) {
  const bytes = readFileSync(new URL(`../../fixtures/${name}`, import.meta.url));
  const text = String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes);
  return text.trim().split('\n').map(JSON.parse);
}

/** The fixtures give a tensor by its bytes, by its values, or by its shape alone. */
function toTensor(input) {
  if (input instanceof tl.Tensor) return input;
  if (Array.isArray(input)) return input.map(toTensor);
  const { dtype, shape, values, data } = input;
  if (data !== undefined) return tl.Tensor.fromBytes(Buffer.from(data, 'base64'), { dtype, shape });
  return values === undefined ? tl.ones(shape) : tl.tensor(values, { dtype, shape });
}

function byName(op, inputs) {
  if (!Array.isArray(inputs)) return Object.entries(inputs);
  const args = tl.opDef(op).inputArg;
  if (args[0]?.numberAttr) return [[args[0].name, inputs]];
  return args.map(({ name }, i) => [name, inputs[i]]);
}

/** The calls of the ops that only gradients use, with the inputs that they get there. */
function gradientCalls(graph, y) {
  const xs = y.op.inputs.filter(({ dtype }) => dtype === 'float32');
  if (y.dtype !== 'float32' || xs.length === 0) return [];
  graph.asDefault(() => tl.gradients([y], xs));
  const session = new tl.Session(graph);
  const calls = graph.operations
    .filter((node) => node !== y.op && /Grad|Backprop/.test(node.type))
    .map(({ type, inputs, nodeDef }) => ({
      op: type,
      inputs: session.run([...inputs]),
      attrs: nodeDef.attr,
    }));
  session.dispose();
  return calls;
}

function addSeeds(seeds, { op, inputs, attrs }, followsGradients) {
  const graph = new tl.Graph();
  try {
    const tensors = byName(op, inputs).map(([name, input]) => [name, toTensor(input)]);
    graph.asDefault(() => tl.rawOps[op]({ ...Object.fromEntries(tensors), ...attrs }));
    seeds.push(graph.toGraphDef());
    const [y] = graph.operations.at(-1).outputs;
    if (followsGradients && y)
      for (const call of gradientCalls(graph, y)) addSeeds(seeds, call, false);
  } catch (error) {
    if (!(error instanceof tl.OpError)) throw error;
  } finally {
    graph.dispose();
  }
}

export default async function makeSeeds() {
  await tl.init();
  const seeds = readCases('graph-cases.jsonl.gz').map(({ graph }) => Buffer.from(graph, 'base64'));
  for (const file of ['array-ops.jsonl', 'network-ops.jsonl', 'math-cases.jsonl.gz']) {
    for (const call of readCases(file)) tl.tidy(() => addSeeds(seeds, call, true));
  }
  for (const { op, args } of readCases('training/random-ops.jsonl')) {
    tl.tidy(() => addSeeds(seeds, { op, inputs: {}, attrs: args }, false));
  }
  for (const program of PROGRAMS) {
    const graph = new tl.Graph();
    graph.asDefault(program);
    seeds.push(graph.toGraphDef());
    graph.dispose();
  }
  return seeds;
}
