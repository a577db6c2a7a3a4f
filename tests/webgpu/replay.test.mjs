// A warm run replays the commands of an earlier one.
import * as tl from 'tensorloom';
import { disableWebGPU, enableWebGPU } from 'tensorloom/webgpu';
import { describe, expect, onTestFinished, test, vi } from 'vitest';

import { invalid } from '../api/support/errors.ts';
import { Dice } from '../api/support/random-graph.js';
import { hasGpu } from './support/adapter.mjs';
import { countCalls } from './support/calls.mjs';
import { expectSameValues, onGpu, valuesOf } from './support/compare.mjs';

const dice = new Dice(7);
const [table, w] = [dice.tensor([9, 4]), dice.tensor([4, 4])];

function layers(x, weights = w) {
  for (let i = 0; i < 4; i++) x = tl.softmax(tl.matmul(x, weights));
  return x;
}

/** A function that runs `build`'s graph on the GPU, for feeds of these dtypes. */
function inSession(build, ...dtypes) {
  const graph = new tl.Graph();
  const feeds = graph.asDefault(() => dtypes.map((dtype) => tl.placeholder(dtype)));
  const fetches = graph.asDefault(() => build(...feeds));
  const session = new tl.Session(graph, { device: 'webgpu' });
  const fed = (values) => new Map(feeds.map((feed, i) => [feed, values[i]]));
  const run = (...values) => session.runAsync(fetches, fed(values));
  return Object.assign(run, { session, sync: (...values) => session.run(fetches, fed(values)) });
}

/** Each call's results, all held until the last is over, are what `fn` gives on the CPU. */
async function expectEachCallRight(run, fn, calls) {
  const results = [];
  for (const values of calls) results.push([await run(...values)].flat());
  for (const [i, values] of calls.entries()) {
    const expected = [fn(...(await Promise.all(values.map((each) => each.toCpu()))))].flat();
    for (const [j, each] of expected.entries()) await expectSameValues(results[i][j], each);
  }
}

const ints = (values) => tl.tensor(values, { dtype: 'int32' });

