// Enables WebGPU on a device with the default limits and no optional feature, as the least of phones
// has. A later enableWebGPU() keeps it.
import { enableWebGPU } from 'tensorloom/webgpu';
import { create } from 'webgpu';

// Exported because a device dies with it. The toggle is the one that the package sets.
export const gpu = create([
  'disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension',
]);
const adapter = await gpu.requestAdapter();
await enableWebGPU({ device: await adapter.requestDevice() });
