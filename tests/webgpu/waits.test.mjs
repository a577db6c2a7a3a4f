// A session on the GPU waits for it only where it must.
import * as tl from 'tensorloom';
import { describe, expect, test, vi } from 'vitest';

import { Dice } from '../api/support/random-graph.js';
import { hasGpu } from './support/adapter.mjs';
import { expectSameValues } from './support/compare.mjs';

const dice = new Dice(1);
const { rawOps } = tl;

/** Reads that are under way together are one wait. */
async function countWaits(run) {
  const { prototype } = (await import('webgpu')).globals.GPUBuffer;
  const { mapAsync } = prototype;
  let [waits, pending] = [0, 0];
  const spy = vi.spyOn(prototype, 'mapAsync').mockImplementation(function (...args) {
    if (pending++ === 0) waits++;
    return mapAsync.apply(this, args).finally(() => pending--);
  });
  await run().finally(() => spy.mockRestore());
  return waits;
}

/** Checks `build`'s results against the CPU's. Returns the waits before them, and where ops ran. */
async function runOnGpu(build, ...values) {
  const graph = new tl.Graph();
  const feeds = Object.fromEntries(values.map((value, i) => [`x${i}`, value]));
  const fetches = graph.asDefault(() =>
    build(...values.map(({ dtype, shape }, i) => tl.placeholder(dtype, { name: `x${i}`, shape }))),
  );
  const session = new tl.Session(graph, { device: 'webgpu' });
  let results;
  const waits = await countWaits(async () => (results = await session.runAsync(fetches, feeds)));
  const expected = await new tl.Session(graph).runAsync(fetches, feeds);
  for (const [i, result] of results.entries()) await expectSameValues(result, expected[i]);
  const devices = Object.fromEntries(session.placement.nodes.map(({ op, device }) => [op, device]));
  return { waits, devices };
}

const ELEMENTS = { element_dtype: 'float32', element_shape: [2, 4] };

function recurrence(inputs, weights) {
  const steps = rawOps.TensorListFromTensor({ tensor: tl.tanh(inputs), element_shape: [2, 4] });
  const [, , states] = tl.whileLoop(
    (i) => tl.less(i, 9),
    (i, state, list) => {
      const input = rawOps.TensorListGetItem({ input_handle: steps, index: i, ...ELEMENTS });
      const item = tl.tanh(tl.add(tl.mul(state, weights), input));
      return [tl.add(i, 1), item, rawOps.TensorListSetItem({ input_handle: list, index: i, item })];
    },
    [
      tl.constant(0, { dtype: 'int32' }),
      tl.zeros([2, 4]),
      rawOps.TensorListReserve({ num_elements: 10, ...ELEMENTS }),
    ],
  );
  return rawOps.TensorListStack({ input_handle: states, ...ELEMENTS });
}

describe.skipIf(!hasGpu)('lists hold tensors on the GPU', () => {
  const operands = () => [dice.tensor([9, 2, 4]), dice.tensor([4])];

  test('so a recurrence never waits', async () => {
    expect(await runOnGpu((...xs) => [recurrence(...xs)], ...operands())).toMatchObject({
      waits: 0,
      devices: { Tanh: 'webgpu', TensorListStack: 'webgpu' },
    });
  });

  test('nor does its gradient', async () => {
    const build = (...xs) => tl.gradients(tl.reduceSum(tl.square(recurrence(...xs))), xs);
    expect((await runOnGpu(build, ...operands())).waits).toBe(0);
  });

  test('nor does that of a conditional in a loop', async () => {
    const build = (x, weights) => {
      const body = (i, y) => [
        tl.add(i, 1),
        tl.cond(
          tl.less(i, 2),
          () => tl.sin(tl.mul(y, tl.tanh(weights))),
          () => tl.tanh(y),
        ),
      ];
      const [, y] = tl.whileLoop((i) => tl.less(i, 4), body, [0, x]);
      return [y, ...tl.gradients(y, [x, weights])];
    };
    expect((await runOnGpu(build, ...operands())).waits).toBe(0);
  });

  test.each([
    ['float32', 0],
    ['float64', 1],
  ])('and two of %s are added with %d waits', async (element_dtype, waits) => {
    const build = (x) => {
      const lists = [
        [0, 1],
        [2, 0],
      ].map((rows) =>
        rawOps.TensorListFromTensor({ tensor: tl.gather(x, rows), element_shape: [2] }),
      );
      const input_handle = rawOps.AddN({ inputs: lists });
      return [rawOps.TensorListConcat({ input_handle, element_dtype }).tensor];
    };
    const x = tl.cast(dice.tensor([3, 2]), element_dtype).to('webgpu');
    expect((await runOnGpu(build, x)).waits).toBe(waits);
  });

  test('as do tensor arrays', async () => {
    const build = (x) => {
      const [handle, flow] = rawOps.TensorArrayV3({ size: 3, dtype: 'float32' });
      const flow_in = rawOps.TensorArrayScatterV3({
        handle,
        indices: [2, 0],
        value: tl.exp(x),
        flow_in: flow,
      });
      const attrs = { dtype: 'float32', element_shape: [3] };
      return [rawOps.TensorArrayGatherV3({ handle, indices: [0, 1, 2], flow_in, ...attrs })];
    };
    expect((await runOnGpu(build, dice.tensor([2, 3]))).waits).toBe(0);
  });

  test('but not in a session on the CPU', async () => {
    const graph = new tl.Graph();
    const y = graph.asDefault(() => {
      const tensor = tl.placeholder('float32', { name: 'x' });
      const input_handle = rawOps.TensorListFromTensor({ tensor, element_shape: [2, 4] });
      return rawOps.TensorListStack({ input_handle, ...ELEMENTS });
    });
    const result = await new tl.Session(graph).runAsync(y, { x: tl.ones([1, 2, 4]).to('webgpu') });
    expect(result.device).toBe('cpu');
  });
});

