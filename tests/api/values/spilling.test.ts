// A tensor that has been spilled behaves as it did before.

import { setImmediate as nextTask } from 'node:timers/promises';

import * as tl from 'tensorloom';
import { beforeAll, beforeEach, expect, test, vi } from 'vitest';

import { refusal } from '../support/errors.js';

beforeAll(() => tl.init({ threads: 2 }));

async function expectAfterCollection(expected: Partial<tl.MemoryInfo>): Promise<void> {
  const collect = async () => {
    gc!();
    await nextTask();
    expect(tl.memory()).toMatchObject(expected);
  };
  await vi.waitFor(collect, { timeout: 20_000, interval: 5 });
}

beforeEach(() => expectAfterCollection({ numTensors: 0, numBytes: 0 }));

/** All that can give way does so before an allocation fails. */
function spillAll(): void {
  const almostEverything = 2 ** 30 - 2 ** 15;
  expect(() => tl.zeros([almostEverything])).toThrow(refusal('RESOURCE_EXHAUSTED', /memory/));
}

const numBytes = () => tl.memory().numBytes;
const read = (make: () => tl.Tensor) => tl.tidy(() => make().array());

test.each([
  ['float32', [[1.5], [-2]]],
  ['float16', [0.5, 2]],
  ['float64', 0.1],
  ['int64', [2n ** 60n]],
  ['uint8', [1, 2, 3]],
  ['bool', [true, false]],
  ['complex64', [{ re: 1, im: 2 }]],
  ['string', ['', 'é', 'x'.repeat(100)]],
  ['string', ['', '']],
  ['int32', [[], []]],
] as const)('%s keeps its elements', async (dtype, value) => {
  const x = tl.tensor(value as tl.PlainValue, { dtype });
  const uses = [
    () => [x.dtype, x.shape, x.device, x.isDisposed],
    () => x.array(),
    () => x.readBytes(),
    () => String(x),
    () => read(() => x.to('cpu')),
    () => read(() => tl.stack([x, x])),
  ];
  const expected = await Promise.all(uses.map((use) => use()));
  for (const [index, use] of uses.entries()) {
    spillAll();
    expect(tl.memory()).toMatchObject({ numTensors: 1, numBuffers: 0, numBytes: 0 });
    expect(await use()).toEqual(expected[index]);
  }
});

test('reading leaves it spilled, and gives a copy', () => {
  const x = tl.tensor([1, 2]);
  spillAll();
  x.data()[0] = 9;
  expect([x.array(), numBytes()]).toEqual([[1, 2], 0]);
});

test('it can be fed, made dense, assigned and captured', async () => {
  const x = tl.tensor([1, 2]);
  using v = tl.variable([0, 0]);
  using graph = new tl.Graph();
  const y = graph.asDefault(() => tl.square(tl.placeholder('float32', { name: 'x' })));
  using session = new tl.Session(graph);
  const slices = new tl.IndexedSlices(x, [1, 0], [2]);
  const uses: [() => unknown, unknown][] = [
    [() => read(() => session.run(y, { x })), [1, 4]],
    [async () => (await session.runAsync(y, { x })).array(), [1, 4]],
    [() => read(() => tl.convertToTensor(slices)), [2, 1]],
    [() => (v.assignAdd(x), v.array()), [1, 2]],
    [() => read(() => tl.trace(() => tl.negative(x))()), [-1, -2]],
  ];
  for (const [use, expected] of uses) {
    spillAll();
    expect(await use()).toEqual(expected);
  }
});

test('coming back may grow the memory under a request that is half written', () => {
  const size = 2 ** 23;
  const [a, b] = [tl.fill([size], 2), tl.fill([size], 3)];
  spillAll();
  tl.tidy(() => {
    tl.zeros([2 * size]);
    expect(tl.reduceMin(tl.mul(a, b)).array()).toBe(6);
  });
});

test('views leave and come back as one buffer', () => {
  const whole = tl.tensor([1, 2, 3, 4]);
  const tail = whole.slice('2:');
  const bits = tl.rawOps.Bitcast({ input: tail, type: 'uint16' });
  const words = tl.tensor(['a', 'b', 'c']).slice('1:');
  const expected = bits.array();
  for (let round = 0; round < 2; round++) {
    spillAll();
    expect([numBytes(), tail.array()]).toEqual([0, [3, 4]]);
    expect(read(() => tl.identity(bits))).toEqual(expected);
    expect(read(() => tl.negative(tail))).toEqual([-3, -4]);
    expect(read(() => tl.negative(whole))).toEqual([-1, -2, -3, -4]);
    expect(numBytes()).toBe(16);
    expect(words.array()).toEqual(['b', 'c']);
  }
});

