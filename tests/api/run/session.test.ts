// Running graphs: feeds, fetches, pruning, control flow and reuse of buffers.

import * as tl from 'tensorloom';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { fixtureBytes, fixtureText } from '../support/fixtures.js';

beforeAll(() => tl.init());

let graph: tl.Graph;
let session: tl.Session;
let x: tl.Tensor;
let y: tl.Tensor;

// y = (x + one)²
beforeEach(() => {
  graph = new tl.Graph();
  session = new tl.Session(graph);
  graph.asDefault(() => {
    x = tl.placeholder('float32', { shape: [null], name: 'x' });
    const one = tl.constant(1, { dtype: 'float32', name: 'one' });
    y = tl.square(tl.add(x, one, { name: 'sum' }), { name: 'y' });
  });
});

describe('fetches', () => {
  test('are tensors, names or operations, alone or in an array', () => {
    const feeds = { 'x:0': [1, 2] };
    expect(session.run(y, feeds).array()).toEqual([4, 9]);
    const results = session.run(['sum:0', y.op, 'y', x, y], feeds);
    const values = results.map((each) => each && each.array());
    expect(values).toEqual([[2, 3], null, [4, 9], [1, 2], [4, 9]]);
    expect(session.run([])).toEqual([]);
  });

  test('run only the nodes that they need, control inputs included', () => {
    const [free, guarded] = graph.asDefault(() => {
      const failing = tl.gather(x, [5], { name: 'failing' });
      return [tl.identity(y), tl.controlDependencies([failing], () => tl.identity(y))];
    });
    expect(session.run('one:0').array()).toBe(1);
    expect(() => session.run(guarded, { x: [1] })).toThrow(invalid(/5 is not in.*failing/));
    expect(session.run(free, { x: [1] }).array()).toEqual([4]);
  });

  test('must be in the graph', () => {
    const foreign = new tl.Graph().asDefault(() => tl.constant(1));
    expect(() => session.run(foreign)).toThrow(invalid('another graph'));
    expect(() => session.run(tl.tensor(1))).toThrow(invalid('eager tensor'));
    expect(() => session.run('z:0')).toThrow(refusal('NOT_FOUND', 'z'));
  });
});

describe('feeds', () => {
  test('replace any tensor, and each set has its own plan', () => {
    for (let round = 0; round < 2; round++) {
      expect(session.run(y, { x: [1] }).array()).toEqual([4]);
      expect(session.run(y, { sum: [3] }).array()).toEqual([9]);
      expect(session.run(y, { x: [1], one: 4 }).array()).toEqual([25]);
      expect(session.run(y, new Map([[y, tl.tensor([7])]])).array()).toEqual([7]);
    }
  });

  test('are checked', () => {
    expect(() => session.run(y)).toThrow(invalid("'x'"));
    expect(() => session.run(y, { x: [[1]] })).toThrow(invalid(/x.*\[1, ?1\]|\[1, ?1\].*x/));
    expect(() => session.run(y, { x: tl.constant([1]) })).toThrow(invalid('int32'));
    expect(() => session.run(y, { x: ['a'] })).toThrow(invalid('x:0'));
    expect(() => session.run(y, { x: [1], 'x:0': [2] })).toThrow(invalid('x:0'));
    expect(() => session.run(y, { x: y })).toThrow(invalid('symbolic'));
  });

  test('are never overwritten', () => {
    const fed = tl.tensor([1, 2]);
    session.run(y, { x: fed });
    expect(fed.array()).toEqual([1, 2]);
  });
});

test('a chain of slice updates copies its input once, then works in place', () => {
  const updated = graph.asDefault(() => [1, 2, 3].reduce((v, i) => v.withSlice(`${i}`, i), x));
  using fed = tl.zeros([2 ** 22]);
  const before = tl.memory().numBytes;
  using result = session.run(updated, { x: fed });
  expect(result.slice(':5').array()).toEqual([0, 1, 2, 3, 0]);
  expect(fed.slice(':5').array()).toEqual([0, 0, 0, 0, 0]);
  expect(tl.memory().peakBytes - before).toBeLessThan(1.1 * 2 ** 24);
});

test('a disposed session and an unknown device are refused', () => {
  session.dispose();
  session.dispose();
  expect(() => session.run('one:0')).toThrow(refusal('FAILED_PRECONDITION', 'disposed'));
  expect(() => new tl.Session(graph, { device: 'tpu' as tl.Device })).toThrow(invalid('tpu'));
});

test('Switch runs only the branch that is taken', () => {
  const [chosen, dead] = graph.asDefault(() => {
    const pred = tl.placeholder('bool', { name: 'pred' });
    const { output_false, output_true } = tl.rawOps.Switch({ data: x, pred });
    const inputs = [tl.gather(output_false, [5]), tl.square(output_true)];
    return [tl.rawOps.Merge({ inputs }).output, output_false];
  });
  expect(session.run(chosen, { x: [3], pred: true }).array()).toEqual([9]);
  expect(() => session.run(chosen, { x: [3], pred: false })).toThrow(invalid('5 is not in'));
  expect(() => session.run(dead, { x: [3], pred: true })).toThrow(invalid('Switch'));
});

describe.each([
  ['v1', 'Enter'],
  ['v2', 'StatelessWhile'],
])('control flow %s', (generation, typicalOp) => {
  const load = () => tl.Graph.fromGraphDef(fixtureBytes(`graphs/collatz_${generation}.pb`));
  const answers: number[][] = JSON.parse(fixtureText('graphs/collatz.json'))[generation];

  test.each([true, false])("gives TensorFlow's answers, with optimize %s", (optimize) => {
    expect(load().operations.map((op) => op.type)).toContain(typicalOp);
    for (const each of [load(), tl.Graph.fromGraphDef(String(load()))]) {
      using loops = new tl.Session(each, { optimize });
      for (const [start, ...expected] of answers) {
        const results = loops.run(['steps:0', 'total:0'], { start });
        expect(results.map((result) => result.array())).toEqual(expected);
      }
    }
  });

  test('an endless runAsync lets other runs through, and ends with its session', async () => {
    const loops = new tl.Session(load());
    // Zero is even, and stays zero.
    const endless = loops.runAsync('steps:0', { start: 0 });
    const [start, steps] = answers.at(-1)!;
    expect((await loops.runAsync('steps:0', { start })).array()).toBe(steps);
    setTimeout(() => loops.dispose());
    await expect(endless).rejects.toThrow(refusal('CANCELLED'));
  });
});

test('runAsync holds its own feeds, and rejects instead of throwing', async () => {
  const fed = tl.tensor([1, 2]);
  const pending = session.runAsync([y], { x: fed });
  fed.dispose();
  expect((await pending)[0].array()).toEqual([4, 9]);
  await expect(session.runAsync(y)).rejects.toThrow(invalid("'x'"));
});
