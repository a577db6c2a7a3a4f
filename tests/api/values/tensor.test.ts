// Making, reading and printing eager tensors of every dtype.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { fixtureText } from '../support/fixtures.js';

beforeAll(() => tl.init());

const complexes = [
  { re: 1, im: -2 },
  { re: 0.5, im: 0 },
];

// Each dtype, with values that it holds exactly, the type of its data() and its width in bytes.
const DTYPES: [tl.DType, tl.PlainValue[], unknown, number][] = [
  ['float16', [-65504, 2 ** -24], Float32Array, 2],
  ['bfloat16', [2 ** 127, -1.5], Float32Array, 2],
  ['float32', [2 ** -149, -Infinity], Float32Array, 4],
  ['float64', [0.1, Number.MAX_VALUE], Float64Array, 8],
  ['int8', [-128, 127], Int8Array, 1],
  ['int16', [-32768, 32767], Int16Array, 2],
  ['int32', [-(2 ** 31), 2 ** 31 - 1], Int32Array, 4],
  ['int64', [-(2n ** 63n), 2n ** 63n - 1n], BigInt64Array, 8],
  ['uint8', [0, 255], Uint8Array, 1],
  ['uint16', [0, 65535], Uint16Array, 2],
  ['uint32', [0, 2 ** 32 - 1], Uint32Array, 4],
  ['uint64', [0n, 2n ** 64n - 1n], BigUint64Array, 8],
  ['bool', [true, false], Uint8Array, 1],
  ['string', ['', 'é\0🙂'], Array, 0],
  ['complex64', complexes, Float32Array, 8],
  ['complex128', complexes, Float64Array, 16],
];

describe.each(DTYPES)('%s', (dtype, values, ArrayType, width) => {
  test('reads back what it was given', async () => {
    const x = tl.tensor([values], { dtype });
    expect([x.dtype, x.shape, x.device]).toEqual([dtype, [1, 2], 'cpu']);
    expect(x.array()).toEqual([values]);
    expect(x.data()).toBeInstanceOf(ArrayType);
    expect(await x.read()).toEqual(x.data());
    expect(tl.tensor(x.data(), { dtype, shape: [2] }).array()).toEqual(values);
  });

  test('survives a trip through bytes', async () => {
    const bytes = await tl.tensor(values, { dtype }).readBytes();
    expect(bytes).toHaveLength(dtype === 'string' ? 2 : 2 * width);
    expect(tl.Tensor.fromBytes(bytes, { dtype, shape: [2] }).array()).toEqual(values);
  });

  test('can be a scalar, be empty, or fill a shape', () => {
    const [first] = values;
    expect(tl.tensor(first, { dtype }).array()).toEqual(first);
    expect(tl.tensor([[], []], { dtype }).shape).toEqual([2, 0]);
    expect(tl.tensor([[], []], { dtype }).array()).toEqual([[], []]);
    expect(tl.constant(first, { dtype, shape: [3] }).array()).toEqual([first, first, first]);
  });

  test('gives the same eagerly, in a graph, and in that graph as text', () => {
    const build = () => {
      const picked = tl.gather(tl.constant(values, { dtype }), [1, 1, 0]);
      return picked.withSlice('1', tl.constant(values[0], { dtype }), { name: 'y' });
    };
    const expected = [values[1], values[0], values[0]];
    expect(build().array()).toEqual(expected);
    const graph = new tl.Graph();
    graph.asDefault(build);
    for (const each of [graph, tl.Graph.fromGraphDef(String(graph))]) {
      expect(new tl.Session(each).run('y:0').array()).toEqual(expected);
    }
  });
});

