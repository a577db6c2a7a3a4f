// rawOps, registerOp, and the effect that each field of an OpDef has.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';

beforeAll(() => tl.init());

const unary = (name: string) =>
  tl.OpDef.newBuilder().setName(name).addInputArg('x: float32').addOutputArg('y: float32');
const identity: tl.OpImplementation = { kernel: ([x]) => x };

describe('rawOps', () => {
  test('has a function for each op in the registry', () => {
    expect(Object.keys(tl.rawOps)).toEqual(tl.listOps());
    expect(tl.listOps()).toContain('TensorStridedSliceUpdate');
    expect(tl.rawOps.NoSuchOp).toBeUndefined();
    expect(tl.opDef('Gather').inputArg.map((arg) => arg.name)).toEqual(['params', 'indices']);
    expect(() => tl.opDef('NoSuchOp')).toThrow(refusal('NOT_FOUND', 'NoSuchOp'));
  });

  test('takes and gives lists, and names several outputs', () => {
    const [a, b] = tl.rawOps.Split({ split_dim: 0, value: [1, 2, 3, 4], num_split: 2 });
    expect(tl.rawOps.ConcatV2({ values: [b, a], axis: 0 }).array()).toEqual([3, 4, 1, 2]);
    const { y, idx } = tl.rawOps.Unique({ x: [7, 7, 8], out_idx: 'int64' });
    expect(y.array()).toEqual([7, 8]);
    expect(idx.array()).toEqual([0n, 0n, 1n]);
  });

  test('broadcasts the value of a slice update', () => {
    const args = { input: [1, 2, 3], begin: [0], end: [2], strides: [1], value: 9 };
    expect(tl.rawOps.TensorStridedSliceUpdate(args).array()).toEqual([9, 9, 3]);
  });

  test.each<[string, object, string]>([
    ['Gather', { params: [1] }, "Input 'indices' of Gather is missing"],
    ['Gather', { params: [1], indices: 0, axis: 0 }, "no argument 'axis'"],
    ['Gather', { params: [1], indices: 0, validate_indices: 'yes' }, 'validate_indices'],
    ['Cast', { x: 1 }, 'DstT'],
  ])('%s refuses %j', (op, args, message) => {
    expect(() => tl.rawOps[op](args as never)).toThrow(invalid(message));
  });
});

describe('registerOp', () => {
  test('adds an op to both modes, and to imported graphs', () => {
    const twice = tl.registerOp(unary('Twice').build(), {
      kernel: ([x]) => tl.add(x, x),
      shape: ([x]) => [x],
    });
    expect((tl.rawOps.Twice({ x: [1, 2] }) as tl.Tensor).array()).toEqual([2, 4]);
    const graph = new tl.Graph();
    graph.asDefault(() => twice({ x: tl.placeholder('float32', { shape: [null], name: 'x' }) }));
    const imported = tl.Graph.fromGraphDef(graph.toGraphDef());
    expect(imported.tensor('Twice:0').shape).toEqual([null]);
    expect(new tl.Session(imported).run('Twice:0', { x: [3] }).array()).toEqual([6]);
  });

  test('refuses a name that is taken', () => {
    expect(() => tl.registerOp(unary('Square').build(), identity)).toThrow(
      refusal('ALREADY_EXISTS', 'Square'),
    );
  });

  test.each(['lower', 'Has Space', '9Lives', '_Internal', ''])('refuses the name %j', (name) => {
    expect(() => tl.registerOp(unary(name).build(), identity)).toThrow(invalid());
  });

  test('reports what the kernel throws as the cause, and frees what it made', () => {
    const cause = new RangeError('out of cheese');
    const op = tl.registerOp(unary('Throws').build(), {
      kernel([x]) {
        tl.square(x);
        throw cause;
      },
    });
    const before = tl.memory().numTensors;
    expect(() => op({ x: 1 })).toThrow(refusal('UNKNOWN', /out of cheese.*Throws/));
    expect(() => op({ x: 1 })).toThrow(expect.objectContaining({ cause }));
    expect(tl.memory().numTensors).toBe(before);
  });

  test.each<[string, tl.OpImplementation, string]>([
    ['WrongType', { kernel: () => tl.constant(1) }, 'int32'],
    ['WrongCount', { kernel: ([x]) => [x, x] }, '1 outputs'],
    ['WrongShape', { ...identity, shape: () => [[2]] }, '[2]'],
  ])('checks the result of %s', (name, implementation, message) => {
    const op = tl.registerOp(unary(name).build(), implementation);
    expect(() => op({ x: 1 })).toThrow(invalid(message));
  });

  test('stops endless recursion', () => {
    const op = tl.registerOp(unary('Endless').build(), { kernel: ([x]) => op({ x }) as tl.Tensor });
    expect(() => op({ x: 1 })).toThrow(refusal('RESOURCE_EXHAUSTED'));
  });
});