describe.skipIf(!hasGpu)('work that the CPU will read', () => {
  const ids = tl.tensor([7, 3, 7, 9], { dtype: 'int32' });

  test('stays there if it is a few rows between sparse ops', async () => {
    const table = dice.tensor([5000, 8]);
    const build = (x) => {
      const [distinct, indices] = rawOps.UniqueV2({ x, axis: [0] });
      const data = tl.mul(tl.gather(table, distinct), 2);
      return [tl.tanh(rawOps.SparseSegmentMean({ data, indices, segment_ids: [0, 0, 0, 1] }))];
    };
    expect(await runOnGpu(build, ids)).toMatchObject({
      waits: 0,
      devices: { GatherV2: 'cpu', Mul: 'cpu', Tanh: 'webgpu' },
    });
  });

  test('goes to the GPU if it is also fetched', async () => {
    const build = (x) => {
      const rows = tl.gather(dice.tensor([10, 4]), x);
      return [tl.reshape(rows, [-1]), rawOps.MatrixDeterminant({ input: rows })];
    };
    expect((await runOnGpu(build, ids)).devices.GatherV2).toBe('webgpu');
  });

  const halveTwice = (x) =>
    tl.whileLoop(
      (i) => tl.less(i, 2),
      (i, outer) => [
        tl.add(i, 1),
        tl.mul(
          tl.whileLoop(
            (inner) => tl.greater(tl.reduceMax(inner), 0.25),
            (inner) => [tl.mul(inner, 0.5)],
            [outer],
          )[0],
          3,
        ),
      ],
      [tl.constant(0, { dtype: 'int32' }), x],
    );

  test('stays there if it is small and steers a loop', async () => {
    expect((await runOnGpu(halveTwice, dice.tensor([3], 1))).waits).toBe(0);
  });

  test('goes to the GPU if it steers a loop but is large', async () => {
    expect((await runOnGpu(halveTwice, dice.tensor([20_000], 0))).devices.Mul).toBe('webgpu');
  });

  test('is read in one wait, as far as it is ready', async () => {
    const build = (x) =>
      rawOps
        .Unpack({ value: tl.exp(x), num: 2, axis: 1 })
        .map((input) => rawOps.MatrixDeterminant({ input }));
    expect((await runOnGpu(build, dice.tensor([2, 2, 2]))).waits).toBe(1);
  });

  /** It has no shader. */
  const determinant = (input) => rawOps.MatrixDeterminant({ input });

  test('is all queued before the wait, if none of it needs what is read', async () => {
    const build = (x) => [tl.exp, tl.tanh, tl.square].map((fn) => determinant(fn(x)));
    expect((await runOnGpu(build, dice.tensor([2, 2]))).waits).toBe(1);
  });

  test.each([true, false])('shares a wait with a branch that is taken: %s', async (isTaken) => {
    const build = (x, pred) => {
      const [left, right] = Object.values(rawOps.Switch({ data: x, pred }));
      const branches = [tl.exp(left), tl.tanh(right)].map(determinant);
      return [determinant(tl.square(x)), rawOps.Merge({ inputs: branches }).output];
    };
    expect((await runOnGpu(build, dice.tensor([2, 2]), tl.tensor(isTaken))).waits).toBe(1);
  });
});

describe.skipIf(!hasGpu).each(['int32', 'int64'])('a division of %s', (dtype) => {
  const large = 2n ** (dtype === 'int32' ? 31n : 63n);
  const integers = (values) =>
    tl.tensor(dtype === 'int32' ? values.map(Number) : values, { dtype });
  const dividends = () => integers([0n, 7n, -7n, 48n, -48n, large - 1n, -large]).to('webgpu');
  const by = (divisors) => (x) => {
    const y = tl.reshape(integers(divisors), [-1, 1]);
    return [rawOps.FloorDiv({ x, y }), rawOps.FloorMod({ x, y })];
  };

  test('by positive constants needs no wait', async () => {
    expect(await runOnGpu(by([1n, 3n, 48n, large - 1n]), dividends())).toMatchObject({
      waits: 0,
      devices: { FloorDiv: 'webgpu', FloorMod: 'webgpu' },
    });
  });

  test('by others is left to the CPU, which refuses zero', async () => {
    expect((await runOnGpu(by([3n, -1n]), dividends())).devices.FloorDiv).toBe('cpu');
    await expect(runOnGpu(by([3n, 0n]), dividends())).rejects.toThrow('Integer division by zero');
  });
});

test.skipIf(!hasGpu)('integers that become many floats are expanded on the GPU', async () => {
  const classes = tl.range(0, 257);
  const build = (x) => [tl.reduceSum(tl.cast(tl.equal(x, classes), 'float32'), { axis: 0 })];
  const bytes = tl.cast(tl.mul(dice.tensor([100, 1], 0), 256), 'int32');
  expect((await runOnGpu(build, bytes)).devices).toMatchObject({ Equal: 'webgpu', Cast: 'webgpu' });
});
