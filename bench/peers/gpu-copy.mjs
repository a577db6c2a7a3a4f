// The limit on a GPU: copying one buffer to another.
import { enableWebGPU } from '../../dist/webgpu.mjs';

export { COPY as label } from '../lib/labels.mjs';

const device = await enableWebGPU();
const { COPY_SRC, COPY_DST, MAP_READ } = globalThis.GPUBufferUsage;
const buffers = [];

function newBuffer(size, usage) {
  buffers.push(device.createBuffer({ size, usage }));
  return buffers.at(-1);
}

/** A way that copies `bytes` so many times, and then reads `head`, with which the source starts. */
export function copier(bytes, times, head) {
  const [from, to] = [0, 1].map(() => newBuffer(bytes, COPY_SRC | COPY_DST));
  const staging = newBuffer(head.byteLength, MAP_READ | COPY_DST);
  device.queue.writeBuffer(from, 0, head);
  return async () => {
    const encoder = device.createCommandEncoder();
    for (let i = 0; i < times; i++) encoder.copyBufferToBuffer(from, 0, to, 0, bytes);
    encoder.copyBufferToBuffer(to, 0, staging, 0, head.byteLength);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(globalThis.GPUMapMode.READ);
    const values = new Float32Array(staging.getMappedRange().slice(0));
    staging.unmap();
    return values;
  };
}

export function releaseResidents() {
  for (const buffer of buffers.splice(0)) buffer.destroy();
}
