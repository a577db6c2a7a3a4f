// `device: 'auto'` where WebGPU has never been enabled. tests/webgpu has the rest.

import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { expectAnswers, MODELS } from '../support/models.js';

beforeAll(() => tl.init());

const NOTHING_CROSSED = { device: 'cpu', nodes: [], bytesToGpu: 0, bytesFromGpu: 0 };

test('a session uses the CPU, and says why', async () => {
  using graph = new tl.Graph();
  const y = graph.asDefault(() => tl.square(tl.placeholder('float32', { name: 'x' })));
  using session = new tl.Session(graph, { device: 'auto' });
  let running!: Promise<tl.Tensor>;
  tl.tidy(() => void (running = session.runAsync(y, { x: [2, 3] })));
  expect((await running).array()).toEqual([4, 9]);
  expect(session.placement).toEqual({ ...NOTHING_CROSSED, reason: 'WebGPU is not enabled' });
});

test("a model's placement is that of its latest run, and not of loading or saving", async () => {
  using model = await tl.loadModel(join(MODELS, 'linear'), { device: 'auto' });
  await model.save();
  expect(model.placement).toEqual(NOTHING_CROSSED);
  await expectAnswers(model, 'linear');
  expect(model.placement).toEqual({
    ...NOTHING_CROSSED,
    reason: expect.stringMatching(/runAsync/),
  });
  model.dispose();
  expect(model.placement).toEqual(NOTHING_CROSSED);
});

test("only sessions and models take 'auto'", () => {
  expect(() => new tl.Session(new tl.Graph(), { device: 'gpu' as never })).toThrow(
    invalid(/expected 'cpu', 'webgpu' or 'auto'/),
  );
  expect(() => tl.ones([1]).to('auto' as never)).toThrow(invalid(/expected 'cpu' or 'webgpu'/));
});
