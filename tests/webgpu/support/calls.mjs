// Counts calls at the WebGPU API in Node, on every device.
const METHODS = [
  ['GPUComputePassEncoder', 'dispatchWorkgroups'],
  ['GPUDevice', 'createBuffer'],
  ['GPUDevice', 'createBindGroup'],
  ['GPUDevice', 'createComputePipeline'],
  ['GPUDevice', 'createComputePipelineAsync', 'createComputePipeline'],
  ['GPUQueue', 'submit'],
  ['GPUQueue', 'writeBuffer'],
  ['GPUBuffer', 'mapAsync'],
];

/**
 * How often each of the methods is called until what `fn` returns has settled. Both ways of making a
 * pipeline count as `createComputePipeline`. Work stays queued until a read, so end with one.
 */
export async function countCalls(fn) {
  const { globals } = await import('webgpu');
  const counts = {};
  const restorers = METHODS.map(([type, method, name = method]) => {
    const { prototype } = globals[type];
    const original = prototype[method];
    counts[name] = 0;
    prototype[method] = function (...args) {
      counts[name]++;
      return original.apply(this, args);
    };
    return () => (prototype[method] = original);
  });
  try {
    await fn();
  } finally {
    for (const restore of restorers) restore();
  }
  return counts;
}
