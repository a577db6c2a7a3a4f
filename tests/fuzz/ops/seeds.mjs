// The calls that the tests compare with TensorFlow's answers, each as a graph of constants and one op.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

import * as tl from 'tensorloom';

function readCases(name) {
  const bytes = readFileSync(new URL(`../../fixtures/${name}`, import.meta.url));
  const text = String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes);
  return text.trim().split('\n').map(JSON.parse);
}

/** The fixtures give a tensor by its bytes, by its values, or by its shape alone. */
function toTensor(input) {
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

function toGraphDef({ op, inputs, attrs }) {
  const graph = new tl.Graph();
  try {
    const tensors = byName(op, inputs).map(([name, input]) => [name, toTensor(input)]);
    graph.asDefault(() => tl.rawOps[op]({ ...Object.fromEntries(tensors), ...attrs }));
    return graph.toGraphDef();
  } catch (error) {
    if (error instanceof tl.OpError) return undefined;
    throw error;
  } finally {
    graph.dispose();
  }
}

export default async function makeSeeds() {
  await tl.init();
  const files = ['array-ops.jsonl', 'network-ops.jsonl', 'math-cases.jsonl.gz'];
  return files.flatMap(readCases).flatMap((call) => tl.tidy(() => toGraphDef(call)) ?? []);
}
