// Values that reach the GPU during a run. Each test starts with nothing there, hence this file.
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { hasGpu } from './support/adapter.mjs';
import { onGpu } from './support/compare.mjs';

describe.skipIf(!hasGpu)('a run that began with nothing on the GPU waits for', () => {
  test('what a custom op puts there', async () => {
    const def = tl.OpDef.newBuilder()
      .setName('Upload')
      .addInputArg('x: float32')
      .addOutputArg('y: float32')
      .build();
    tl.registerOp(def, { kernel: ([x]) => x.to('webgpu'), shape: ([x]) => [x] });
    const graph = new tl.Graph();
    const y = graph.asDefault(() =>
      tl.square(tl.rawOps.Upload({ x: tl.placeholder('float32', { name: 'x' }) })),
    );
    expect((await new tl.Session(graph).runAsync(y, { x: [2, 3] })).array()).toEqual([4, 9]);
    expect(tl.memory().gpu.numBuffers).toBe(0);
  });

  test('a variable that the program moves there', async () => {
    const v = tl.variable([1, 2]);
    const graph = new tl.Graph();
    const [y] = graph.asDefault(() =>
      tl.whileLoop(
        (most) => tl.less(tl.reduceMax(most), 3),
        (most) => [tl.maximum(most, v)],
        [tl.zeros([2])],
      ),
    );
    const pending = new tl.Session(graph).runAsync(y);
    v.assign(onGpu([5, 6]));
    expect((await pending).array()).toEqual([5, 6]);
  });
});
