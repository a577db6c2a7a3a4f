import { vi } from 'vitest';

/** Counted at the WebGPU API, in a second run. A read submits all that was queued. */
export async function dispatchesOf(run) {
  const { globals } = await import('webgpu');
  await run().read();
  const spy = vi.spyOn(globals.GPUComputePassEncoder.prototype, 'dispatchWorkgroups');
  await run().read();
  const { length } = spy.mock.calls;
  spy.mockRestore();
  return length;
}
