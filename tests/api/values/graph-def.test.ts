// Importing and exporting GraphDefs.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { fixtureBytes, fixtureText } from '../support/fixtures.js';

beforeAll(() => tl.init());

const BINARY = fixtureBytes('graphs/embedding_classifier.pb');
const TEXT = fixtureText('graphs/embedding_classifier.pbtxt');
const FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }';
const X = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }';
const node = (name: string, op: string, input: string, rest = FLOAT) =>
  `node { name: "${name}" op: "${op}" input: "${input}" ${rest} }`;

test.each([
  ['binary', () => BINARY],
  ['text', () => TEXT],
  ['our binary export', () => tl.Graph.fromGraphDef(TEXT).toGraphDef()],
  ['our text export', () => String(tl.Graph.fromGraphDef(BINARY))],
])("a graph read from %s gives TensorFlow's answers", (_, source) => {
  const { feeds, outputs } = JSON.parse(fixtureText('graphs/embedding_classifier.json'));
  using graph = tl.Graph.fromGraphDef(source());
  using session = new tl.Session(graph);
  expect(graph.tensor('logits:0').shape).toEqual([null, 3]);
  for (const [name, rows] of Object.entries<number[][]>(outputs)) {
    const expected = rows.flat().map((value) => expect.closeTo(value, 5));
    expect([...session.run(name, feeds).data()]).toEqual(expected);
  }
});

test("each node prints as it does in TensorFlow's text", () => {
  const { operations } = tl.Graph.fromGraphDef(BINARY);
  expect(operations.length).toBeGreaterThan(10);
  for (const op of operations) expect(TEXT).toContain(String(op).replace(/^(?=.)/gm, '  '));
});

test('nodes may come in any order, and the graph can then grow', () => {
  const graph = tl.Graph.fromGraphDef(node('Square', 'Square', 'x') + X);
  const y = graph.asDefault(() => tl.square(graph.tensor('Square:0')));
  expect(y.name).toBe('Square_1:0');
  expect(new tl.Session(graph).run(y, { x: 2 }).array()).toBe(16);
});

test('an op that we lack is refused only by a run that needs it', () => {
  const graph = tl.Graph.fromGraphDef(X + node('odd', 'NoSuchOp', 'x') + node('y', 'Neg', 'x'));
  const session = new tl.Session(graph);
  expect(session.run('y:0', { x: 2 }).array()).toBe(-2);
  expect(() => session.run('odd', { x: 2 })).toThrow(refusal('UNIMPLEMENTED', 'NoSuchOp'));
  expect(String(graph)).toContain('NoSuchOp');
});

test.each([
  ['a repeated name', X + X, "'x'"],
  ['a missing input', node('y', 'Neg', 'absent'), 'absent'],
  ['a missing output', X + node('y', 'Neg', 'x:1'), 'x'],
  ['a missing control input', X + node('y', 'Neg', 'x', `input: "^absent" ${FLOAT}`), 'absent'],
  ['a cycle', node('a', 'Neg', 'b') + node('b', 'Neg', 'a'), 'cycle'],
  ['too few inputs', X + node('y', 'AddV2', 'x'), 'AddV2'],
  ['a wrong type', X + node('y', 'Neg', 'x', FLOAT.replace('FLOAT', 'INT32')), 'int32'],
  ['a version from the future', 'versions { min_consumer: 99999 }', '99999'],
  ['broken text', 'node { name: ', 'GraphDef'],
])('a graph with %s is refused', (_, text, cause) => {
  expect(() => tl.Graph.fromGraphDef(text)).toThrow(invalid(cause));
});

test('a damaged file is imported or refused, and never traps', () => {
  let refusals = 0;
  for (let at = 0; at < BINARY.length; at++) {
    const damaged = Uint8Array.from(BINARY);
    damaged[at] ^= 1 << (at % 8);
    try {
      using graph = tl.Graph.fromGraphDef(damaged);
      using session = new tl.Session(graph);
      session.run('probabilities:0', { ids: [1] }).dispose();
    } catch (error) {
      expect(error, `byte ${at}`).toBeInstanceOf(tl.OpError);
      refusals++;
    }
  }
  expect(refusals).toBeGreaterThan(BINARY.length / 4);
});
