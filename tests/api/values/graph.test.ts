// Building graphs: modes, names, scopes, static shapes and printed nodes.

import * as tl from 'tensorloom';
import { afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';

beforeAll(() => tl.init());
beforeEach(() => tl.disableEagerExecution());
afterEach(() => {
  tl.defaultGraph().dispose();
  tl.enableEagerExecution();
});

const input = (shape: tl.Shape, name?: string) => tl.placeholder('float32', { shape, name });
const names = (items: { name: string }[]) => items.map((item) => item.name);

describe('modes', () => {
  test('asDefault nests, and ends even if its function throws', () => {
    tl.enableEagerExecution();
    const [outer, inner] = [new tl.Graph(), new tl.Graph()];
    outer.asDefault(() => {
      expect(() => inner.asDefault(() => tl.constant([[1], 2]))).toThrow(invalid());
      expect(tl.executingEagerly()).toBe(false);
      expect(tl.constant(1).graph).toBe(outer);
      expect(inner.asDefault(tl.defaultGraph)).toBe(inner);
    });
    expect(tl.executingEagerly()).toBe(true);
  });

  test.each(['op', 'graph', 'name'] as const)('an eager tensor has no %s', (property) => {
    const read = () => tl.tensor(1)[property];
    expect(read).toThrow(tl.AttributeError);
    expect(read).toThrow(`Tensor.${property} is meaningless when eager execution is enabled.`);
  });

  test('a symbolic tensor has no value, and stays in its graph', () => {
    const x = input([], 'x');
    expect(() => x.data()).toThrow(refusal('FAILED_PRECONDITION', "'x:0' has no value"));
    expect(() => new tl.Graph().asDefault(() => tl.square(x))).toThrow(invalid("'x:0'"));
    tl.enableEagerExecution();
    expect(() => tl.square(x)).toThrow(invalid("'x:0'"));
    expect(() => input([])).toThrow(refusal('FAILED_PRECONDITION', 'needs a graph'));
  });

  test('an eager tensor becomes a constant that outlives it', () => {
    const eager = tl.tensor([1, 2]);
    const y = tl.square(eager);
    eager.dispose();
    expect(y.op.inputs[0].op.type).toBe('Const');
    expect(new tl.Session().run(y).array()).toEqual([1, 4]);
  });
});

describe('names', () => {
  test('are made unique, without regard to case', () => {
    const made = ['a', 'a', 'a_2', 'a', 'A'].map((name) => tl.constant(0, { name }).op);
    expect(names(made)).toEqual(['a', 'a_1', 'a_2', 'a_3', 'A_4']);
  });

  test('take the enclosing scopes', () => {
    const leaf = () => tl.constant(0).op.name;
    expect(tl.nameScope('a', () => tl.nameScope('b', leaf))).toBe('a/b/Const');
    expect(tl.nameScope('a', leaf)).toBe('a_1/Const');
    expect(tl.nameScope('a/', leaf)).toBe('a/Const');
    expect(tl.nameScope('c', () => tl.nameScope('', leaf))).toBe('Const');
  });

  test("of plain operands are the node's and the argument's", () => {
    const { op } = tl.add(input([], 'x'), 1, { name: 'sum' });
    expect([op.name, ...names(op.inputs)]).toEqual(['sum', 'x:0', 'sum/y:0']);
  });

  test.each(['a:b', '_a', '^a', 'é', 'a\n'])('such as %j are refused', (name) => {
    expect(() => input([], name)).toThrow(invalid('name'));
    expect(() => tl.nameScope(name, () => 0)).toThrow(invalid('name'));
  });

  test('find nodes and tensors', () => {
    const x = input([], 'x');
    const graph = tl.defaultGraph();
    expect(graph.operation('x')).toBe(x.op);
    expect(graph.tensor('x:0')).toBe(x);
    expect(() => graph.operation('y')).toThrow(refusal('NOT_FOUND', "'y'"));
    expect(() => graph.tensor('x:1')).toThrow(refusal('NOT_FOUND', 'x'));
  });
});

describe('an operation', () => {
  test('shows its edges, device and attributes', () => {
    const x = input([2, 2], 'x');
    const y = tl.device('/device:GPU:0', () => tl.matmul(x, x, { transposeB: true }));
    const { op } = y;
    expect([op.type, op.device, x.op.device]).toEqual(['MatMul', '/device:GPU:0', '']);
    expect(names([...op.inputs, ...op.outputs])).toEqual(['x:0', 'x:0', 'MatMul:0']);
    expect(names(tl.defaultGraph().operations)).toEqual(['x', 'MatMul']);
    expect([names(x.consumers()), y.consumers()]).toEqual([['MatMul'], []]);
    expect([op.attr('T'), op.attr('transpose_b')]).toEqual(['float32', true]);
    expect(() => op.attr('missing')).toThrow(refusal('NOT_FOUND', 'missing'));
    expect(op.nodeDef).toMatchObject({ name: 'MatMul', op: 'MatMul', input: ['x', 'x'] });
    expect(op.opDef.equals(tl.opDef('MatMul'))).toBe(true);
    expect((tl.constant([1, 2]).op.attr('value') as tl.Tensor).array()).toEqual([1, 2]);
  });

  test('waits for the control dependencies in force', () => {
    const [a, b] = [input([], 'a'), input([], 'b')];
    const controls = () => names(tl.constant(0).op.controlInputs);
    tl.controlDependencies([a], () => {
      expect(tl.controlDependencies([b.op, a], controls)).toEqual(['a', 'b']);
      expect(tl.controlDependencies(null, controls)).toEqual([]);
      expect(tl.square(b).op.nodeDef.input).toEqual(['b', '^a']);
    });
    expect(controls()).toEqual([]);
    expect(() => new tl.Graph().asDefault(() => tl.controlDependencies([a], controls))).toThrow(
      invalid('another graph'),
    );
  });
});

describe('static shapes', () => {
  test('keep what is known', () => {
    const x = input([null, 3]);
    expect(tl.add(x, input([5, 1, 1])).shape).toEqual([5, null, 3]);
    expect(tl.matmul(x, input([null, 7])).shape).toEqual([null, 7]);
    expect(tl.square(input(null)).shape).toBeNull();
    expect(tl.reshape(input(null), tl.shape(x)).shape).toEqual([null, 3]);
    expect(tl.zeros([tl.shape(x).slice('1'), 2]).shape).toEqual([3, 2]);
  });

  test('refuse a node that cannot run, naming it', () => {
    const [a, b] = [input([2]), input([3])];
    expect(() => tl.add(a, b, { name: 'sum' })).toThrow(invalid(/(?=.*AddV2)(?=.*sum).*\[3\]/));
    expect(tl.defaultGraph().operations).toHaveLength(2);
  });

  test('can be refined, but not contradicted', () => {
    const x = input([null, 3]);
    x.setShape([2, null]);
    expect(x.shape).toEqual([2, 3]);
    expect(() => x.setShape([4, 3])).toThrow(invalid());
  });
});

describe('printing', () => {
  const block = (name: string, ...lines: string[]) =>
    `${name} {\n${lines.join('\n').replace(/^/gm, '  ')}\n}`;
  const attr = (key: string, value: string) =>
    block('attr', `key: "${key}"`, block('value', value));
  const dims = (...sizes: number[]) => sizes.map((size) => block('dim', `size: ${size}`));
  const node = (name: string, op: string, ...attrs: string[]) =>
    [`name: "${name}"`, `op: "${op}"`, ...attrs, ''].join('\n');
  const constNode = (name: string, type: string, shape: number[], content: string) => {
    const tensorShape = block('tensor_shape', ...dims(...shape));
    const value = block('tensor', `dtype: ${type}`, tensorShape, content);
    return node(name, 'Const', attr('dtype', `type: ${type}`), attr('value', value));
  };

  test('a symbolic tensor shows its name, shape and dtype', () => {
    expect(String(tl.constant([[1, 2, 3]]))).toBe('Tensor("Const:0", shape=(1, 3), dtype=int32)');
    expect(String(input([null], 'x'))).toBe('Tensor("x:0", shape=(None,), dtype=float32)');
    expect(String(input(null, 'y'))).toBe('Tensor("y:0", dtype=float32)');
  });

  test("a constant's bytes are escaped in octal", () => {
    const { op } = new tl.IndexedSlices(tl.constant([[1], [200]]), [0], 1);
    const content = String.raw`tensor_content: "\001\000\000\000\310\000\000\000"`;
    expect(String(op)).toBe(constNode('Const', 'DT_INT32', [2, 1], content));
  });

  test('a space in a name becomes an underscore', () => {
    const { op } = tl.placeholder('int32', { shape: [8], name: 'my input' });
    const attrs = [attr('dtype', 'type: DT_INT32'), attr('shape', block('shape', ...dims(8)))];
    expect(String(op)).toBe(node('my_input', 'Placeholder', ...attrs));
  });

  test('zeros are one Const with one value', () => {
    tl.zeros([40, 50]);
    const expected = constNode('zeros_1', 'DT_FLOAT', [40, 50], 'float_val: 0.0');
    expect(String(tl.zeros([40, 50]).op)).toBe(expected);
    expect(names(tl.defaultGraph().operations)).toEqual(['zeros', 'zeros_1']);
  });
});