test('a buffer that something else holds is not copied, and is spilled once that lets go', () => {
  const x = tl.ones([100]);
  const v = tl.variable(x);
  spillAll();
  const before = numBytes();
  expect([read(() => tl.reduceSum(x)), numBytes()]).toEqual([100, before]);
  spillAll();
  v.assignAdd(x);
  v.dispose();
  spillAll();
  expect([numBytes(), read(() => tl.reduceSum(x))]).toEqual([0, 100]);
});

test('a tape follows a tensor from before it was spilled, or from after', () => {
  const [early, late] = [tl.tensor(2), tl.tensor(3)];
  using tape = new tl.GradientTape();
  using traced = tl.trace((x: tl.Tensor) => tl.mul(x, late));
  traced(early);
  tape.watch(early);
  const square = tape.record(() => tl.square(early));
  spillAll();
  tape.watch(late);
  const y = tape.record(() => traced(square));
  spillAll();
  expect(tape.gradient(y, [early, late]).map((each) => (each as tl.Tensor).array())).toEqual([
    12, 4,
  ]);
});

test('two tensors that are one value to a tape are spilled, and stay one value', () => {
  const twins = tl.tidy(() => {
    const [a, b] = [tl.tensor([1, 2]), tl.tensor([3, 4])];
    using tape = new tl.GradientTape();
    tape.watch([a, b]);
    const sum = tape.record(() => tl.addN([a, b]));
    return tape.gradient(sum, [a, b]) as tl.Tensor[];
  });
  const differentiate = (meanwhile: () => void) =>
    read(() => {
      using tape = new tl.GradientTape();
      tape.watch(twins[0]);
      meanwhile();
      const y = tape.record(() => tl.square(twins[1]));
      return tape.gradient(y, twins[0]) as tl.Tensor;
    });
  expect(differentiate(spillAll)).toEqual([2, 2]);
  spillAll();
  expect(numBytes()).toBe(0);
  expect(differentiate(() => {})).toEqual([2, 2]);
});

test('spilling inside a kernel or a gradient leaves the call its tensors', () => {
  using x = tl.tensor([1, 2]);
  using scale = tl.tensor(10);
  const scaled = (value: tl.Operand) => (spillAll(), tl.mul(value, scale));
  const def = tl.OpDef.newBuilder().setName('Spill').addInputArg('x: float32');
  const op = tl.registerOp(def.addOutputArg('y: float32').build(), {
    kernel: ([input]) => scaled(input),
  });
  expect((op({ x }) as tl.Tensor).array()).toEqual([10, 20]);
  const custom = tl.customGradient((input: tl.Tensor) => ({
    value: tl.square(input),
    gradient: scaled,
  }));
  using tape = new tl.GradientTape();
  tape.watch(x);
  using y = tape.record(() => custom(x));
  expect((tape.gradient(y, x) as tl.Tensor).array()).toEqual([10, 10]);
});

test('dispose, using, keep and tidy treat it as any other', () => {
  const [x, y] = [tl.tensor([1]), tl.tensor([2])];
  const view = tl.reshape(y, []);
  {
    using kept = tl.tidy(() => tl.keep(tl.tensor(3)));
    spillAll();
    tl.tidy(() => void tl.add(tl.keep(kept), y));
    x.dispose();
    x.dispose();
    expect([kept.array(), y.array(), tl.memory().numTensors]).toEqual([3, [2], 3]);
  }
  expect(() => x.array()).toThrow(refusal('FAILED_PRECONDITION', 'disposed'));
  tl.dispose([y, view]);
  expect(tl.memory()).toMatchObject({ numTensors: 0, numBuffers: 0 });
});

test('collecting an idle view lets go of the buffer that it shared', async () => {
  const x = tl.ones([100]);
  (() => void tl.reshape(x, [10, 10]))();
  spillAll();
  tl.identity(x).dispose();
  x.dispose();
  expect(tl.memory()).toMatchObject({ numTensors: 1, numBytes: 400 });
  await expectAfterCollection({ numTensors: 0, numBytes: 0 });
});

test('a list stays in the core', () => {
  const list = tl.rawOps.TensorListFromTensor({ tensor: tl.tensor([1, 2]), element_shape: -1 });
  spillAll();
  expect(tl.rawOps.TensorListLength({ input_handle: list }).array()).toBe(2);
});
