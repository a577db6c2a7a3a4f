// Files that are malformed or endless are refused. The fuzzers in tests/fuzz look for more.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { fixtureBytes } from '../support/fixtures.js';

const load = (text: string, options?: tl.LoadModelOptions) =>
  tl.loadModel(new TextEncoder().encode(text), options);

const attr = (key: string, value: string) => `attr { key: "${key}" value { ${value} } }`;

/** The fields of a node that passes the variable `v` to a function, and gets a float. */
const callOf = (callee: string, types = attr('Tin', 'list { type: DT_RESOURCE }')) =>
  `name: "call" op: "StatefulPartitionedCall" input: "v" ${types}
   ${attr('Tout', 'list { type: DT_FLOAT }')} ${attr('f', `func { name: "${callee}" }`)}`;

const functionOf = (name: string, node: string, output = 'out') => `function {
  signature { name: "${name}" input_arg { name: "v" type: DT_RESOURCE } output_arg { name: "${output}" type: DT_FLOAT } }
  node_def { ${node} } ret { key: "out" value: "call:output:0" } }`;

async function modelCalling(functions: string): Promise<tl.Model> {
  const model = await load(`
    node { name: "v" op: "VarHandleOp" ${attr('dtype', 'type: DT_FLOAT')} ${attr('shape', 'shape {}')} }
    node { ${callOf('f0')} } library { ${functions} }`);
  model.variables[0].assign(1);
  return model;
}

beforeAll(() => tl.init());

test.each([
  ['no types', callOf('f0', ''), "attribute 'Tin'"],
  ['types of the wrong kind', callOf('f0', attr('Tin', 'i: 1')), "attribute 'Tin'"],
  ['too few types', callOf('f0', attr('Tin', 'list {}')), 'as many inputs'],
  ['no index type', 'name: "call" op: "ResourceGather" input: "v" input: "v"', "'Tindices'"],
])('freezing refuses a function whose node has %s', async (_, node, message) => {
  const model = await modelCalling(functionOf('f0', node));
  expect(() => tl.freeze(model)).toThrow(invalid(message));
});

test('freezing passes over a function with no signature, and a result with no value', async () => {
  const model = await modelCalling(`function {} ${functionOf('f0', callOf('f0'), 'constructor')}`);
  expect(String(tl.Graph.fromGraphDef(tl.freeze(model)))).toContain('f0_frozen');
});

test('freezing goes through calls that nest deeper than the stack', async () => {
  const chain = Array.from({ length: 5000 }, (_, i) => functionOf(`f${i}`, callOf(`f${i + 1}`)));
  const frozen = tl.freeze(await modelCalling(chain.join('\n')));
  expect(Buffer.from(frozen).includes('f4999_frozen')).toBe(true);
});

test('a signal ends a load whose init op never does', async () => {
  const graph = tl.Graph.fromGraphDef(fixtureBytes('graphs/collatz_v2.pb'));
  // From 0, the sequence never reaches 1.
  const zero = `op: "Const" ${attr('value', 'tensor { dtype: DT_INT32 tensor_shape {} }')}`;
  const text = `${String(graph).replace('op: "Placeholder"', zero)}
    node { name: "init_all_tables" op: "NoOp" input: "^steps" }`;
  await expect(load(text, { signal: AbortSignal.timeout(500) })).rejects.toThrow(
    refusal('CANCELLED'),
  );
});
