// Plans for the shapes of the feeds, and the generic plan behind them.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { expectClose, opsOf } from '../support/plans.js';
import { Dice } from '../support/random-graph.js';

beforeAll(() => tl.init());

const dice = new Dice(1);
const shapeOf = (input: tl.Operand) => tl.rawOps.Shape({ input });

/** A dense layer on the last axis, spelt as `tensordot` spells it, then split into two heads. */
function project(x: tl.Tensor, w: tl.Operand): tl.Tensor {
  const leading = tl.gather(shapeOf(x), [0, 1]);
  const rows = tl.reshape(x, tl.stack([tl.reduceProd(leading), -1]));
  const y = tl.matmul(rows, w);
  const half = tl.cast(tl.div(tl.cast(shapeOf(y).slice('1:'), 'float32'), 2), 'int32');
  const heads = tl.reshape(y, tl.concat([leading, [2], half], 0));
  return tl.reshape(heads, tl.stack([-1, shapeOf(heads).slice('-1')]));
}

function projection() {
  const w = tl.variable(dice.tensor([4, 6]));
  const graph = new tl.Graph();
  const y = graph.asDefault(() =>
    project(tl.placeholder('float32', { shape: [null, null, 4], name: 'x' }), w),
  );
  const session = new tl.Session(graph);
  const run = (length: number) => {
    const x = dice.tensor([2, length, 4]);
    return [session.run(y, { x }), x];
  };
  const measures = async (length: number) => (await opsOf(() => run(length))).includes('Shape');
  return { w, run, measures };
}

test('a plan has no shape arithmetic, on the feeds or on what variables make of them', async () => {
  const { run } = projection();
  for (const length of [3, 5]) {
    run(length);
    expect(new Set(await opsOf(() => run(length)))).toEqual(new Set(['MatMul', 'Reshape']));
  }
});

test('any number of shapes give right results from a bounded number of plans', () => {
  const { w, run } = projection();
  const heapAfter = (from: number, to: number) => {
    for (let length = from; length < to; length++) {
      tl.tidy(() => {
        const [y, x] = run(length);
        expectClose(y, project(x, w));
      });
    }
    return tl.memory({ heap: true }).heapBytes!;
  };
  const settled = heapAfter(1, 100);
  expect(heapAfter(100, 400) - settled).toBeLessThan(50_000);
});

test('a shape that becomes common takes the plan of one that is not', async () => {
  const { run, measures } = projection();
  for (let length = 1; length <= 40; length++) run(length);
  expect(await measures(50)).toBe(true);
  for (let i = 0; i < 30; i++) run(50);
  expect(await measures(50)).toBe(false);
});

test('shapes that take turns do not displace one another', async () => {
  const { run, measures } = projection();
  for (let round = 0; round < 100; round++) {
    for (let length = 1; length <= 24; length++) tl.tidy(() => void run(length));
  }
  expect([await measures(1), await measures(16), await measures(17)]).toEqual([false, false, true]);
});

test('a feed that does not fit fails at the node at fault, though only its shape is used', () => {
  using graph = new tl.Graph();
  const y = graph.asDefault(() =>
    shapeOf(
      tl.matmul(tl.placeholder('float32', { name: 'x' }), tl.ones([2, 3]), { name: 'product' }),
    ),
  );
  using session = new tl.Session(graph);
  expect(session.run(y, { x: [[1, 2]] }).array()).toEqual([1, 3]);
  expect(() => session.run(y, { x: [[1, 2, 3]] })).toThrow(invalid(/node 'product'/));
});

test.each(['resource', 'reference'])('a %s variable may leave the shape it declares', (kind) => {
  using graph = new tl.Graph();
  const { assign, size, sizeAfter } = graph.asDefault(() => {
    const value = tl.placeholder('float32', { name: 'value' });
    const declared = { dtype: 'float32', shape: [2] } as const;
    const resource = kind === 'resource' ? tl.rawOps.VarHandleOp(declared) : undefined;
    const ref = resource ? undefined : tl.rawOps.VariableV2(declared);
    const assign = resource
      ? tl.rawOps.AssignVariableOp({ resource, value })
      : tl.rawOps.Assign({ ref: ref!, value, validate_shape: false }).op;
    const measure = () =>
      tl.rawOps.Size({
        input: tl.exp(resource ? tl.rawOps.ReadVariableOp({ resource, dtype: 'float32' }) : ref!),
      });
    return { assign, size: measure(), sizeAfter: tl.controlDependencies([assign], measure) };
  });
  using session = new tl.Session(graph);
  for (const length of [2, 5, 2, 3]) {
    session.run(assign, { value: tl.zeros([length]) });
    expect(session.run(size).array()).toBe(length);
  }
  for (const length of [2, 2, 7, 2]) {
    expect(session.run(sizeAfter, { value: tl.zeros([length]) }).array()).toBe(length);
  }
});

test('a variable that has no value cannot be measured, though it declares its shape', () => {
  using graph = new tl.Graph();
  const y = graph.asDefault(() => {
    const resource = tl.rawOps.VarHandleOp({ dtype: 'float32', shape: [2] });
    return shapeOf(tl.rawOps.ReadVariableOp({ resource, dtype: 'float32' }));
  });
  using session = new tl.Session(graph);
  expect(() => session.run(y)).toThrow('is used before it is initialized');
});

test('an assertion on shapes costs nothing when it holds, and still fails when it does not', async () => {
  using graph = new tl.Graph();
  const y = graph.asDefault(() => {
    const x = tl.placeholder('float32', { name: 'x' });
    const condition = tl.less(tl.rawOps.Size({ input: x }), 3);
    const check = tl.rawOps.Assert({ condition, data: [tl.constant('too long')] });
    return tl.controlDependencies([check], () => tl.exp(x));
  });
  using session = new tl.Session(graph);
  expect(await opsOf(() => session.run(y, { x: [1, 2] }))).toEqual(['Exp']);
  expect(() => session.run(y, { x: [1, 2, 3] })).toThrow(invalid('too long'));
});
