// `device: 'auto'`, on a software device that poses as hardware.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { disableWebGPU, enableWebGPU } from 'tensorloom/webgpu';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';

import { invalid } from '../api/support/errors.ts';
import { MODELS } from '../api/support/models.ts';
import { expectClose } from '../api/support/plans.ts';
import { Dice } from '../api/support/random-graph.ts';
import { hasGpu } from './support/adapter.mjs';
import { countCalls } from './support/calls.mjs';
import { defaultDevice, HARDWARE, posing, requestAdapter } from './support/devices.mjs';
import { expectAnswersAsync } from './support/models.mjs';

// A product of [ROWS, WIDTH] and [WIDTH, WIDTH] gains, with any number of threads.
const [ROWS, WIDTH] = [128, 512];

await tl.init();
const dice = new Dice(1);
const [weights, batch] = [dice.tensor([WIDTH, WIDTH]), dice.tensor([ROWS, WIDTH])];
const layer = (x) => tl.relu(tl.matmul(x, weights));
const rows = () => tl.placeholder('float32', { name: 'x', shape: [null, WIDTH] });

/** Gives a function that runs the fetches, with the session as its property. */
function automatic(build) {
  const graph = new tl.Graph();
  const fetches = graph.asDefault(build);
  const session = new tl.Session(graph, { device: 'auto' });
  const run = (feeds = { x: batch }, limits = {}) => session.runAsync(fetches, feeds, limits);
  return Object.assign(run, { session, fetches });
}

function expectChoice({ placement }, device, reason) {
  expect(placement).toMatchObject({ device, reason: expect.stringMatching(reason) });
}

const newHardware = async (properties) =>
  posing(await defaultDevice(), { adapterInfo: HARDWARE, ...properties });

let hardware;

