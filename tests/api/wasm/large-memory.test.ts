// The edges of a 32-bit address space.

import * as tl from 'tensorloom';
import { beforeAll, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';

const MIB = 2 ** 20;
const tooLarge = expect.objectContaining({
  name: 'OpError',
  code: expect.stringMatching(/RESOURCE_EXHAUSTED|INVALID_ARGUMENT/),
});

beforeAll(() => tl.init());

const reserve = (bytes: number) => tl.zeros([bytes / 4]);

test('an index of 2 ** 32 is out of range, not 0', () => {
  const x = tl.tensor([1, 2]);
  const index = 2n ** 32n;
  expect(() => tl.gather(x, [index])).toThrow(invalid('4294967296 is not in [0, 2)'));
  expect(() => tl.gatherNd(x, [[index]])).toThrow(invalid('4294967296'));
  expect(() =>
    tl.variable(x).scatterAdd(new tl.IndexedSlices(tl.tensor([1]), tl.tensor([index]))),
  ).toThrow(invalid('4294967296'));
  expect(() => x.slice(`${index}`)).toThrow(invalid('4294967296'));
  expect(x.slice(`${index}:`).shape).toEqual([0]);
});

test.each([[[2 ** 30]], [[2 ** 16, 2 ** 16]], [[2 ** 32 + 1]], [[2 ** 31, 2 ** 31, 4]]])(
  'a size of %j does not wrap around',
  (shape) => {
    expect(() => tl.zeros(shape)).toThrow(tooLarge);
    expect(() => tl.broadcastTo([1], shape.map(BigInt))).toThrow(tooLarge);
    expect(() => tl.reshape([1], shape.map(BigInt))).toThrow(tooLarge);
  },
);

test('everything works above the 2 GB address, and growth leaves what a user holds', async () => {
  const early = tl.tensor([1, 2, 3]);
  const data = early.data();
  using filler = reserve(2100 * MIB);
  expect(filler.size).toBe(525 * MIB);
  // Whatever gaps lie below are smaller than these.
  const side = 1024;
  const values = new Float32Array(8 * side * side).map((_, i) => i % 251);
  using x = tl.tensor(values, { shape: [8 * side, side] });
  expect(tl.gather(x, [8 * side - 1]).data()).toEqual(values.slice(-side));
  expect(tl.tidy(() => tl.transpose(tl.add(x, 1)).slice('1, 2').array())).toBe(
    values[2 * side + 1] + 1,
  );
  const sum = values.slice(-side).reduce((a, b) => a + b);
  expect(
    tl.tidy(() =>
      tl
        .matmul(x, tl.ones([side, 2]))
        .slice('-1')
        .array(),
    ),
  ).toEqual([sum, sum]);
  expect(Buffer.from((await x.readBytes()) as Uint8Array).equals(Buffer.from(values.buffer))).toBe(
    true,
  );

  const text = 'é'.repeat(16 * MIB);
  expect(tl.tidy(() => tl.tensor([text]).data()[0] === text)).toBe(true);
  using graph = new tl.Graph();
  graph.asDefault(() => tl.reduceMax(x, { name: 'max' }));
  using imported = tl.Graph.fromGraphDef(graph.toGraphDef());
  using session = new tl.Session(imported);
  expect(session.run('max:0').array()).toBe(250);

  expect([...data]).toEqual([1, 2, 3]);
  expect(early.array()).toEqual([1, 2, 3]);
});

/** As an engine does that has no room for another ArrayBuffer. */
function refuseLargeCopies(): Disposable {
  const construct = (target: Uint8ArrayConstructor, args: unknown[]): object => {
    const [source] = args;
    if (source instanceof target && source.length >= MIB) throw new RangeError('No room');
    return Reflect.construct(target, args);
  };
  vi.stubGlobal('Uint8Array', new Proxy(Uint8Array, { construct }));
  return { [Symbol.dispose]: () => void vi.unstubAllGlobals() };
}

test('running out of memory is an error once nothing can be spilled, and the runtime carries on', () => {
  const held: tl.Tensor[] = [];
  const exhausted = refusal('RESOURCE_EXHAUSTED', /memory/i);
  const spilled = tl.fill([MIB], 7);
  expect(() => reserve(4095 * MIB)).toThrow(exhausted);
  const a = tl.ones([1024, 1024]);
  {
    using _ = refuseLargeCopies();
    for (const bytes of [256 * MIB, MIB]) {
      expect(() => {
        for (;;) held.push(reserve(bytes));
      }).toThrow(exhausted);
    }
    expect(() => tl.matmul(a, a)).toThrow(exhausted);
    expect(() => tl.tensor(new Float32Array(MIB))).toThrow(exhausted);
    expect(() => tl.Graph.fromGraphDef(new Uint8Array(4 * MIB))).toThrow(exhausted);
    expect(() => tl.reduceMax(spilled)).toThrow(exhausted);
  }
  // Idle tensors now give way.
  expect(tl.reduceMax(spilled).array()).toBe(7);
  tl.dispose(held);
  expect(tl.reduceMax(tl.matmul(a, a)).array()).toBe(1024);
});
