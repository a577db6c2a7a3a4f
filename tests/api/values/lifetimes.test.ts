// Long use leaks nothing, and no order of calls and disposals reaches another object's data.

import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { fixtureBytes, fixtureText } from '../support/fixtures.js';
import { filesOf, MODELS } from '../support/models.js';

const disposed = refusal('FAILED_PRECONDITION', 'disposed');

beforeAll(() => tl.init());

/** After a warm-up for caches, so many more calls must leave under a byte each on the heap. */
async function expectNoLeak(calls: number, call: (i: number) => unknown): Promise<void> {
  const heapAfter = async (count: number) => {
    for (let i = 0; i < count; i++) {
      const result = call(i);
      if (result instanceof Promise) await result;
    }
    return tl.memory({ heap: true });
  };
  const before = await heapAfter(100);
  const after = await heapAfter(calls);
  expect(after.numTensors).toBe(before.numTensors);
  expect(after.heapBytes! - before.heapBytes!).toBeLessThan(calls);
}

function squareSession() {
  const graph = new tl.Graph();
  const y = graph.asDefault(() => tl.square(tl.placeholder('float32', { name: 'x' })));
  return { graph, y, session: new tl.Session(graph) };
}

describe('nothing leaks over', () => {
  test('a million eager ops', async () => {
    using x = tl.tensor([
      [1, 2],
      [3, 4],
    ]);
    await expectNoLeak(250_000, (i) =>
      tl.tidy(() => void tl.reduceSum(tl.gather(tl.matmul(x, tl.add(x, i)), [1]))),
    );
  });

  test('1,000 loads of a model with variables, tables and assets', async () => {
    const files = filesOf('sentence_encoder');
    await expectNoLeak(1000, async () => (await tl.loadModel(files)).dispose());
  });

  test('1,000 traces', async () => {
    using v = tl.variable([1, 2]);
    await expectNoLeak(1000, () => {
      using traced = tl.trace(() => tl.valueAndGrads(() => tl.reduceSum(tl.gather(v, [1])), [v]));
      tl.dispose(traced());
    });
  });

  test('10,000 failed calls', async () => {
    const { graph, y, session } = squareSession();
    using x = tl.tensor([1, 2]);
    using v = tl.variable([1, 2]);
    using model = await tl.loadModel(join(MODELS, 'linear'));
    const failures = [
      () => tl.gather(x, [2]),
      () => tl.matmul(x, [1, 2, 3]),
      () => tl.tensor([[1], [2, 3]]),
      () => tl.Graph.fromGraphDef(fixtureBytes('graphs/collatz_v2.pb').subarray(0, 999)),
      () => tl.Graph.fromGraphDef('node { name: "a" op: "Square" input: "missing" }'),
      () => session.run(y),
      () => session.run(y, { x: ['a'] }),
      () => graph.asDefault(() => tl.rawOps.Square({ x: y, T: 'string' })),
      () => model.run({ nothing: 1 }),
      () => tl.valueAndGrads(() => tl.gather(tl.square(v), [9]), [v]),
    ];
    await expectNoLeak(10_000, (i) => expect(failures[i % failures.length]).toThrow(tl.OpError));
  });
});

test('what has been disposed is refused, though its place has been taken', () => {
  const { graph, y, session } = squareSession();
  const [op, tensor, variable] = [y.op, tl.tensor([1]), tl.variable([1])];
  for (const each of [session, graph, tensor, variable]) each.dispose();
  const successors = [squareSession().session, tl.tensor([2]), tl.variable([2])];
  const uses = [
    () => tensor.array(),
    () => tl.square(tensor),
    () => variable.array(),
    () => variable.assign([3]),
    () => session.run(y, { x: 1 }),
    () => graph.operations,
    () => graph.toGraphDef(),
    () => op.inputs,
    () => op.nodeDef,
    () => y.consumers(),
    () => new tl.Session(graph),
    () => graph.asDefault(() => tl.square(y)),
  ];
  for (const use of uses) expect(use, String(use)).toThrow(disposed);
  for (const each of successors) each.dispose();
});

test('overlapping runs each get their own answer', async () => {
  using session = new tl.Session(tl.Graph.fromGraphDef(fixtureBytes('graphs/collatz_v2.pb')));
  const answers: number[][] = JSON.parse(fixtureText('graphs/collatz.json')).v2;
  const endless = [1, 2].map(() =>
    session.runAsync('steps:0', { start: 0 }, { timeoutInMs: 100 }).catch(({ code }) => code),
  );
  const results = await Promise.all(
    answers.map(([start]) => session.runAsync('steps:0', { start })),
  );
  expect(results.map((result) => result.array())).toEqual(answers.map(([, steps]) => steps));
  expect(await Promise.all(endless)).toEqual(['DEADLINE_EXCEEDED', 'DEADLINE_EXCEEDED']);
});

describe('an op written in JavaScript', () => {
  let inside = () => {};
  let callOut: ReturnType<typeof tl.registerOp>;

  beforeAll(() => {
    const opDef = tl.OpDef.newBuilder()
      .setName('CallOut')
      .addInputArg('x: float32')
      .addOutputArg('y: float32');
    callOut = tl.registerOp(opDef.build(), {
      kernel([x]) {
        inside();
        return tl.add(x, 1);
      },
    });
  });

  function setUp() {
    const { graph, y, session } = squareSession();
    return {
      graph,
      y,
      session,
      z: graph.asDefault(() => tl.negative(callOut({ x: y }) as tl.Tensor)),
    };
  }

  test('may run the session that called it, and grow its graph and the memory', () => {
    const { graph, y, session, z } = setUp();
    inside = () => {
      tl.zeros([2 ** 24]).dispose();
      const longer = graph.asDefault(() =>
        Array.from({ length: 1000 }).reduce<tl.Tensor>((sum) => tl.add(sum, 1), y),
      );
      expect(session.run(longer, { x: 5 }).array()).toBe(1025);
    };
    expect(session.run(z, { x: 3 }).array()).toBe(-10);
  });

  test('may dispose of the session and the graph that called it', () => {
    const { graph, session, z } = setUp();
    inside = () => [session, graph].forEach((each) => each.dispose());
    expect(session.run(z, { x: 3 }).array()).toBe(-10);
  });

  test('may throw anything', async () => {
    const { session, z } = setUp();
    inside = () => {
      throw null;
    };
    await expect(session.runAsync(z, { x: 3 })).rejects.toThrow(refusal('UNKNOWN', 'CallOut'));
    inside = () => {};
    expect(session.run(z, { x: 3 }).array()).toBe(-10);
  });
});