describe('inference', () => {
  test.each<[tl.PlainValue, tl.DType, tl.DType]>([
    [[1, 2], 'float32', 'int32'],
    [[1, 2.5], 'float32', 'float32'],
    [[1, 2 ** 40], 'float32', 'int64'],
    [[], 'float32', 'float32'],
    [[1n], 'int64', 'int64'],
    [[true], 'bool', 'bool'],
    ['text', 'string', 'string'],
    [new Uint16Array(1), 'uint16', 'uint16'],
    [new Float64Array(1), 'float64', 'float64'],
  ])('of %o gives %s in tensor() and %s in constant()', (data, ofTensor, ofConstant) => {
    expect([tl.tensor(data).dtype, tl.constant(data).dtype]).toEqual([ofTensor, ofConstant]);
  });

  test('gives a plain operand the dtype that the op needs', () => {
    expect(tl.mul(tl.tensor([3n]), 2).array()).toEqual([6n]);
    expect(tl.mul(2, tl.tensor([3], { dtype: 'float16' })).dtype).toBe('float16');
    expect(() => tl.mul(tl.constant([3]), 0.5)).toThrow(invalid('cannot convert 0.5 to int32'));
    expect(() => tl.add(tl.constant(1), tl.tensor(1))).toThrow(invalid(/float32.*AddV2/));
  });
});

test.each<[unknown, tl.TensorOptions, string]>([
  [[[1, 2], [3]], {}, 'ragged'],
  [[1, [2]], {}, 'ragged'],
  [[1, 2, 3], { shape: [2, 2] }, 'has 3 elements, but shape [2,2] needs 4'],
  [[1], { shape: [-1] }, 'dimension 0'],
  [[256], { dtype: 'uint8' }, 'cannot convert 256 to uint8'],
  [[-1n], { dtype: 'uint64' }, 'cannot convert -1 to uint64'],
  [[NaN], { dtype: 'int32' }, 'cannot convert NaN to int32'],
  [[1e6], { dtype: 'float16' }, 'cannot convert 1000000 to float16'],
  [[1, 'a'], {}, 'cannot convert 1 to string'],
  [[null], {}, 'cannot convert null'],
  [undefined, {}, 'cannot convert undefined'],
  [[1], { dtype: 'float' as tl.DType }, '"float"'],
])('%o with %o is refused', (data, options, message) => {
  expect(() => tl.tensor(data as tl.PlainValue, options)).toThrow(invalid(message));
});

test('a tensor shares nothing with the arrays that go in and come out', () => {
  const source = Float32Array.of(1, 2);
  const x = tl.tensor(source);
  source[0] = 9;
  x.data()[1] = 9;
  x.shape![0] = 9;
  expect([x.shape, x.array()]).toEqual([[2], [1, 2]]);
});

test('fromBytes reads little-endian bytes at any offset, and counts them', () => {
  const bytes = Uint8Array.of(0, 1, 2, 0, 0).subarray(1);
  expect(tl.Tensor.fromBytes(bytes, { dtype: 'int32', shape: [] }).array()).toBe(0x201);
  expect(() => tl.Tensor.fromBytes(bytes, { dtype: 'int32', shape: [2] })).toThrow(
    invalid('has 8 bytes, but 4 were given'),
  );
});

test('a tensor too large for memory is refused, and the runtime carries on', () => {
  const x = tl.tensor([1, 2]);
  for (const shape of [[2 ** 30 - 64], [2 ** 31], [2 ** 40, 2 ** 40]]) {
    expect(() => tl.zeros(shape), `${shape}`).toThrow(tl.OpError);
  }
  expect(() => tl.zeros([2 ** 31])).toThrow(refusal('RESOURCE_EXHAUSTED'));
  expect(tl.add(x, 1).array()).toEqual([2, 3]);
});

test('tensors stay readable when memory grows', () => {
  const small = tl.tensor([1, 2]);
  using large = tl.ones([2 ** 25]);
  expect(tl.add(small, large.slice('-2:')).array()).toEqual([2, 3]);
});

test('eager tensors print as TensorFlow prints them', () => {
  const decode = (base64: string) => Buffer.from(base64, 'base64');
  const lines = fixtureText('printed-tensors.jsonl').trim().split('\n');
  expect(lines.length).toBeGreaterThan(200);
  for (const { dtype, shape, bytes, text } of lines.map((line) => JSON.parse(line))) {
    const decoded = Array.isArray(bytes) ? bytes.map(decode) : decode(bytes);
    expect.soft(String(tl.Tensor.fromBytes(decoded, { dtype, shape }))).toBe(text);
  }
});
