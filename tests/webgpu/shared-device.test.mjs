// A device that the app made, and goes on using.
import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';

import { hasGpu } from './support/adapter.mjs';
import { onGpu, valuesOf } from './support/compare.mjs';
import { defaultDevice } from './support/devices.mjs';

describe.skipIf(!hasGpu)('on a shared device', () => {
  let device;
  let uncaptured = [];
  const makeBadBuffer = () => device.createBuffer({ size: 16, usage: 0 });

  beforeAll(async () => {
    device = await defaultDevice();
    device.addEventListener('uncapturederror', ({ error }) => uncaptured.push(error.message));
    await enableWebGPU({ device });
  });

  afterEach(() => {
    vi.restoreAllMocks();
    uncaptured = [];
  });

  test("the app's error leaves our variables readable, and reaches its listener", async () => {
    const v = tl.variable(onGpu([1, 2]));
    v.assignAdd(onGpu([1, 1]));
    makeBadBuffer();
    v.assignAdd(onGpu([1, 1]));
    expect(await valuesOf(v.read())).toEqual([3, 4]);
    await vi.waitFor(() => expect(uncaptured).toEqual([expect.stringMatching(/usage/i)]));
  });

  test("the app's scope gets the app's error, with our work inside and across its edges", async () => {
    const before = tl.square(onGpu([2]));
    device.pushErrorScope('validation');
    const inside = tl.exp(tl.sub(before, 4));
    makeBadBuffer();
    const popped = device.popErrorScope();
    const after = tl.add(inside, 1);
    expect((await popped).message).toMatch(/usage/i);
    expect(await valuesOf(after)).toEqual([2]);
    expect(uncaptured).toEqual([]);
  });

  test.each([
    ['a read', (large) => large],
    ['an upload', () => tl.ones([7001]).to('webgpu')],
    ['a result', () => tl.broadcastTo(onGpu([1]), [9001])],
  ])('our failure to make the buffer of %s is not seen by the app', async (_, make) => {
    const large = tl.ones([11_001]).to('webgpu');
    await large.slice(':1').read();
    device.pushErrorScope('validation');
    const create = device.createBuffer.bind(device);
    vi.spyOn(device, 'createBuffer').mockImplementation(({ size, usage }) =>
      create({ size, usage: size > 20_000 ? 0 : usage }),
    );
    await expect(make(large).read()).rejects.toThrow(tl.OpError);
    vi.restoreAllMocks();
    expect((await large.read()).at(-1)).toBe(1);
    expect(await device.popErrorScope()).toBeNull();
    expect(uncaptured).toEqual([]);
  });
});
