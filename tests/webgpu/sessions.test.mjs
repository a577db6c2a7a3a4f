import { fileURLToPath } from 'node:url';

import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { hasGpu } from './support/adapter.mjs';
import { onGpu, valuesOf } from './support/compare.mjs';

const DTYPES =
  'float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool complex64 complex128'.split(
    ' ',
  );

function sessionOf(build) {
  const graph = new tl.Graph();
  const fetches = graph.asDefault(build);
  return [new tl.Session(graph, { device: 'webgpu' }), fetches];
}

const devicesOf = (session) =>
  Object.fromEntries(session.placement.nodes.map(({ op, device }) => [op, device]));

describe.skipIf(!hasGpu)('a session on the GPU', () => {
  test('leaves no fault behind when a later node refuses the same index on the CPU', async () => {
    const [session, fetches] = sessionOf(() => {
      const x = tl.placeholder('float64', { name: 'x', shape: [2] });
      const y = tl.rawOps.GatherNd({ params: x, indices: [[0], [2]] });
      const updates = tl.placeholder('float64', { name: 'updates', shape: [2] });
      return [y, tl.rawOps.ScatterNd({ indices: [[0], [2]], updates, shape: [2] })];
    });
    const run = session.runAsync(fetches, { 'x:0': [1, 2], 'updates:0': [3, 4] });
    await expect(run).rejects.toThrow(/indices\[1\] = \[2\].*GatherNd/);
    expect(await valuesOf(tl.square(onGpu([1, 2])))).toEqual([1, 4]);
  });

  test.each(['cpu', 'webgpu'])(
    'plans for the %s around constants that are there',
    async (device) => {
      const [zero, half, slopes] = [0, 0.5, [2, 3]].map((value) => tl.negative(onGpu(value)));
      using graph = new tl.Graph();
      const fetches = graph.asDefault(() => {
        const x = tl.placeholder('float32', { name: 'x', shape: [2] });
        return [
          tl.maximum(x, zero),
          tl.add(tl.relu(x), tl.mul(tl.minimum(x, 0), slopes)),
          tl.mul(tl.mul(x, half), x),
        ];
      });
      using session = new tl.Session(graph, { device });
      const results = await session.runAsync(fetches, { 'x:0': [4, -2] });
      expect(await Promise.all(results.map(valuesOf))).toEqual([
        [4, expect.closeTo(0)],
        [4, 6],
        [-8, -2],
      ]);
    },
  );

  test.each(DTYPES)('places gathers and slices of %s there', async (dtype) => {
    const [session, fetches] = sessionOf(() => {
      const x = tl.placeholder(dtype, { name: 'x' });
      const spec = { begin: [1], end: [3], strides: [1] };
      const part = tl.rawOps.StridedSlice({ input: x, ...spec });
      return [
        tl.rawOps.Gather({ params: x, indices: [0] }),
        tl.rawOps.GatherV2({ params: x, indices: [0], axis: 0 }),
        tl.rawOps.GatherNd({ params: x, indices: [[0]] }),
        tl.rawOps.StridedSliceGrad({ shape: [3], dy: part, ...spec }),
        tl.rawOps.TensorStridedSliceUpdate({ input: x, value: part, ...spec }),
      ];
    });
    await session.runAsync(fetches, { 'x:0': tl.zeros([3], { dtype }) });
    expect(devicesOf(session)).toMatchObject({
      Gather: 'webgpu',
      GatherV2: 'webgpu',
      GatherNd: 'webgpu',
      StridedSlice: 'webgpu',
      StridedSliceGrad: 'webgpu',
      TensorStridedSliceUpdate: 'webgpu',
    });
  });

  test('reads a reference variable again after its update', async () => {
    const [session, y] = sessionOf(() => {
      const ref = tl.rawOps.VariableV2({ shape: [2], dtype: 'float32' });
      const first = tl.rawOps.Assign({
        ref,
        value: tl.square(tl.placeholder('float32', { name: 'x' })),
      });
      const seen = tl.identity(first);
      const second = tl.rawOps.Assign({ ref, value: tl.mul(seen, 10) });
      return tl.controlDependencies([second], () => tl.add(seen, 1));
    });
    expect(await valuesOf(await session.runAsync(y, { x: [2, 3] }))).toEqual([41, 91]);
  });

  test('normalizes by bfloat16 statistics on the CPU', async () => {
    const [session, y] = sessionOf(() => {
      const [scale, offset, mean, variance] = [6, 1, 3, 4].map((value) =>
        tl.cast([value], 'bfloat16'),
      );
      const x = tl.placeholder('float32', { name: 'x', shape: [1, 1, 2, 1] });
      const attrs = { epsilon: 0, is_training: false };
      return tl.rawOps.FusedBatchNormV3({ x, scale, offset, mean, variance, ...attrs }).y;
    });
    const result = await session.runAsync(y, { 'x:0': [[[[3], [5]]]] });
    expect(await valuesOf(result)).toEqual([1, 7]);
  });

  test('runs a node with no shader on the CPU, and counts the bytes that cross', async () => {
    const [session, y] = sessionOf(() => {
      const input = tl.square(tl.placeholder('float32', { name: 'x' }));
      return tl.exp(tl.rawOps.Cholesky({ input }));
    });
    const feeds = {
      'x:0': [
        [2, 0],
        [0, 3],
      ],
    };
    expect(await valuesOf(await session.runAsync(y, feeds))).toEqual(
      [2, 0, 0, 3].map((x) => expect.closeTo(Math.exp(x), 4)),
    );
    expect(devicesOf(session)).toEqual({ Square: 'webgpu', Cholesky: 'cpu', Exp: 'webgpu' });
    expect(session.placement).toMatchObject({ bytesToGpu: 32, bytesFromGpu: 16 });
    expect(() => session.run(y, feeds)).toThrow(/runAsync/);
  });

  test('updates in place what nothing else holds', async () => {
    const [session, y] = sessionOf(() => {
      let cache = tl.square(tl.placeholder('float32', { name: 'x' }));
      for (let row = 0; row < 8; row++) cache = cache.withSlice(`${row}`, row);
      return cache;
    });
    const bytes = 4 * 512 * 1024;
    const x = tl.zeros([512, 1024]).to('webgpu');
    const held = () => tl.memory().gpu.numBytes + tl.memory().gpu.pooledBytes;
    const before = held();
    const result = await session.runAsync(y, { 'x:0': x });
    expect(held() - before).toBeLessThan(1.5 * bytes);
    expect(await valuesOf(result.slice(':9, 0'))).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 0]);
  });

  test('takes a feed from the GPU in a session on the CPU', async () => {
    const graph = new tl.Graph();
    const y = graph.asDefault(() => tl.square(tl.placeholder('float32', { name: 'x' })));
    const result = await new tl.Session(graph).runAsync(y, { 'x:0': onGpu([3]) });
    expect([result.device, result.array()]).toEqual(['cpu', [9]]);
  });

  test('runs a loaded model with a loop', async () => {
    const file = fileURLToPath(new URL('../fixtures/graphs/collatz_v2.pb', import.meta.url));
    const [onCpu, model] = await Promise.all([
      tl.loadModel(file),
      tl.loadModel(file, { device: 'webgpu' }),
    ]);
    const [key] = Object.keys(model.signatures.serving_default.inputs);
    const expected = onCpu.run({ [key]: 27 });
    const actual = await model.runAsync({ [key]: onGpu(27, { dtype: 'int32' }) });
    for (const name in expected)
      expect(await valuesOf(actual[name])).toEqual(await valuesOf(expected[name]));
  });
});