describe('attributes', () => {
  const kernel = vi.fn<tl.OpImplementation['kernel']>(([x]) => x);
  const pick = (args: object) => tl.rawOps.Pick({ xs: [1, 2], ...args }) as tl.Tensor;

  beforeAll(() => {
    const builder = tl.OpDef.newBuilder().setName('Pick');
    builder.addInputArg('xs: N * T').addOutputArg('y: T');
    builder.addAttr('N: int >= 2').addAttr('T: {float, int32}').addAttr('count: int >= 1 = 3');
    tl.registerOp(builder.addAttr("mode: {'first', 'any'} = 'any'").build(), { kernel });
  });

  test('are inferred or take their defaults, in both modes', () => {
    const expected = { N: 2, T: 'float32', count: 3, mode: 'any' };
    pick({});
    expect(kernel.mock.lastCall![1]).toEqual(expected);
    expect(new tl.Graph().asDefault(() => pick({})).op.nodeDef.attr).toEqual(expected);
  });

  test.each([
    [{ count: 0 }, 'count'],
    [{ mode: 'last' }, 'last'],
    [{ xs: [1] }, "'N'"],
    [{ xs: [true, false] }, 'bool'],
  ])('such as %j are refused, in both modes', (args, message) => {
    expect(() => pick(args)).toThrow(invalid(message));
    expect(() => new tl.Graph().asDefault(() => pick(args))).toThrow(invalid(message));
  });
});

test('an op is refused from the GraphDef version that deprecates it', () => {
  const def = unary('Old').setDeprecation({ version: 20, explanation: 'Use New' }).build();
  const old = tl.registerOp(def, identity);
  const run = (producer: number) => {
    const graph = tl.Graph.fromGraphDef(`
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "y" op: "Old" input: "x" }
      versions { producer: ${producer} }`);
    return new tl.Session(graph).run('y:0', { x: 5 }).array();
  };
  expect(run(19)).toBe(5);
  expect(() => run(20)).toThrow(refusal('UNIMPLEMENTED', /version 20.*Use New/));
  expect(() => old({ x: 5 })).toThrow(refusal('UNIMPLEMENTED', 'Use New'));
});

describe('the planner', () => {
  /** How often the kernel is called when a graph with both orders of two inputs is run twice. */
  function countCalls(builder: tl.OpDefBuilder, isFed: boolean): number {
    const kernel = vi.fn(identity.kernel);
    const op = tl.registerOp(builder.addInputArg('other: float32').build(), { kernel });
    const graph = new tl.Graph();
    const fetches = graph.asDefault(() => {
      const [a, b] = ['a', 'b'].map((name, i) => tl.constant(i + 0.5, { name }));
      return [op({ x: a, other: b }), op({ x: a, other: b }), op({ x: b, other: a })];
    }) as tl.Tensor[];
    using session = new tl.Session(graph);
    for (let run = 0; run < 2; run++) session.run(fetches, isFed ? { a: 1, b: 2 } : {});
    return kernel.mock.calls.length;
  }

  test('merges equal nodes, and swapped ones only if the op is commutative', () => {
    expect(countCalls(unary('Ordered'), true)).toBe(4);
    expect(countCalls(unary('Commutes').setIsCommutative(true), true)).toBe(2);
  });

  test('folds constants once', () => {
    expect(countCalls(unary('Folded'), false)).toBe(2);
  });

  test('never merges or folds a stateful op', () => {
    expect(countCalls(unary('Stateful').setIsStateful(true).setIsCommutative(true), false)).toBe(6);
  });
});
