// Looking into the functions that a node calls.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { fixtureBytes } from '../support/fixtures.js';

beforeAll(() => tl.init());

const collatz = () => tl.Graph.fromGraphDef(fixtureBytes('graphs/collatz_v2.pb'));
const types = (graph: tl.Graph) => graph.operations.map((node) => node.type);

test('a loop has a body and a condition, and the branches are inside the body', () => {
  using graph = collatz();
  const loop = graph.operation('while');
  const [body, condition] = tl.functionBodies(loop);
  expect([body.attr, condition.attr]).toEqual(['body', 'cond']);
  expect(body.name).toBe((loop.attr('body') as { name: string }).name);
  expect(body.inputs.map((input) => input.op.type)).toEqual(loop.inputs.map(() => 'Placeholder'));
  expect(condition.outputs.map((output) => output.dtype)).toEqual(['bool']);

  const choice = body.graph.operations.find((node) => node.type === 'StatelessIf')!;
  const [odd, even] = tl.functionBodies(choice);
  expect(types(odd.graph)).toContain('Mul');
  expect(types(even.graph)).toContain('FloorDiv');
});

test('a body runs by itself, even after the graph around it is disposed', () => {
  const graph = collatz();
  const [{ graph: body, inputs, outputs }] = tl.functionBodies(graph.operation('while'));
  graph.dispose();
  using session = new tl.Session(body);
  const feeds = new Map(inputs.map((input, index) => [input, [0, -1, 7, 3][index]]));
  expect(session.run(outputs.slice(2), feeds).map((value) => value.array())).toEqual([22, 4]);
});

test('a body is a copy', () => {
  using graph = collatz();
  const [first] = tl.functionBodies(graph.operation('while'));
  const before = types(first.graph);
  first.graph.asDefault(() => tl.square(first.inputs[0]));
  first.graph.dispose();
  expect(types(tl.functionBodies(graph.operation('while'))[0].graph)).toEqual(before);
});

test('other nodes call nothing, and other values are refused', () => {
  using graph = collatz();
  expect(tl.functionBodies(graph.operation('start'))).toEqual([]);
  expect(() => tl.functionBodies(graph.tensor('start') as never)).toThrow(/needs an Operation/);
});

test('a function that the library lacks is an error', () => {
  using graph = tl.Graph.fromGraphDef(`node { name: "call" op: "PartitionedCall"
    attr { key: "Tin" value { list {} } } attr { key: "Tout" value { list {} } }
    attr { key: "f" value { func { name: "absent" } } } }`);
  expect(() => tl.functionBodies(graph.operation('call'))).toThrow(/no function named 'absent'/);
});