describe.skipIf(!hasGpu)("device: 'auto'", () => {
  beforeEach(async () => enableWebGPU({ device: (hardware ??= await newHardware()) }));
  afterEach(() => vi.restoreAllMocks());

  test('uses the GPU for a large batch, and uploads nothing for a small one', async () => {
    const run = automatic(() => layer(rows()));
    const one = batch.slice(':1');
    const calls = await countCalls(async () => expectClose(await run({ x: one }), layer(one)));
    expect(calls).toMatchObject({ createBuffer: 0, writeBuffer: 0, submit: 0 });
    expectChoice(run.session, 'cpu', /would be slower/);

    expectClose(await run(), layer(batch));
    expectChoice(run.session, 'webgpu', /should be faster/);
    expect(run.session.placement).toMatchObject({
      nodes: [{ device: 'webgpu' }, { device: 'webgpu' }],
      bytesFromGpu: 4 * ROWS * WIDTH,
    });

    expectClose(run.session.run(run.fetches, { x: batch }), layer(batch));
    expectChoice(run.session, 'cpu', /runAsync/);
  });

  test('reads all results back with one wait, and keeps nothing else', async () => {
    const run = automatic(() => {
      const y = layer(rows());
      const picked = tl.gather(y, tl.cast(tl.greater(y.slice('0, :3'), 0), 'int32'));
      return [y, tl.shape(y), picked, y.slice(':0'), tl.reduceSum(y).op];
    });
    const expected = run.session.run(run.fetches, { x: batch });
    const { prototype } = (await import('webgpu')).globals.GPUBuffer;
    const { mapAsync } = prototype;
    const events = [];
    vi.spyOn(prototype, 'mapAsync').mockImplementation(function (...args) {
      events.push('ask');
      return mapAsync.apply(this, args).then(() => events.push('get'));
    });
    const before = tl.memory().numTensors;
    let running;
    tl.tidy(() => void (running = run()));
    const results = await running;
    expect(events.join(' ')).toMatch(/^(ask )+get( get)*$/);
    expect(tl.memory().numTensors).toBeLessThanOrEqual(before + 4);
    expect(results.pop()).toBeNull();
    results.forEach((result, i) => expectClose(result, expected[i]));
  });

  test('gives a result on the CPU for a feed that is on the GPU', async () => {
    const run = automatic(() => tl.reshape(rows(), [-1]));
    expectClose(await run({ x: batch.to('webgpu') }), tl.reshape(batch, [-1]));

    // Either device must wait once, and the GPU has less to hand over.
    const sum = automatic(() => tl.reduceMax(rows()));
    expectClose(await sum({ x: batch.to('webgpu') }), tl.reduceMax(batch));
    expectChoice(sum.session, 'webgpu', /faster/);
    await sum();
    expectChoice(sum.session, 'cpu', /slower/);
  });

  test('counts the waits for nodes that have no shader', async () => {
    const run = automatic(() => {
      let y = layer(rows());
      for (let i = 0; i < 8; i++) y = tl.relu(tl.rawOps.Zeta({ x: 2, q: tl.add(y, 1) }));
      return y;
    });
    await run();
    expectChoice(run.session, 'cpu', /slower/);
  });

  test('sees into loops and branches, with the shapes at hand', async () => {
    const loop = (body, x) =>
      tl.whileLoop(
        (i) => tl.less(i, 2),
        (i, y) => [tl.add(i, 1), body(y)],
        [0, x],
      )[1];
    const looping = automatic(() => loop(layer, rows()));
    expectClose(await looping(), layer(layer(batch)));
    expectChoice(looping.session, 'webgpu', /faster/);

    const halving = automatic(() => loop((y) => tl.mul(y, 0.5), rows()));
    await halving({ x: batch.slice(':1') });
    expectChoice(halving.session, 'cpu', /slower/);

    // Each of its iterations would wait for the condition.
    const waiting = automatic(
      () =>
        tl.whileLoop(
          (y) => tl.greater(tl.reduceMax(y), 1e3),
          (y) => [tl.mul(y, 0.5)],
          [layer(rows())],
        )[0],
    );
    await waiting();
    expectChoice(waiting.session, 'cpu', /slower/);

    // The work comes after a node whose result has no known size.
    const branching = automatic(() => {
      const x = rows();
      const isNegated = tl.placeholder('bool', { name: 'isNegated', shape: [] });
      return layer(
        tl.cond(
          isNegated,
          () => tl.negative(x),
          () => x,
        ),
      );
    });
    expectClose(await branching({ x: batch, isNegated: true }), layer(tl.negative(batch)));
    expectChoice(branching.session, 'webgpu', /faster/);
  });

  test.each([
    ['directly', (update) => update()],
    ['in a branch', (update) => tl.cond(tl.placeholder('bool', { name: 'is' }), update, update)],
  ])('keeps on the CPU a run that writes a variable %s', async (how, wrap) => {
    const total = tl.variable(tl.zeros([ROWS, WIDTH]));
    const run = automatic(() => {
      const y = layer(rows());
      return wrap(() => tl.controlDependencies([total.assignAdd(y)], () => tl.identity(y)));
    });
    await run({ x: batch, ...(how !== 'directly' && { is: true }) });
    expectChoice(run.session, 'cpu', /may change a variable/);
    expectClose(total.read(), layer(batch));
  });

  test("leaves a model's variables on the CPU, to be trained and saved", async () => {
    const w = tl.variable(weights);
    const inputSignature = [{ dtype: 'float32', shape: [null, WIDTH], name: 'x' }];
    const files = await tl.saveModel(tl.trace((x) => tl.matmul(x, w), { inputSignature }));
    disableWebGPU();
    using model = await tl.loadModel(files, { device: 'auto' });
    expect(model.placement).toEqual({ device: 'cpu', nodes: [], bytesToGpu: 0, bytesFromGpu: 0 });
    await enableWebGPU({ device: hardware });
    const only = (outputs) => Object.values(outputs)[0];
    const [kernel] = model.variables;
    expectClose(only(await model.runAsync(batch)), tl.matmul(batch, weights));

    const sgd = new tl.optimizers.SGD({ learningRate: 0.1 });
    sgd.minimize(() => tl.reduceSum(only(model.run(batch))), [kernel]);
    sgd.minimize(() => tl.reduceSum(tl.matmul(batch, w)), [w]);
    expectClose(kernel.read(), w.read());
    expectClose(only(await model.runAsync(batch)), tl.matmul(batch, w));
    using saved = await tl.loadModel(await model.save());
    expectClose(saved.variables[0].read(), w.read());
    expectChoice(model, 'webgpu', /faster/);
  });

  test.each(readdirSync(MODELS))('keeps the small model %s on the CPU', async (name) => {
    using model = await tl.loadModel(join(MODELS, name), { device: 'auto' });
    const calls = await countCalls(() => expectAnswersAsync(model, name));
    expect(calls).toMatchObject({ createBuffer: 0, submit: 0 });
    expectChoice(model, 'cpu', /slower|may change|None of its steps/);
  });

  test('reports a bad index and a bad feed as the CPU does', async () => {
    const run = automatic(() => {
      const y = layer(rows());
      return tl.gather(y, tl.cast(tl.add(y.slice('0, :1'), 1000), 'int32'));
    });
    await expect(run()).rejects.toThrow(invalid(/is not in \[0, 128\)/));
    await expect(run({ x: tl.zeros([2]) })).rejects.toThrow(invalid(/Cannot feed/));
  });

  describe('carries on on the CPU', () => {
    test('when the device is lost in mid-run, and until there is another', async () => {
      const device = await enableWebGPU({ device: await newHardware() });
      const run = automatic(() => layer(rows()));
      const x = tl.add(batch, 0);
      const running = run({ x });
      x.dispose();
      device.destroy();
      expectClose(await running, layer(batch));
      expectChoice(run.session, 'cpu', /failed on the GPU/);
      await device.lost;
      await run();
      expectChoice(run.session, 'cpu', /was lost/);
      await enableWebGPU({ device: hardware });
      expectClose(await run(), layer(batch));
      expectChoice(run.session, 'webgpu', /faster/);
    });

    test('when WebGPU is disabled in mid-run', async () => {
      const run = automatic(() => layer(rows()));
      const running = run();
      disableWebGPU();
      expectClose(await running, layer(batch));
      expect(run.session.placement.device).toBe('cpu');
    });

    test('when an allocation fails, and does not try those shapes again', async () => {
      const device = await enableWebGPU({ device: await newHardware() });
      const create = device.createBuffer.bind(device);
      vi.spyOn(device, 'createBuffer').mockImplementation((options) =>
        create({ ...options, usage: 0 }),
      );
      const run = automatic(() => layer(rows()));
      expectClose(await run(), layer(batch));
      expect(await countCalls(run)).toMatchObject({ submit: 0 });
      expectChoice(run.session, 'cpu', /failed on the GPU/);
    });

    test("when a tensor is above the device's limit", async () => {
      const { limits } = hardware;
      const small = { maxStorageBufferBindingSize: 2 ** 19 };
      const lowered = new Proxy(limits, { get: (_, name) => small[name] ?? limits[name] });
      await enableWebGPU({ device: await newHardware({ limits: lowered }) });
      const run = automatic(() => layer(rows()));
      const calls = await countCalls(async () => expectClose(await run(), layer(batch)));
      expect(calls).toMatchObject({ writeBuffer: 0 });
      expectChoice(run.session, 'cpu', /1048576 bytes is above/);
    });
  });

  test.each([
    { ...HARDWARE, isFallbackAdapter: true },
    { vendor: 'google', architecture: 'swiftshader' },
    { vendor: 'mesa', description: 'llvmpipe (LLVM 17.0.6, 256 bits)' },
    { vendor: 'microsoft', architecture: 'warp' },
    { description: 'Microsoft Basic Render Driver' },
  ])('does not use the software adapter %o', async (adapterInfo) => {
    await enableWebGPU({ device: await newHardware({ adapterInfo }) });
    const run = automatic(() => layer(rows()));
    await run();
    expectChoice(run.session, 'cpu', /software/);
  });

  test.each([
    [true, /software/],
    [false, /slower/],
  ])("heeds an older adapter's isFallbackAdapter of %s", async (isFallbackAdapter, reason) => {
    const device = await newHardware({ adapterInfo: undefined });
    const adapter = posing(await requestAdapter(), {
      isFallbackAdapter,
      info: undefined,
      requestDevice: async () => device,
    });
    disableWebGPU();
    await enableWebGPU({ gpu: { requestAdapter: async () => adapter } });
    const run = automatic(() => layer(rows()));
    await run({ x: batch.slice(':1') });
    expectChoice(run.session, 'cpu', reason);
  });
});