describe.skipIf(!hasGpu)('a warm run', () => {
  test('makes nothing, reads nothing and submits once, with indices from the host', async () => {
    const run = inSession((ids) => layers(tl.gather(table, ids)), 'int32');
    const once = async (ids) => {
      let result;
      const calls = await countCalls(async () => (result = await run(ids)));
      await expectSameValues(result, layers(tl.gather(table, ids)));
      result.dispose();
      return calls;
    };
    const { dispatchWorkgroups } = await once([0, 1]);
    const placed = run.session.placement.nodes;
    const warm = { dispatchWorkgroups, submit: 1, createBuffer: 0, mapAsync: 0 };
    expect(await once([8, 3])).toMatchObject({ ...warm, createComputePipeline: 0 });
    await once([2, 2]);
    expect(await once([4, 5])).toMatchObject({ ...warm, createBindGroup: 0 });
    expect(run.session.placement.nodes).toEqual(placed);
    await expect(run(ints([4, 9]))).rejects.toThrow(invalid('indices[1] = 9 is not in [0, 9)'));
    await once([4, 8]);
  });

  test('has no read-back for indices that are worked out from a feed', async () => {
    const fn = (x) => layers(tl.gather(table, tl.cast(x, 'int32').slice('1:')));
    const run = inSession(fn, 'float32');
    await expectSameValues(await run([0, 8, 3]), fn(tl.tensor([0, 8, 3])));
    expect(await countCalls(() => run([0, 1, 2]))).toMatchObject({ mapAsync: 0, submit: 1 });
  });

  test('keeps no copy of a feed, unless it is fed again', async () => {
    const run = inSession((x) => layers(x), 'float32');
    const feed = async (x) => (await run(x)).dispose();
    const feeds = Array.from({ length: 4 }, () => dice.tensor([2, 4]));
    await feed(feeds[0]);
    const { numBuffers } = tl.memory().gpu;
    for (const x of feeds.slice(1)) {
      expect(await countCalls(() => feed(x))).toMatchObject({ createBuffer: 0 });
    }
    expect(tl.memory().gpu.numBuffers).toBeLessThanOrEqual(numBuffers);
    await feed(feeds[0]);
    await feed(feeds[0]);
    expect(run.session.placement.bytesToGpu).toBe(0);
  });

  test('reads its own feed, though another run dropped that of the recording', async () => {
    const fn = (x) => Array.from({ length: 12 }).reduce((y) => tl.transpose(tl.sin(y)), x);
    const [long, short] = [inSession(fn, 'float32'), inSession(tl.exp, 'float32')];
    const [shared, next] = [dice.tensor([2, 4]), dice.tensor([2, 4], -3)];
    // Each slice of a run is then followed by a pause.
    let time = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => (time += 1000));
    onTestFinished(() => clock.mockRestore());
    const paused = long(shared);
    short.sync(shared);
    await expectSameValues(await paused, fn(shared));
    await expectEachCallRight(long, fn, [[next], [shared]]);
  });

  test('gets the buffers that it had, in whatever order its results were freed', async () => {
    const run = inSession((x) => [tl.exp(x), tl.tanh(x), tl.square(x)], 'float32');
    const x = dice.tensor([37, 4]).to('webgpu');
    const once = async (order) => {
      const results = await run(x);
      for (const i of order) results[i].dispose();
    };
    await once([1, 0, 2]);
    const calls = await countCalls(() => once([0, 2, 1]).then(() => once([0, 1, 2])));
    expect(calls).toMatchObject({ createBuffer: 0, createBindGroup: 0 });
  });

  test('leaves alone the results that are still held, also those of queued runs', async () => {
    const fn = (x) => [layers(x), tl.reshape(tl.exp(x), [-1]), tl.reshape(x, [-1]), tl.shape(x)];
    const calls = Array.from({ length: 4 }, () => [dice.tensor([2, 4]).to('webgpu')]);
    await expectEachCallRight(inSession(fn, 'float32'), fn, calls);
    const traced = tl.trace(fn);
    const queued = calls.map(([x]) => traced(x));
    await expectEachCallRight(() => queued.shift(), fn, calls);
  });

  test('works elsewhere once other tensors have taken its buffers', async () => {
    const traced = tl.trace((x) => layers(x));
    const x = dice.tensor([2, 4]);
    const there = x.to('webgpu');
    traced(there).dispose();
    const others = Array.from({ length: 40 }, (_, i) => tl.add(there, i));
    await expectSameValues(traced(there), layers(x));
    await expectSameValues(tl.stack(others), tl.stack(others.map((_, i) => tl.add(x, i))));
  });

  test('follows scalars, axes and bounds that change', async () => {
    const fn = (x, scale, axis, begin) =>
      tl.reduceSum(tl.slice(tl.mul(layers(x), scale), begin, [2, 2]), { axis });
    const x = dice.tensor([3, 4]);
    const settings = [2, 2, 3, 3, 4, 5, 6, 6].map((scale, i) => [
      x,
      tl.tensor(scale),
      ints(i % 3 === 2 ? 0 : 1),
      ints([0, i >> 2]),
    ]);
    await expectEachCallRight(inSession(fn, 'float32', 'float32', 'int32', 'int32'), fn, settings);
  });

  test('follows inputs that lie otherwise: in one buffer or two, at an offset, on the host', async () => {
    const fn = (a, b) => layers(tl.sub(tl.square(a), b));
    const whole = dice.tensor([3, 2, 4]).to('webgpu');
    const [a, b, c] = [0, 1, 2].map((i) => whole.slice(`${i}`));
    const apart = dice.tensor([2, 4]);
    const there = apart.to('webgpu');
    const calls = [a, a, there, b, c, apart, apart, there].map((second) => [a, second]);
    await expectEachCallRight(inSession(fn, 'float32', 'float32'), fn, calls);
  });

  test.each(['cpu', 'webgpu'])('follows a weight on the %s that changes', async (device) => {
    const weights = tl.variable(w.to(device));
    const traced = tl.trace((x) => layers(x, tl.add(tl.transpose(weights), 1)));
    const x = dice.tensor([2, 4]);
    for (const scale of [1, 1, 2, 2, 3]) {
      if (scale > 1) weights.assign(tl.mul(w, scale).to(device));
      const expected = layers(x, tl.add(tl.transpose(tl.mul(w, scale)), 1));
      await expectSameValues(traced(x.to('webgpu')), expected);
    }
  });

  test('passes on the doubt in an input, and not to the next run', async () => {
    const traced = tl.trace((x) => layers(x));
    const rows = (ids) => tl.gather(table.to('webgpu'), onGpu(ids, { dtype: 'int32' }));
    await traced(rows([1])).read();
    const bad = traced(rows([9]));
    for (let i = 0; i < 2; i++) await expect(bad.read()).rejects.toThrow(invalid('indices[0] = 9'));
    await expectSameValues(traced(rows([2])), layers(tl.gather(table, [2])));
  });

  test('serves the body of a loop', async () => {
    const fn = (x) =>
      tl.whileLoop(
        (i) => tl.less(i, 6),
        (i, y) => [tl.add(i, 1), tl.add(layers(y), y)],
        [ints(0), x],
      )[1];
    const calls = [[dice.tensor([2, 4])], [dice.tensor([3, 4])], [dice.tensor([2, 4])]];
    await expectEachCallRight(inSession(fn, 'float32'), fn, calls);
  });

  test('is recorded again for a new device', async () => {
    const run = inSession((x) => layers(x), 'float32');
    const x = dice.tensor([2, 4]);
    await valuesOf(await run(x));
    disableWebGPU();
    const device = await enableWebGPU();
    const blocking = vi.spyOn(device, 'createComputePipeline');
    await expectEachCallRight(run, layers, [[x], [x]]);
    expect(blocking).not.toHaveBeenCalled();
  });
});
